/** `kubectl apply` has no plan to review, so the classes that a folder already has stand in for the cluster's. */
import { isDeepStrictEqual } from "node:util";
import { attachmentPoint } from "../aws/devices";
import type { Group } from "../spec/group";
import { type Problem, warning } from "../spec/problem";
import { isRecord, type UnknownRecord, valueAt } from "../text/parsed";
import { shellCommand } from "../text/shell";
import { listed } from "../text/wording";
import type { NodeClass } from "./node-class";

/** Warns if the group's class differs from its namesake among `earlier`. */
export function changeProblems(
  group: Group,
  { name, object }: NodeClass,
  earlier: readonly UnknownRecord[],
): Problem[] {
  const old = earlier.find((each) => valueAt(each, "metadata", "name") === name)?.spec;
  if (!isRecord(old)) return [];
  // As in the file, what is undefined is not there.
  const next = (JSON.parse(JSON.stringify(object)) as { readonly spec: UnknownRecord }).spec;
  const changed = Object.keys({ ...old, ...next }).filter((field) => !isDeepStrictEqual(old[field], next[field]));
  if (changed.length === 0) return [];
  const message =
    `This changes the class's ${listed(changed, "and")}. Once it is applied, Karpenter replaces each node that no ` +
    "longer matches, and deletes its volumes by the flags that it was launched with.";
  const audit = shellCommand(["ivol", "audit", "--cluster", String(group.cluster)]);
  const fix = `Before you apply it, \`${audit}\` shows those flags, and \`ivol protect --device\` retains a volume.`;
  return [warning("karpenter-replaces-nodes", ["name"], message, fix)];
}

/** The devices that the class's namesake among `earlier` retains, and that the class deletes. */
export function noLongerRetained({ name, object }: NodeClass, earlier: readonly UnknownRecord[]): string[] {
  const devices = (nodeClass: unknown, isDeleted: boolean): string[] =>
    [valueAt(nodeClass, "spec", "blockDeviceMappings")]
      .flat()
      .filter((mapping) => valueAt(mapping, "ebs", "deleteOnTermination") === isDeleted)
      .map((mapping) => String(valueAt(mapping, "deviceName")));
  const old = earlier.find((each) => valueAt(each, "metadata", "name") === name);
  const retained = devices(old, false).map(attachmentPoint);
  return devices(object, true).filter((device) => retained.includes(attachmentPoint(device)));
}
