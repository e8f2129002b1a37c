import type { Volume } from "../disks/types";
import { isNodeGroup } from "../instances/launch-kinds";
import { ifKnown, isSet } from "../unknown-value";
import { isTrue, shown } from "./cel";
import type { Wording } from "./enforcement";
import { having, PRESENT } from "./json-schema";
import { each, rulesFor } from "./rule";

export const FATE_RULE = "volume-fate-unstated";

/** Whether a volume says what happens to it when its instance terminates. */
export function statesFate(volume: Volume): boolean {
  return isSet(volume, "deleteOnTermination") || volume.persistent === true || volume.disposable === true;
}

const BACKS_CLAIMS = "backs a PersistentVolume";
const IS_REPLACED = "is in a group that replaces its own instances";

/** `why` continues a sentence about the device. A group that replaces its own instances can't have `persistent`. */
export const fateUnstated = (device: string, why: string): Wording => ({
  message: `${device} ${why}, and nothing says what happens to it when its instance is replaced. It would be deleted.`,
  fix:
    "Add one of these lines to the volume: `deleteOnTermination: false` (it is kept, and the next instance gets a new one), " +
    "`disposable: true` (losing it is expected) or `deleteOnTermination: true` (it is deleted)." +
    (why === BACKS_CLAIMS ? " In a group with slots, `persistent: true` gives it to the slot's next instance." : ""),
});

const UNSTATED = `!has(self.deleteOnTermination) && !${isTrue("self.persistent")} && !${isTrue("self.disposable")}`;
const STATED = {
  anyOf: [
    having({ deleteOnTermination: PRESENT }),
    ...["persistent", "disposable"].map((flag) => having({ [flag]: { const: true } })),
  ],
};

export const FATE_RULES = rulesFor(each("volumes"), [
  {
    name: FATE_RULE,
    summary:
      "A volume behind a PersistentVolume, and any volume of a managed node group or of a group with " +
      "instanceRefresh, has persistent, disposable or deleteOnTermination.",
    check(volume, { spec }) {
      if (statesFate(volume)) return undefined;
      const device = ifKnown(() => volume.device) ?? "This volume";
      if (isSet(volume, "persistentVolume")) return fateUnstated(device, BACKS_CLAIMS);
      return isSet(spec, "instanceRefresh") || isNodeGroup(spec) ? fateUnstated(device, IS_REPLACED) : undefined;
    },
    cel: () => [
      { when: `has(self.persistentVolume) && ${UNSTATED}`, message: fateUnstated(shown("self.device"), BACKS_CLAIMS) },
      {
        given: "(has(spec.instanceRefresh) || spec.launch == 'EksNodeGroup')",
        when: `!has(self.persistentVolume) && ${UNSTATED}`,
        message: fateUnstated(shown("self.device"), IS_REPLACED),
      },
    ],
    json: () => [
      { schema: { if: having({ persistentVolume: PRESENT }), then: STATED } },
      {
        given: { anyOf: [having({ instanceRefresh: PRESENT }), having({ launch: { const: "EksNodeGroup" } })] },
        schema: STATED,
      },
    ],
  },
]);
