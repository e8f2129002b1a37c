import { DataAwsSubnets } from "@cdktf/provider-aws/lib/data-aws-subnets/index.js";
import { AwsProvider } from "@cdktf/provider-aws/lib/provider/index.js";
import { App, TerraformStack } from "cdktf";
import { InstanceGroup } from "cdktf-instance-volumes";

const app = new App();
const stack = new TerraformStack(app, "groups");
new AwsProvider(stack, "aws");

// The default VPC, to start with. For another, list its subnets here or in the manifest.
const subnets = new DataAwsSubnets(stack, "subnets", { filter: [{ name: "default-for-az", values: ["true"] }] });
InstanceGroup.allFromManifest(stack, "manifests", { subnets: subnets.ids });

app.synth();
