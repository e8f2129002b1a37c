/** The variables and outputs of a child module. Their names are stored in users' HCL, so none changes. */
import { TerraformOutput, TerraformStack, TerraformVariable, type TerraformVariableConfig } from "cdktf";
import type { Construct } from "constructs";

const VARIABLES = {
  cluster: { type: "string", description: "The cluster of the groups that name none." },
  image_id: { type: "string", description: "The image of the groups that name none." },
  machine_type: { type: "string", description: "The instance type of the groups that name none." },
  root_device_name: { type: "string", description: "The root's device in the image that the template launches." },
  security_group_ids: {
    type: "list(string)",
    default: [],
    description: "The security groups of the groups that name none.",
  },
  subnet_ids: { type: "list(string)", description: "The subnets of the groups that name neither subnets nor slots." },
} satisfies Record<string, TerraformVariableConfig>;

/** A module has only the variables that one of its groups asks for, and its groups share them. */
export function variable(scope: Construct, name: keyof typeof VARIABLES): TerraformVariable {
  const stack = TerraformStack.of(scope);
  const earlier = stack.node.tryFindChild(name) as TerraformVariable | undefined;
  return earlier ?? new TerraformVariable(stack, name, { ...VARIABLES[name], nullable: false });
}

/** By each output's name: what it is, and its value for one group. */
export type Outputs<Declared> = Readonly<Record<string, readonly [string, (declared: Declared) => unknown]>>;

/** Each output is a map by the group's name, with `null` for a group that has no such thing. */
export function declareOutputs<Declared extends { readonly name: string }>(
  stack: TerraformStack,
  outputs: Outputs<Declared>,
  groups: readonly Declared[],
): void {
  for (const [name, [description, valueOf]] of Object.entries(outputs)) {
    const value = Object.fromEntries(groups.map((group) => [group.name, withNulls(valueOf(group))]));
    new TerraformOutput(stack, `output ${name}`, { description, value }).overrideLogicalId(name);
  }
}

/** cdktf leaves out what is undefined or null, and HCL fails on an attribute that is not there. */
function withNulls(value: unknown): unknown {
  if (value === undefined) return "${null}";
  if (Array.isArray(value)) return value.map(withNulls);
  if (typeof value !== "object" || Object.getPrototypeOf(value) !== Object.prototype) return value;
  return Object.fromEntries(Object.entries(value as object).map(([key, inner]) => [key, withNulls(inner)]));
}
