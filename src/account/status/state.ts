/** How one instance's disks are, from its guest's tag and from what EC2 shows. */
import { attachmentPoint } from "../../aws/devices";
import { TAG } from "../../aws/tags";
import type { AutoScalingGroup, EbsVolume, LiveInstance } from "../../cloud/records";
import { listed } from "../../text/wording";
import { volumesOfSlot } from "../backups/slot";
import { olderLaunch } from "../inventory/differences";
import { persistentDevices } from "../inventory/fleet";
import type { SurveyedMember } from "../inventory/survey";

export const STATES = ["starting", "ready", "failed", "unknown"] as const;

export interface Verdict {
  readonly state: (typeof STATES)[number];
  readonly reason: string | null;
}

export interface Condition extends Verdict {
  /** It has been starting for longer than a start may take. */
  readonly stuck: boolean;
  /** It is a slot's instance, and a persistent volume that it should have is not attached. */
  readonly lacksDisks: boolean;
}

/** `slotVolumes` is needed only where a slot's instance has {@link absentDevices}. */
export function conditionOf(
  member: SurveyedMember,
  slotVolumes: readonly EbsVolume[],
  stuckAfterMs: number,
): Condition {
  const told = toldBy(member.instance);
  const isLate = Date.now() - member.instance.launchedAt.getTime() > stuckAfterMs;
  const absent = absentDevices(member);
  const missing = absent.filter((device) => !wasAddedLater(device, member, slotVolumes));
  if (told.state === "failed") return { ...told, stuck: false, lacksDisks: missing.length > 0 };
  if (missing.length > 0) {
    const reason = `not attached: ${listed(missing, "and")}`;
    // An instance with no tag gets as long to attach its volumes as one that says it is starting.
    const isOver = told.state === "ready" || (told.state === "unknown" && isLate);
    return { state: isOver ? "failed" : told.state, reason, stuck: !isOver && isLate, lacksDisks: true };
  }
  const reason = absent.length > 0 ? `the slot's next instance attaches ${listed(absent, "and")}` : told.reason;
  return { state: told.state, reason, stuck: told.state === "starting" && isLate, lacksDisks: false };
}

/** The persistent devices of a slot that its instance does not have. */
export function absentDevices({ instance, autoScalingGroup }: SurveyedMember): string[] {
  const attached = new Set(instance.attachments.map(({ device }) => attachmentPoint(device)));
  return persistentDevices(autoScalingGroup).filter((device) => !attached.has(attachmentPoint(device)));
}

/** The failure of a slot with no instance, if a volume of it is gone. Nothing stops the deletion of a detached one. */
export function lostVolumes(
  group: AutoScalingGroup,
  slotVolumes: readonly EbsVolume[],
): Omit<Condition, "stuck"> | undefined {
  const existing = new Set(volumesOfSlot(slotVolumes, group.tags).map(({ device }) => attachmentPoint(device)));
  const lost = persistentDevices(group).filter((device) => !existing.has(attachmentPoint(device)));
  if (lost.length === 0) return undefined;
  return { state: "failed", reason: `no volume exists for ${listed(lost, "and")}`, lacksDisks: true };
}

/** The tag outlives a stop, so it counts only while the instance runs. */
function toldBy({ state, tags }: LiveInstance): Verdict {
  const tag = tags[TAG.status];
  if (tag === undefined) return { state: "unknown", reason: `no ${TAG.status} tag` };
  if (state === "pending") return { state: "starting", reason: null };
  if (state !== "running") return { state: "unknown", reason: `the instance is ${state}` };
  if (tag === "starting" || tag === "ready") return { state: tag, reason: null };
  const failure = /^failed(?::\s*([^]*))?$/.exec(tag);
  if (failure) return { state: "failed", reason: failure[1] || null };
  return { state: "unknown", reason: `its ${TAG.status} tag says ${tag}` };
}

/** A guest attaches the volumes that its user data names, so it knows nothing of one that was declared since. */
function wasAddedLater(device: string, member: SurveyedMember, slotVolumes: readonly EbsVolume[]): boolean {
  const atDevice = volumesOfSlot(slotVolumes, member.autoScalingGroup?.tags ?? {}).filter(
    (volume) => attachmentPoint(volume.device) === attachmentPoint(device),
  );
  return (
    atDevice.length > 0 &&
    atDevice.every(({ createdAt }) => createdAt > member.instance.launchedAt) &&
    olderLaunch(member).length > 0
  );
}
