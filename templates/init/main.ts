import { DataAwsSubnets } from "@cdktf/provider-aws/lib/data-aws-subnets/index.js";
import { AwsProvider } from "@cdktf/provider-aws/lib/provider/index.js";
import { App, TerraformStack } from "cdktf";
import { InstanceGroup } from "cdktf-instance-volumes";

const app = new App();
const stack = new TerraformStack(app, "groups");
new AwsProvider(stack, "aws", { region: undefined });

/** Somewhere to start, for a group whose manifest does not say where it runs. */
function defaultSubnets(group: string): string[] {
  console.warn(`${group} names no subnets, so it goes into the default VPC. To choose, set subnets in its manifest.`);
  const filter = [{ name: "default-for-az", values: ["true"] }];
  return new DataAwsSubnets(stack, `${group} default subnets`, { filter }).ids;
}

try {
  InstanceGroup.allFromManifest(stack, "manifests", ({ name, spec }) => ({
    subnets: spec.subnets || spec.slots ? undefined : defaultSubnets(name),
  }));
} catch (error) {
  // These say which line of which manifest to change, and a stack trace would only bury that.
  if (!(error instanceof Error && ["InvalidGroupError", "UserError"].includes(error.name))) throw error;
  console.error(error.message);
  process.exit(1);
}

app.synth();
