/** Replaces one slot after another. It keeps no record: a second run sees from the slots themselves what is left. */
import { TAG } from "../../aws/tags";
import { deleteNode, drainNode } from "../../kubernetes/nodes";
import { unlessRefused, UserError } from "../../text/user-error";
import { isPersistent } from "../inventory/fleet";
import { completeness, recordingFailure } from "../failures";
import { waitFor as waitUntil, within } from "../poll";
import { checkFailure } from "./check";
import { holdsOn } from "./holds";
import { describeFault, type Roll, type Step } from "./plan";
import { lookAtSlots, type Slot, type Target } from "./slots";

export interface Run extends Target {
  readonly check: string | undefined;
  readonly remark: (text: string) => void;
}

export async function applyRoll(plan: Roll, run: Run): Promise<Roll> {
  const failures: string[] = [];
  const steps = new Map(plan.slots.map((step) => [step.slot, step]));
  const update = (slot: string, change: Partial<Step>): void =>
    void steps.set(slot, { ...steps.get(slot)!, ...change });
  const due = plan.slots.filter(({ outcome }) => outcome === "planned");

  async function rollAll(): Promise<void> {
    const slots = await allUpBut(due[0]?.slot, run);
    // An earlier run may have been cut short before its check passed. With a slot down, no check could pass.
    if (slots.every(({ why }) => why === undefined)) await passCheck(undefined, run);
    for (const { slot: name } of due) {
      const before = await replaceable(name, run);
      if (before === undefined) continue;
      update(name, { outcome: "failed" });
      const after = await replace(before, run);
      update(name, { newInstanceId: after.member?.instance.id });
      await passCheck(after, run);
      update(name, { outcome: "replaced" });
    }
    for (const { name, outdated, health } of await allUpBut(undefined, run)) {
      if (steps.get(name)?.outcome === "replaced") continue;
      update(name, { outcome: health === "paused" ? health : outdated ? "planned" : "current" });
    }
  }

  await recordingFailure(failures, rollAll());
  return { ...plan, applied: true, ...completeness(failures), slots: [...steps.values()] };
}

/** The slot as it is now, once all others are up; nothing if it was paused or replaced in the meantime. */
async function replaceable(name: string, run: Run): Promise<Slot | undefined> {
  const slot = (await allUpBut(name, run)).find((each) => each.name === name);
  if (!slot?.outdated || slot.health === "paused") return undefined;
  const [hold] = holdsOn(slot);
  if (hold !== undefined) throw new UserError(hold);
  return slot;
}

async function replace(before: Slot, run: Run): Promise<Slot> {
  const { name, node } = before;
  const { region, instance } = before.member!;
  const { kubernetes } = run;
  if (kubernetes && node) {
    run.remark(`slot ${name}: draining ${node.name}`);
    try {
      await drainNode(kubernetes, node, run.timeoutMs / 1000);
      // A drain can take long, so what allowed it is read again.
      const now = await replaceable(name, run);
      if (now?.member?.instance.id !== instance.id) throw new UserError(`Slot ${name} changed during its drain.`);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      throw new UserError(
        `${error.message} The instance was not ended. To give up, run \`kubectl uncordon ${node.name}\`.`,
      );
    }
  }
  run.remark(`slot ${name}: terminating ${instance.id}`);
  await region.replaceInstance(instance.id);
  // With no cloud controller manager the Node would stay, and hand its cordon to a new instance of the same name.
  if (kubernetes && node) await unlessRefused(deleteNode(kubernetes, node), run.remark);
  const after = await replacementOf(before, run);
  run.remark(`slot ${name}: ${after.member?.instance.id} is ready`);
  return after;
}

function replacementOf(before: Slot, run: Run): Promise<Slot> {
  const { name, member, autoScalingGroup } = before;
  const kept = member!.instance.volumes.filter(({ device }) => isPersistent(autoScalingGroup, device));
  return waitForSlots(run, (slots) => {
    const slot = slots.find((each) => each.name === name);
    if (slot === undefined || slot.health === "paused") throw new UserError(`Slot ${name} was paused or removed.`);
    const instance = slot.member?.instance;
    if (instance === undefined || instance.id === member!.instance.id) return `slot ${name}: its new instance`;
    if (slot.health === "down") throw new UserError(describeFault(slot));
    if (slot.health === "coming") return `slot ${name} (${slot.why})`;
    if (instance.tags[TAG.status] !== "ready") return `slot ${name} (${instance.id} has no ${TAG.status} tag)`;
    const absent = kept.find(({ id }) => !instance.volumes.some((volume) => volume.id === id));
    if (absent)
      throw new UserError(`Slot ${name}'s new instance ${instance.id} does not have ${absent.id} at ${absent.device}.`);
    return slot;
  });
}

/** Waits for the other slots that are on their way up. One that is down ends the roll. */
function allUpBut(name: string | undefined, run: Run): Promise<readonly Slot[]> {
  return waitForSlots(run, (slots) => {
    const others = slots.filter((slot) => slot.name !== name);
    const down = others.find(({ health }) => health === "down");
    if (down) throw new UserError(describeFault(down));
    const coming = others.find(({ health }) => health === "coming");
    return coming ? `slot ${coming.name} (${coming.why})` : slots;
  });
}

async function passCheck(slot: Slot | undefined, run: Run): Promise<void> {
  const { check } = run;
  if (check === undefined) return;
  await waitFor(run, async (deadline) => {
    const failure = await checkFailure(check, slot, deadline);
    return failure === undefined ? {} : `the check to pass (${failure})`;
  });
}

/** A look that is not whole decides nothing, and is taken again. */
function waitForSlots<Result extends object>(
  run: Run,
  judge: (slots: readonly Slot[]) => Result | string,
): Promise<Result> {
  return waitFor(run, async () => {
    const refusals: string[] = [];
    const look = await recordingFailure(refusals, lookAtSlots(run));
    return look && !look.partial ? judge(look.slots) : `a whole answer (${look?.failures[0] ?? refusals[0]})`;
  });
}

/** Polls until `probe` gives a result, and not the text of what is still awaited. */
async function waitFor<Result extends object>(
  run: Run,
  probe: (deadline: number) => Promise<Result | string>,
): Promise<Result> {
  const waiting = within(run.timeoutMs, run.remark);
  return waitUntil(waiting, () => probe(waiting.deadline));
}
