import { UserError } from "../../text/user-error";
import type { Coverage } from "../inventory/coverage";
import { onlyRegion, slotsNamed } from "../slots/read";
import { holdsOn, keyHolds, wipedBy } from "./holds";
import type { RollingGroup, RollingSlot, RollRequest } from "./slots";

export interface RollStep {
  readonly slot: string;
  /** The instance that the slot had when the run began. */
  readonly instanceId: string | null;
  readonly newInstanceId: string | null;
  /** A slot that the run did not reach stays `planned`. One that the options leave out is `skipped`. */
  readonly outcome: "planned" | "replaced" | "failed" | "current" | "paused" | "skipped" | "unknown";
  /** Why the slot was not up when the run began. */
  readonly reason: string | null;
}

export interface Roll extends Coverage {
  readonly applied: boolean;
  /** In the order of their replacement. */
  readonly slots: readonly RollStep[];
  /** What the replacements wipe or leave behind. */
  readonly wiped: readonly string[];
  /** Why the roll does not start. */
  readonly holds: readonly string[];
}

export async function planRoll({ slots, ...read }: RollingGroup, request: RollRequest): Promise<Roll> {
  const { group, kubernetes } = request;
  if (read.partial) return { ...read, applied: false, slots: [], wiped: [], holds: [] };
  if (slots.length === 0)
    throw new UserError(`The group ${group} has no slots. Replace its instances with an instance refresh.`);
  // An Auto Scaling group's name selects one slot, and would hide the others from every check.
  const other = slots.find((slot) => slot.group !== group);
  if (other) throw new UserError(`${group} is one slot. Name its group: --group ${other.group}.`);
  onlyRegion(
    slots.map(({ api }) => api),
    group,
  );
  slotsNamed(slots, request.allowedDown, group);

  const due = slotsNamed(slots, request.slots, group).filter((slot) => outcomeOf(slot, request) === "planned");
  // A slot that is down already goes first, as does the one that an interrupted run has drained.
  if (request.slots.length === 0) due.sort((a, b) => Number(a.state === "up") - Number(b.state === "up"));
  const blocking = slots.filter(
    (slot) => slot !== due[0] && isBlocking(slot, request) && (due.length > 0 || slot.state === "down"),
  );
  const holds =
    kubernetes && due.length > 0 && slots.every(({ node }) => node === undefined)
      ? [`No slot of the group has a Node in the context ${kubernetes.context}. Check --context, or pass --no-drain.`]
      : [...blocking.map(describeBlock), ...due.flatMap(holdsOn), ...(await keyHolds(due))];
  const steps = [...due, ...slots.filter((slot) => !due.includes(slot))].map((slot): RollStep => {
    const { name, instance, reason } = slot;
    const outcome = outcomeOf(slot, request);
    return { slot: name, instanceId: instance?.id ?? null, newInstanceId: null, outcome, reason };
  });
  return { ...read, applied: false, slots: steps, wiped: due.flatMap(wipedBy), holds };
}

/** What is left to do for a slot. */
export function outcomeOf(
  { name, state, outdated, member }: RollingSlot,
  { slots, allowedDown }: RollRequest,
): RollStep["outcome"] {
  if (state === "paused") return "paused";
  if ((slots.length > 0 && !slots.includes(name)) || (state !== "up" && allowedDown.includes(name))) return "skipped";
  return outdated ? "planned" : member?.launch ? "current" : "unknown";
}

/** Whether no other slot may go down beside this one, however long the roll waits. */
export function isBlocking({ name, state }: RollingSlot, { allowedDown }: RollRequest): boolean {
  return (state === "down" || state === "paused") && !allowedDown.includes(name);
}

export function describeBlock({ name, state, reason }: RollingSlot): string {
  const what = state === "paused" ? `Slot ${name} is paused.` : `Slot ${name} is down: ${reason}.`;
  return `${what} If the group can do without it and one more slot, pass --allow-down ${name}.`;
}
