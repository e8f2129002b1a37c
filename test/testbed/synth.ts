import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { App, TerraformStack } from "cdktf";
import { InstanceGroup, type InstanceGroupProps } from "../../src";
import { scratch } from "./files";

/** Enough to deploy on the emulator, once `subnets` names real ones. */
export const BASE_PROPS = {
  cluster: "prod",
  image: "ami-1e749f67",
  machineType: "m5.large",
  subnets: ["subnet-0a1b2c3d"],
};

type Props = Partial<InstanceGroupProps>;

let outdir: string | undefined;

export function newStack() {
  const stack = new TerraformStack(new App({ outdir: (outdir ??= scratch()), stackTraces: false }), "test");
  new AwsProvider(stack, "aws", {});
  return stack;
}

/** Adds a group, with {@link BASE_PROPS} for what is not given. */
export function addGroup(stack: TerraformStack, name: string, props: Props = {}) {
  return new InstanceGroup(stack, name, { ...BASE_PROPS, ...(props.slots && { subnets: undefined }), ...props });
}

/** A stack's Terraform JSON, with no backend, so that state stays in the folder that it is written to. */
export const terraformOf = (stack: TerraformStack) => JSON.parse(JSON.stringify(stack.toTerraform()));

/** The Terraform JSON of these groups, by name. Write it to a workspace as `main.tf.json`. */
export function synthesize(groups: Record<string, Props>) {
  const stack = newStack();
  for (const [name, props] of Object.entries(groups)) addGroup(stack, name, props);
  return terraformOf(stack);
}

/** The user data of a group that has no token in it. With slots, apply it and ask EC2 for the instance's. */
export function userDataOf(props: Props): string | undefined {
  const { resource } = synthesize({ db: props });
  const encoded =
    resource.aws_launch_template?.ivol_db.user_data ?? resource.aws_launch_configuration?.ivol_db.user_data_base64;
  return encoded && Buffer.from(encoded, "base64").toString();
}
