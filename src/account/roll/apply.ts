/** Replaces one slot after another. It keeps no record: a second run sees from the slots themselves what is left. */
import { TAG } from "../../aws/tags";
import { deleteNode, drainNode } from "../../kubernetes/nodes";
import { unlessRefused, UserError } from "../../text/user-error";
import { completeness, recordingFailure } from "../failures";
import { waitFor, within } from "../poll";
import { checkFailure, type Turn } from "./check";
import { type RollClaim, claim, refuseRivals, SETTLING_MS } from "./claim";
import { holdsOn } from "./holds";
import { describeBlock, isBlocking, outcomeOf, type Roll, type RollStep } from "./plan";
import { readRollingGroup, type RollingSlot, type RollRequest } from "./slots";

export interface RollRun extends RollRequest {
  readonly check: string | undefined;
  readonly remark: (text: string) => void;
}

type Slots = readonly RollingSlot[];

export async function applyRoll(plan: Roll, run: RollRun): Promise<Roll> {
  const failures: string[] = [];
  const steps = new Map(plan.slots.map((step) => [step.slot, step]));
  const update = (slot: string, change: Partial<RollStep>): void => {
    const step = steps.get(slot) ?? { slot, instanceId: null, newInstanceId: null, reason: null, outcome: "unknown" };
    steps.set(slot, { ...step, ...change });
  };

  async function rollAll(): Promise<void> {
    for (const sentence of plan.wiped) run.remark(sentence);
    let replaced: RollingSlot | undefined;
    for (const { slot: next } of plan.slots.filter(({ outcome }) => outcome === "planned")) {
      const before = await takeDown({ replaced, next }, run, () => update(next, { outcome: "failed" }));
      if (before === undefined) continue;
      replaced = await replacementOf(before, run);
      run.remark(`Slot ${next}: ${replaced.instance?.id} is ready`);
      update(next, { outcome: "replaced", newInstanceId: replaced.instance?.id });
    }
    for (const slot of await checked({ replaced, next: undefined }, run)) {
      if (steps.get(slot.name)?.outcome !== "replaced") update(slot.name, { outcome: outcomeOf(slot, run) });
    }
  }

  await recordingFailure(failures, rollAll());
  return { ...plan, applied: true, ...completeness(failures), slots: [...steps.values()] };
}

/** Terminates the next slot's instance, and gives the slot as it was; nothing if it was paused or replaced meanwhile. */
async function takeDown(
  turn: Turn & { next: string },
  run: RollRun,
  beginning: () => void,
): Promise<RollingSlot | undefined> {
  const first = await waitForSlots(run, (slots) => othersUp(slots, turn.next, run));
  const slot = first.find(({ name }) => name === turn.next);
  if (slot === undefined || outcomeOf(slot, run) !== "planned") return undefined;
  const { kubernetes } = run;
  const { name, node, instance } = slot;
  const held = await claim(slot, 3 * run.timeoutMs + 300_000);
  try {
    const seen = await checked(turn, run, held);
    if (seen.find((each) => each.name === name)?.instance?.id !== instance?.id) return undefined;
    beginning();
    if (kubernetes && node) {
      run.remark(`Slot ${name}: draining ${node.name}`);
      await drainNode(kubernetes, node, run.timeoutMs / 1000)
        .then(() => refuseChange(seen, name, run))
        .catch(({ message }: Error) => {
          throw new UserError(
            `${message} The instance was not terminated. To give up, run \`kubectl uncordon ${node.name}\`.`,
          );
        });
    }
    run.remark(`Slot ${name}: terminating ${instance!.id}`);
  } catch (error) {
    await unlessRefused(held.release(), run.remark);
    throw error;
  }
  // If this call fails it may still have worked, so the claim stays.
  await slot.api.replaceInstance(instance!.id);
  // With no cloud controller manager the Node would stay, and hand its cordon to a new instance of the same name.
  if (kubernetes && node) await unlessRefused(deleteNode(kubernetes, node), run.remark);
  return slot;
}

/** Waits until the other slots are up, the check passes, and a look after the check shows that nothing has changed. */
async function checked(turn: Turn, run: RollRun, held?: RollClaim): Promise<Slots> {
  const { deadline } = within(run.timeoutMs);
  const clear = (slots: Slots): Slots | string => {
    const next = slots.find(({ name }) => name === turn.next);
    if (next && held) {
      refuseRivals(slots, next.name);
      const [hold] = holdsOn(next);
      if (hold !== undefined) throw new UserError(hold);
      if (outcomeOf(next, run) === "planned" && !held.isShown(next))
        return `EC2 to show this roll's tag on slot ${next.name}`;
    }
    return othersUp(slots, turn.next, run);
  };
  return waitForSlots(run, async (slots) => {
    const before = clear(slots);
    const next = slots.find(({ name }) => name === turn.next);
    // A stopped instance serves nobody, and no check could pass because of it.
    if (typeof before === "string" || run.check === undefined || (next && next.instance?.state !== "running"))
      return before;
    const failure = await checkFailure(run.check, turn, deadline);
    if (failure !== undefined) return `the check to pass (${failure})`;
    return look(run, (after) =>
      instanceIds(after) === instanceIds(before) ? clear(after) : "the check to pass again",
    );
  });
}

const instanceIds = (slots: Slots): string => slots.map(({ instance }) => instance?.id).join();

/** A drain can take long, and the check can't pass while the pods are gone. So the slots must be as they were checked. */
function refuseChange(seen: Slots, name: string, run: RollRun): Promise<Slots> {
  return waitForSlots(run, (slots) => {
    refuseRivals(slots, name);
    const [hold] = slots.flatMap((slot) => (slot.name === name ? holdsOn(slot) : []));
    if (hold !== undefined) throw new UserError(hold);
    if (instanceIds(slots) !== instanceIds(seen))
      throw new UserError(`A slot's instance changed while ${name} was drained.`);
    return othersUp(slots, name, run);
  });
}

function replacementOf({ name, instance: old, volumes }: RollingSlot, run: RollRun): Promise<RollingSlot> {
  return waitForSlots(run, (slots) => {
    const slot = slots.find((each) => each.name === name);
    if (slot === undefined || slot.state === "paused") throw new UserError(`Slot ${name} was paused or removed.`);
    const { instance, state, reason } = slot;
    if (instance === undefined || instance.id === old?.id) return `slot ${name}: its new instance`;
    if (state === "down") throw new UserError(`Slot ${name} is down: ${reason}.`);
    if (state === "starting") return `slot ${name} (${reason})`;
    if (instance.tags[TAG.status] !== "ready") return `slot ${name} (${instance.id} has no ${TAG.status} tag)`;
    const absent = volumes.find(({ id }) => !instance.attachments.some(({ volumeId }) => volumeId === id));
    if (absent)
      throw new UserError(`Slot ${name}'s new instance ${instance.id} does not have ${absent.id} at ${absent.device}.`);
    return slot;
  });
}

/** Names a slot that is still starting. One that is down ends the roll, and so does a paused one before a termination. */
function othersUp(slots: Slots, next: string | undefined, run: RollRun): Slots | string {
  const others = slots.filter(({ name }) => name !== next && !run.allowedDown.includes(name));
  const blocking = others.find((slot) => isBlocking(slot, run) && (next !== undefined || slot.state === "down"));
  if (blocking) throw new UserError(describeBlock(blocking));
  const starting = others.find(({ state }) => state === "starting");
  if (starting) return `slot ${starting.name} (${starting.reason})`;
  const silent = others.find((slot) => next !== undefined && hasYetToReport(slot, run));
  return silent ? `slot ${silent.name} (${silent.instance!.id} has no ${TAG.status} tag)` : slots;
}

/** A replacement that this run did not see being launched gets as long to report as one that it did. */
function hasYetToReport({ state, outdated, instance }: RollingSlot, { timeoutMs }: RollRun): boolean {
  if (state !== "up" || outdated || instance === undefined) return false;
  return !(TAG.status in instance.tags) && Date.now() - +instance.launchedAt < timeoutMs;
}

type Judge<Result> = (slots: Slots) => Result | string | Promise<Result | string>;

function waitForSlots<Result>(run: RollRun, judge: Judge<Result>): Promise<Result> {
  return waitFor(within(run.timeoutMs + SETTLING_MS, run.remark), () => look(run, judge));
}

/** If any call fails, the roll tries again instead of acting on partial data. */
async function look<Result>(run: RollRun, judge: Judge<Result>): Promise<Result | string> {
  const failures: string[] = [];
  const group = await recordingFailure(failures, readRollingGroup(run));
  return group && !group.partial
    ? judge(group.slots)
    : `an answer with no error (${group?.failures[0] ?? failures[0]})`;
}
