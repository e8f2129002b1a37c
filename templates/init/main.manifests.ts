import { AwsProvider } from "@cdktf/provider-aws/lib/provider/index.js";
import { App, TerraformStack } from "cdktf";
import { InstanceGroup } from "cdktf-instance-volumes";

const app = new App();
const stack = new TerraformStack(app, "groups");
new AwsProvider(stack, "aws", { region: undefined });

InstanceGroup.allFromManifest(stack, "manifests");

app.synth();
