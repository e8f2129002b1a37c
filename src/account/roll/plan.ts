import { hasInstanceStore } from "../../aws/instance-store";
import { isKubernetesVolume } from "../../aws/ownership";
import { TAG } from "../../aws/tags";
import { UserError } from "../../text/user-error";
import { listed } from "../../text/wording";
import type { Coverage } from "../inventory/coverage";
import { isPersistent } from "../inventory/fleet";
import { holdsOn } from "./holds";
import type { Look, Slot, Target } from "./slots";

export interface Step {
  readonly slot: string;
  /** The instance that the slot had when the run began. */
  readonly instanceId: string | null;
  readonly newInstanceId: string | null;
  /** A slot that the run did not reach stays `planned`. */
  readonly outcome: "planned" | "replaced" | "failed" | "current" | "paused" | "unknown";
  /** Why the slot was not up when the run began. */
  readonly reason: string | null;
}

export interface Roll extends Coverage {
  readonly applied: boolean;
  /** In the order of their replacement. */
  readonly slots: readonly Step[];
  /** Why the roll does not start. */
  readonly holds: readonly string[];
}

export function planRoll({ slots, ...read }: Look, { selection, kubernetes }: Target): Roll {
  if (slots.length === 0 && !read.partial) {
    throw new UserError(
      `The group ${selection.groups[0]} has no slots. Replace its instances with an instance refresh.`,
    );
  }
  // An Auto Scaling group's name selects one slot, and would hide the others from every check.
  const named = slots.find(({ autoScalingGroup }) => autoScalingGroup.name === selection.groups[0]);
  if (named) {
    throw new UserError(
      `${selection.groups[0]} is one slot. Name its group: --group ${named.autoScalingGroup.tags[TAG.group]}.`,
    );
  }
  if (read.regions.length > 1) throw new UserError("A roll stays in one region. Name it with --region.");
  // A slot that is down already goes first, as does the one that an interrupted run has drained.
  const due = slots.filter(isDue).toSorted((a, b) => Number(a.health === "up") - Number(b.health === "up"));
  const hasNoNode = kubernetes !== undefined && due.length > 0 && slots.every(({ node }) => node === undefined);
  const holds = hasNoNode
    ? ["No slot of the group has a Node in this cluster. Check --context."]
    : [
        ...slots.filter((slot) => slot.health === "down" && slot !== due[0]).map(describeFault),
        ...due.flatMap(holdsOn),
      ];
  const notes = [
    ...due.flatMap(blankDisksNote),
    ...(kubernetes || due.length === 0 ? [] : ["Without --context, no Node is drained or waited for."]),
  ];
  return {
    ...read,
    notes,
    applied: false,
    holds,
    slots: [...due, ...slots.filter((slot) => !isDue(slot))].map(stepOf),
  };
}

export function leavesWork({ holds, slots }: Roll): boolean {
  return holds.length > 0 || slots.some(({ outcome }) => outcome === "planned" || outcome === "unknown");
}

export function describeFault({ name, why }: Slot): string {
  return `Slot ${name} is down: ${why}.`;
}

function isDue({ outdated, health }: Slot): boolean {
  return outdated && health !== "paused";
}

function stepOf(slot: Slot): Step {
  const { name, member, health, why } = slot;
  const outcome = health === "paused" ? health : isDue(slot) ? "planned" : member?.launch ? "current" : "unknown";
  return { slot: name, instanceId: member?.instance.id ?? null, newInstanceId: null, outcome, reason: why ?? null };
}

/** The disks that are not deleted by surprise, and that the next instance does not get either. */
function blankDisksNote({ name, member, autoScalingGroup }: Slot): string[] {
  const { volumes = [], type = "" } = member?.instance ?? {};
  const retained = volumes
    .filter(
      ({ deleteOnTermination, device, tags }) =>
        !deleteOnTermination && !isPersistent(autoScalingGroup, device) && !isKubernetesVolume(tags),
    )
    .map(({ device }) => device);
  return [
    ...(retained.length > 0
      ? [`Slot ${name} leaves ${listed(retained, "and")} behind, retained and billed, and starts blank there.`]
      : []),
    ...(hasInstanceStore(type) ? [`Slot ${name}'s instance store is wiped.`] : []),
  ];
}
