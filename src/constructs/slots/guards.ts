/** Checks that an edit drops nothing that a slot is using. */
import { Fn, Op, type Precondition } from "cdktf";
import { attachmentPoint } from "../../aws/devices";
import { TAG } from "../../aws/tags";
import { persistentVolumes } from "../../spec/disks/defaults";
import type { Group } from "../../spec/group";
import { generationOf } from "../../spec/instances/slots";
import type { Slot } from "../../spec/instances/types";
import { check, except, intersection, isEmpty, PAUSE_FIRST } from "./conditions";
import type { Deployed } from "./deployed";

const USE_UNDO =
  "To go back after a restore, put the restore's edit back and run `ivol restore --undo`, which deletes nothing.";

export function slotGuards({ name, spec }: Required<Group>, slot: Slot, deployed: Deployed): Precondition[] {
  const { volumes, scalingGroups, interfaces } = deployed;
  const what = `slot ${slot.name} of ${name}`;
  const [generation, previous] = [generationOf(slot), slot.previous ?? []];
  const points = persistentVolumes(spec).map(({ device }) => attachmentPoint(device));
  const spellings = points.flatMap((point) => [`/dev/sd${point}`, `/dev/xvd${point}`]);

  const current = volumes.ofGenerations([generation]);
  const attached = volumes.where("in_use", "status", ["in-use"]);
  const atListedDevices = points.length === 0 ? [] : volumes.where("listed_devices", `tag:${TAG.device}`, spellings);
  const previousIds = previous.flatMap((entry) => entry.volumes.map(({ volumeId }) => volumeId)).sort();
  const undeclared = except(volumes.all(), current, previousIds);
  const declaredGenerations = [generation, ...previous.map((entry) => entry.generation)].sort((a, b) => a - b);
  const retired = scalingGroups.where("retired_groups", `tag:${TAG.retired}`, ["true"]);

  return [
    // A running slot may attach its volume at any moment. A paused one is safe once its instance has let go.
    dropsNone(
      except(slot.paused ? intersection(current, attached) : current, atListedDevices),
      (ids) =>
        `This edit would delete ${ids} of ${what} while an instance can write to it. Pause every slot first: apply ` +
        `\`paused: true\` without this edit, and then the edit. If a volume is not Terraform's, remove its tag ${TAG.slot}.`,
    ),
    dropsNone(
      intersection(undeclared, attached),
      (ids) =>
        `This edit would delete ${ids} of ${what}, which an instance still has attached. ${USE_UNDO} ` +
        "To remove an entry of previous, wait until its instance has terminated.",
    ),
    // The group is created after the volumes, so it tells that the slot came up, even if it is paused now.
    dropsNone(
      except(scalingGroups.all(), retired, scalingGroups.ofGenerations(declaredGenerations)),
      () => `This edit would delete the generation that ${what} is using, with every write to it. ${USE_UNDO}`,
    ),
    // Later generations name their snapshots or volumes, which have checks of their own.
    ...(generation === 1 && points.length > 0
      ? [
          check(
            Op.or(isEmpty(undeclared), Op.gte(Fn.lengthOf(intersection(current, atListedDevices)), points.length)),
            `This edit would delete the restored volumes of ${what} and create a blank one, because a volume of ` +
              "generation 1 no longer exists. Put the restore's edit back, and apply again. " +
              "If you are adding a device, apply that by itself.",
          ),
        ]
      : []),
    ...(spec.stableAddress === undefined && !slot.paused
      ? [
          dropsNone(
            interfaces.all(),
            () => `Removing stableAddress would terminate the instance of ${what}. ${PAUSE_FIRST}`,
          ),
        ]
      : []),
  ];
}

function dropsNone(dropped: string[], message: (ids: string) => string): Precondition {
  return check(isEmpty(dropped), message(Fn.join(", ", dropped)));
}
