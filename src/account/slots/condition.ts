/** Decides how a slot or an instance is, from its guest's tag and from what EC2 and Auto Scaling show. */
import { atDevice } from "../../aws/devices";
import { TAG } from "../../aws/tags";
import type { AutoScalingGroup, Instance } from "../../cloud/records";
import { listed } from "../../text/wording";
import type { SlotParts } from "./parts";

export const INSTANCE_STATES = ["starting", "ready", "failed", "unknown"] as const;

export interface Condition {
  readonly state: (typeof INSTANCE_STATES)[number];
  readonly reason: string | null;
  /** It has been starting for longer than a start may take. */
  readonly stuck: boolean;
  /** A persistent volume that the slot should have is missing, or is not attached. */
  readonly lacksDisks: boolean;
  readonly paused: boolean;
}

/** A slot that is `starting` needs only time. One that is `down` needs a person, or a new instance. */
export type SlotState = "up" | "starting" | "paused" | "down";

/** An instance that reports nothing is up once it runs with its volumes attached. */
export function stateOf({ state, stuck, lacksDisks, paused }: Condition): SlotState {
  if (state === "failed" || stuck) return "down";
  return paused ? "paused" : state === "starting" || lacksDisks ? "starting" : "up";
}

function condition(state: Condition["state"], reason: string | null, more: Partial<Condition> = {}): Condition {
  return { state, reason, stuck: false, lacksDisks: false, paused: false, ...more };
}

const isOlderThan = (milliseconds: number, time: Date | null): boolean =>
  Date.now() - +(time ?? Infinity) > milliseconds;

export function missingDevices({ devices, volumes }: SlotParts): string[] {
  return devices.filter((device) => atDevice(volumes, device) === undefined);
}

export function slotCondition(slot: SlotParts, startMs: number): Condition {
  const { autoScalingGroup: group, instance, otherInstances } = slot;
  const [missing, paused] = [missingDevices(slot), group?.desiredCapacity === 0];
  if (missing.length > 0)
    return condition("failed", `no volume exists for ${listed(missing, "and")}`, { lacksDisks: true, paused });
  if (group === undefined) return condition("failed", "it has no Auto Scaling group");
  const rival = otherInstances.find((each) => each.state === "running" && each.autoScalingGroup !== group.name);
  if (rival) return condition("failed", `its old instance ${rival.id} is still running`, { paused });
  if (paused) return condition("unknown", "paused", { paused });
  if (instance === undefined) return vacancy(group, otherInstances, startMs);
  if (!["pending", "running"].includes(instance.state)) return condition("failed", `the instance is ${instance.state}`);
  if (group.unhealthyInstanceIds.includes(instance.id)) return condition("failed", "Auto Scaling calls it unhealthy");
  return withDisks(slot, instance, startMs);
}

function vacancy(group: AutoScalingGroup, others: readonly Instance[], startMs: number): Condition {
  const ending = others.filter(({ autoScalingGroup }) => autoScalingGroup === group.name);
  if (ending.length + group.instanceIds.length === 0) return condition("failed", "no instance was launched");
  const stuck = group.instanceIds.length === 0 && ending.every(({ endingSince }) => isOlderThan(startMs, endingSince));
  return condition("starting", "its instance is being replaced", { stuck });
}

function devicesOf(volumes: SlotParts["volumes"]): string {
  const devices = volumes.map(({ device }) => device);
  return listed(devices, "and");
}

function withDisks({ volumes }: SlotParts, instance: Instance, startMs: number): Condition {
  const told = instanceCondition(instance, startMs);
  const absent = volumes.filter(({ id }) => !instance.attachments.some(({ volumeId }) => volumeId === id));
  // A guest attaches the volumes that its user data names, so it knows nothing of one that was created since.
  const lacking = absent.filter(({ createdAt }) => createdAt <= instance.launchedAt);
  if (told.state === "failed") return { ...told, lacksDisks: lacking.length > 0 };
  if (lacking.length === 0)
    return absent.length > 0 ? { ...told, reason: `the slot's next instance attaches ${devicesOf(absent)}` } : told;
  // An instance with no tag gets as long to attach its volumes as one that says it is starting.
  const isLate = isOlderThan(startMs, instance.launchedAt);
  const isOver = told.state === "ready" || (told.state === "unknown" && isLate);
  const reason = `not attached: ${devicesOf(lacking)}${told.state === "unknown" && isLate ? `, and ${told.reason}` : ""}`;
  return condition(isOver ? "failed" : told.state, reason, { stuck: !isOver && isLate, lacksDisks: true });
}

/** What the guest reports. Its tag outlives a stop, so it counts only while the instance runs. */
export function instanceCondition({ state, tags, launchedAt }: Instance, startMs: number): Condition {
  const tag = tags[TAG.status];
  if (state === "pending" || (state === "running" && tag === "starting"))
    return condition("starting", null, { stuck: isOlderThan(startMs, launchedAt) });
  if (state !== "running") return condition("unknown", `the instance is ${state}`);
  if (tag === undefined) return condition("unknown", `no ${TAG.status} tag`);
  if (tag === "ready") return condition("ready", null);
  const [, reason = `its ${TAG.status} tag says ${tag}`] = /^failed:?\s*([^]*)$/.exec(tag) ?? [];
  return condition("failed", reason || null);
}
