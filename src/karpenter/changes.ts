/** `kubectl apply` has no plan to review, so a new class is compared with the one that the output folder already has. */
import { attachmentPoint } from "../aws/devices";
import { TAG } from "../aws/tags";
import { changedFields } from "../input/changed-fields";
import type { Group } from "../spec/group";
import { type Problem, warning } from "../spec/problem";
import { isRecord, listAt, textAt, type UnknownRecord, valueAt } from "../text/parsed";
import { shellCommand } from "../text/shell";
import { listed } from "../text/wording";
import type { NodeClass } from "./node-class";

/** Warns that Karpenter will replace the group's nodes, if the new class differs from the earlier one. */
export function replacementWarnings(
  group: Group,
  { object }: NodeClass,
  earlier: UnknownRecord | undefined,
): Problem[] {
  if (!isRecord(earlier?.spec)) return [];
  // The round trip removes the undefined fields, which the file does not have either.
  const next = (JSON.parse(JSON.stringify(object)) as { readonly spec: UnknownRecord }).spec;
  const changed = changedFields(earlier.spec, next).map(([field]) => field);
  if (changed.length === 0) return [];
  const message =
    `This changes the class's ${listed(changed, "and")}. Once you apply it, Karpenter replaces the nodes that no ` +
    "longer match. A node's volumes are deleted or retained as they were set when it was launched, not as the new class says.";
  // The running nodes have the earlier class's tags, also if the cluster is renamed.
  const cluster = ["--cluster", textAt(earlier.spec, "tags", TAG.cluster) ?? String(group.cluster)];
  const audit = shellCommand(["ivol", "audit", ...cluster]);
  const protect = shellCommand(["ivol", "protect", ...cluster, "--group", group.name, "--device", "DEVICE", "--yes"]);
  const fix = `Before you apply it, run \`${audit}\` to see which volumes would be deleted. To retain one, run \`${protect}\`.`;
  return [warning("karpenter-replaces-nodes", ["name"], message, fix)];
}

/** The devices that the earlier class retains and the new class deletes. */
export function noLongerRetained({ object }: NodeClass, earlier: UnknownRecord | undefined): string[] {
  const devices = (nodeClass: unknown, isDeleted: boolean): string[] =>
    listAt(nodeClass, "spec", "blockDeviceMappings")
      .filter((mapping) => valueAt(mapping, "ebs", "deleteOnTermination") === isDeleted)
      .map((mapping) => String(valueAt(mapping, "deviceName")));
  const retained = devices(earlier, false).map(attachmentPoint);
  return devices(object, true).filter((device) => retained.includes(attachmentPoint(device)));
}
