import { checkSpec } from "../spec/check";
import { checkDeployable } from "../spec/deployable";
import { CLUSTER_NAME, type Group, GROUP_NAME, type InstanceGroupSpec } from "../spec/group";
import { error, hasErrors, type Problem } from "../spec/problem";
import { isReservedTag } from "../spec/rules/group";
import { nodeGroupNameProblems } from "../spec/rules/node-group";
import { checkShape } from "../spec/shape";
import { quoted } from "../text/wording";
import { isToken } from "./tokens";

/** All that is wrong with a construct's props. */
export function checkProps({ name, cluster, spec }: Group): Problem[] {
  const specProblems = checkSpec(spec, { isToken });
  const isWellFormed = !hasErrors(
    specProblems.filter(({ rule }) => rule === "wrong-type" || rule === "token-not-allowed"),
  );
  return [
    ...checkShape(GROUP_NAME, name, ["name"], isToken).problems,
    ...(cluster === undefined ? [] : checkShape(CLUSTER_NAME, cluster, ["cluster"], isToken).problems),
    ...nodeGroupNameProblems({ name, cluster, spec }, isToken),
    ...specProblems,
    ...checkDeployable({ name, cluster, spec }, isToken),
    ...(isWellFormed
      ? [persistentDeviceTokens, volumesNamedTwice, reservedVolumeTags].flatMap((check) => check(spec))
      : []),
  ];
}

function persistentDeviceTokens(spec: InstanceGroupSpec): Problem[] {
  return (spec.volumes ?? []).flatMap((volume, index): Problem[] => {
    if (!volume.persistent || !isToken(volume.device)) return [];
    const message = "A persistent volume's Terraform address is made from its device; got a Terraform token.";
    const path = ["volumes", index, "device"];
    return [error("token-not-allowed", path, message, "Give a plain value.")];
  });
}

// The next two look at more items than the API server could afford to, and so are not in the table of rules.

/** Two resources would own the volume, and removing the previous one would delete it under the other. */
function volumesNamedTwice({ slots = [] }: InstanceGroupSpec): Problem[] {
  const seen = new Set(slots.flatMap(({ volumes = [] }) => volumes.map(({ volumeId }) => volumeId)));
  return slots.flatMap(({ previous = [] }, slot) =>
    previous.flatMap(({ volumes = [] }, entry) =>
      volumes.flatMap(({ volumeId }, index) => {
        if (!seen.has(volumeId)) return (seen.add(volumeId), []);
        const path = ["slots", slot, "previous", entry, "volumes", index, "volumeId"];
        const fix = "To use a previous volume again, run `ivol restore --undo`, or start from a snapshot of it.";
        return [error("previous-volume-taken", path, `${volumeId} is named twice in this group.`, fix)];
      }),
    ),
  );
}

function reservedVolumeTags({ slots = [] }: InstanceGroupSpec): Problem[] {
  return slots.flatMap(({ volumes = [] }, slot) =>
    volumes.flatMap(({ tags = {} }, index) =>
      Object.keys(tags)
        .filter(isReservedTag)
        .map((key) => {
          const path = ["slots", slot, "volumes", index, "tags", key];
          const message = `Tags that start with aws: or ivol: are reserved; got ${quoted(key)}.`;
          return error("reserved-volume-tag", path, message, "Choose another key.");
        }),
    ),
  );
}
