/** Checks that a plan drops nothing that a slot is using, and puts no new volume in the place of a lost one. */
import { Fn, Op, type Precondition } from "cdktf";
import { atDevice, attachmentPoint } from "../../aws/devices";
import { formatDevices, TAG } from "../../aws/tags";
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
  const devices = persistentVolumes(spec).map(({ device }) => device);

  const current = volumes.ofGenerations([generation]);
  const attached = volumes.where("in_use", "status", ["in-use"]);
  const at = (device: string): string[] => {
    const point = attachmentPoint(device);
    return volumes.where(`device_${point}`, `tag:${TAG.device}`, [`/dev/sd${point}`, `/dev/xvd${point}`]);
  };
  const previousIds = previous.flatMap((entry) => entry.volumes.map(({ volumeId }) => volumeId)).sort();
  const undeclared = except(volumes.all(), current, previousIds);
  const declaredGenerations = [generation, ...previous.map((entry) => entry.generation)].sort((a, b) => a - b);
  const retired = scalingGroups.where("retired_groups", `tag:${TAG.retired}`, ["true"]);
  // The Auto Scaling group is created after the volumes, so one that lists these devices shows that each had a volume.
  const cameUp = (): string[] =>
    intersection(
      except(scalingGroups.ofGenerations([generation]), retired),
      scalingGroups.where("same_devices", `tag:${TAG.persistent}`, [formatDevices(devices)]),
    );

  return [
    // A running slot may attach its volume at any moment. A paused one is safe once its instance has let go.
    dropsNone(
      except(slot.paused ? intersection(current, attached) : current, ...devices.map(at)),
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
    // A volume that is taken over has checks of its own.
    ...devices
      .filter((device) => atDevice(slot.volumes ?? [], device)?.volumeId === undefined)
      .flatMap((device) => {
        const exists = Op.not(isEmpty(intersection(current, at(device))));
        const revertsToBlank = check(
          Op.or(exists, isEmpty(undeclared)),
          `This edit would delete the restored volumes of ${what} and create a blank one, because ${device} of ` +
            "generation 1 no longer exists. Put the restore's edit back, and apply again. " +
            "If you are adding a device, apply that by itself.",
        );
        const hasVanished = check(
          Op.or(exists, isEmpty(cameUp())),
          `${device} of ${what} was deleted outside Terraform, or has lost its ivol tags. This plan would start the ` +
            "slot on a new volume, without its latest data. Bring the volume back with `ivol undelete`, or run " +
            "`ivol restore`. To accept a new volume, apply `paused: true` for the slot, and then remove that line.",
        );
        return [...(generation === 1 ? [revertsToBlank] : []), ...(slot.paused ? [] : [hasVanished])];
      }),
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
