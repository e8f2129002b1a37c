import { OWNER_ALIASES, parseImage } from "../aws/image";
import { nearest } from "../text/suggest";
import { quoted } from "../text/wording";
import type { Group } from "./group";
import { isNodeGroup } from "./instances/launch-kinds";
import { error, type Problem } from "./problem";
import type { IsToken } from "./shape";

/** Rules that only `synth` and the constructs apply: a fragment can be checked and shown without meeting them. */
export const DEPLOY_RULES = {
  "needed-to-deploy": "A group has a cluster, an image unless EKS chooses it, a machine type, and subnets or slots.",
  "image-owner": "An image's owner is an account id, `self`, `aws-marketplace`, or one of kops's aliases.",
  "node-group-name":
    "A managed node group's name has at most 63 characters, and neither it nor its cluster's has a dot.",
  "user-data": "The user data fits 16 KB, and a part that is itself multipart can be read.",
  "role-policy-size": "The role's policy can name all of a group's persistent volumes and keys, about 100.",
  "too-many-tags": "With the group's own tags, no resource has more than 50.",
  "previous-volume-taken": "A volume under `previous` is named nowhere else in the group.",
  "reserved-volume-tag": "No key among the tags of a slot's volume starts with aws: or ivol:.",
  "group-duplicate": "No two groups in a stack have the same name.",
} as const;

/** What a valid group still lacks to be deployed. */
export function checkDeployable({ cluster, spec }: Group, isToken: IsToken = () => false): Problem[] {
  const problems: Problem[] = [];
  const need = (field: string, given: unknown, fix: string): void => {
    if (given !== undefined) return;
    const message = `A group needs ${field} to be deployed.`;
    problems.push(error("needed-to-deploy", [field], message, fix));
  };
  const first = (items: readonly unknown[] | undefined): unknown => (isToken(items) ? items : items?.[0]);
  need(
    "cluster",
    cluster,
    "Set the label ivol.dev/cluster in the manifest, --cluster for `ivol synth`, or the construct's cluster prop. ivol finds the group's volumes by that name.",
  );
  if (!isNodeGroup(spec)) need("image", spec.image, "Set it to an image id, owner/name or ssm:/parameter.");
  need(
    "machineType",
    spec.machineType ?? first(spec.mixedInstancesPolicy?.instances),
    "Set it to an instance type, such as m6i.large.",
  );
  need("subnets", first(spec.slots) ?? first(spec.subnets), "List at least one subnet or slot.");

  const image = typeof spec.image === "string" && !isToken(spec.image) ? parseImage(spec.image) : undefined;
  if (image?.kind === "name" && !/^(\d{12}|self|amazon|aws-marketplace)$/.test(image.owner)) {
    const alias = nearest(image.owner, Object.keys(OWNER_ALIASES));
    problems.push(
      error(
        "image-owner",
        ["image"],
        `${quoted(image.owner)} is not an AWS account id or an alias for one.`,
        alias === undefined ? "Write the owner's 12 digits before the first slash." : `Did you mean ${alias}?`,
      ),
    );
  }
  return problems;
}
