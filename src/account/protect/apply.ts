/** Carries out a protection, and believes only what it reads back. */
import type { Tags } from "../../aws/tags";
import type { Region } from "../../cloud/records";
import { groupedBy } from "../../text/order";
import { completeness, recordingFailure } from "../failures";
import { poll, within } from "../poll";
import type { Enrolment, FlagChange, ProtectOutcome, Protection, TagChange } from "./plan";

/** EC2 shows a change a little after it accepts it. */
const LAG_MS = 16_000;

type Change = FlagChange | TagChange | Enrolment;

const subjectOf = (change: Change): string => ("volumeId" in change ? change.volumeId : change.instanceId);

/** How one kind of change is made, and read back. */
interface Method<Kind extends Change> {
  /** Changes with the same key go in one call. */
  callKey(change: Kind): string;
  send(region: Region, changes: readonly Kind[]): Promise<void>;
  readBack(region: Region, changes: readonly Kind[]): Promise<(change: Kind) => ProtectOutcome>;
}

const FLAGS: Method<FlagChange> = {
  callKey: ({ instanceId }) => instanceId,
  send: (region, flags) => region.retain(flags[0]!.instanceId, flags),
  readBack: flagOutcomes,
};

const tagsOf = (listing: "volumes" | "instances"): Method<TagChange | Enrolment> => ({
  callKey: ({ tags }) => JSON.stringify(tags),
  send: (region, changes) => region.tag(changes.map(subjectOf), changes[0]!.tags),
  readBack: async (region, changes) => tagOutcomes(await region[listing](changes.map(subjectOf))),
});

export async function applyProtection(
  plan: Protection,
  regions: readonly Region[],
  progress: (text: string) => void,
): Promise<Protection> {
  const failures = [...plan.failures];
  const outcomes = new Map<Change, ProtectOutcome>();

  /** Polls until every change shows, or is known to have failed. A refusal counts only if its subject still exists. */
  async function carryOut<Kind extends Change>(
    region: Region,
    all: readonly Kind[],
    method: Method<Kind>,
  ): Promise<void> {
    let open = all.filter((change) => change.region === region.name);
    const refusals = new Map<Change, string[]>();
    for (const changes of groupedBy(open, (change) => method.callKey(change)).values()) {
      progress(`${region.name}: protecting ${changes[0]?.instanceId}`);
      const refusal: string[] = [];
      await recordingFailure(refusal, method.send(region, changes));
      if (refusal.length > 0) for (const change of changes) refusals.set(change, refusal);
    }
    await poll(within(LAG_MS), async () => {
      if (open.length === 0) return true;
      const outcomeOf = await method.readBack(region, open);
      for (const change of open) outcomes.set(change, outcomeOf(change));
      const unseen = open.filter((change) => outcomes.get(change) === "failed");
      failures.push(...unseen.flatMap((change) => refusals.get(change) ?? []));
      open = unseen.filter((change) => !refusals.has(change));
      return open.length === 0 || "EC2 to show the changes";
    });
    for (const id of open.map(subjectOf))
      failures.push(`${region.name}: AWS accepted a change to ${id}, but does not show it. Run this again.`);
  }

  const everywhere = <Kind extends Change>(all: readonly Kind[], method: Method<Kind>): Promise<unknown> =>
    Promise.all(regions.map((region) => recordingFailure(failures, carryOut(region, all, method))));

  await everywhere(plan.differences, FLAGS);
  const differences = plan.differences.map((flag) => ({ ...flag, outcome: outcomes.get(flag) ?? "failed" }));
  // A volume whose flag is still true must not be tagged as retained.
  const flagOf = new Map(differences.map(({ volumeId, outcome }) => [volumeId, outcome]));
  const taggable = plan.tagged.filter(({ volumeId }) => (flagOf.get(volumeId) ?? "changed") === "changed");
  await everywhere(taggable, tagsOf("volumes"));
  await everywhere(plan.enrolled, tagsOf("instances"));
  const tagged = plan.tagged.map((change) => ({
    ...change,
    outcome: outcomes.get(change) ?? (flagOf.get(change.volumeId) === "gone" ? "gone" : "failed"),
  }));
  return {
    ...plan,
    applied: true,
    ...completeness(failures),
    differences,
    tagged,
    enrolled: plan.enrolled.map((change) => ({ ...change, outcome: outcomes.get(change) ?? "failed" })),
  };
}

async function flagOutcomes(
  region: Region,
  flags: readonly FlagChange[],
): Promise<(flag: FlagChange) => ProtectOutcome> {
  const instances = await region.instances(flags.map(({ instanceId }) => instanceId));
  const byId = new Map(instances.map((instance) => [instance.id, instance]));
  return ({ instanceId, volumeId }) => {
    const instance = byId.get(instanceId);
    const attachment = instance?.attachments.find((each) => each.volumeId === volumeId);
    if (attachment?.deleteOnTermination === false) return "changed";
    return attachment === undefined || instance?.state === "shutting-down" ? "gone" : "failed";
  };
}

function tagOutcomes(found: readonly { id: string; tags: Tags }[]): (change: TagChange | Enrolment) => ProtectOutcome {
  const tagsById = new Map(found.map(({ id, tags }) => [id, tags]));
  return (change) => {
    const actual = tagsById.get(subjectOf(change));
    if (actual === undefined) return "gone";
    return Object.entries(change.tags).every(([key, value]) => actual[key] === value) ? "changed" : "failed";
  };
}
