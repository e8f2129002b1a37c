/** Carries out a protection, and believes only what it reads back. */
import type { Tags } from "../../aws/tags";
import type { Region } from "../../cloud/records";
import type { Surveyed } from "../inventory/survey";
import { backOff, noting } from "../retries";
import type { FlagChange, Outcome, Protection, TagChange } from "./plan";

/** EC2 shows a change a little after it accepts it. These looks span 16 s. */
const LOOKS = 7;

type Change = FlagChange | TagChange;

export async function applyProtection(
  plan: Protection,
  members: readonly Surveyed[],
  progress: (text: string) => void,
): Promise<Protection> {
  const failures = [...plan.failures];
  const outcomes = new Map<Change, Outcome>();
  const byRegion = [...new Set(members.map(({ region }) => region))].map(async (region) => {
    const here = (change: Change): boolean => change.region === region.name;
    const flags = plan.differences.filter(here);
    const refused = await setFlags(
      members.filter((member) => member.region === region),
      flags,
      progress,
    );
    await noting(failures, confirm(region, flags, flagOutcomes, refused, outcomes, failures));
    // A volume whose flag is still true must not be tagged as retained.
    const unprotected = new Set(
      flags.filter((flag) => outcomes.get(flag) !== "changed").map(({ volumeId }) => volumeId),
    );
    const tags = plan.tagged.filter((change) => here(change) && !unprotected.has(change.volumeId));
    await noting(failures, confirm(region, tags, tagOutcomes, await setTags(region, tags), outcomes, failures));
  });
  await Promise.all(byRegion);
  const ended = new Set(
    plan.differences.filter((flag) => outcomes.get(flag) === "gone").map(({ volumeId }) => volumeId),
  );
  const settled = <Kind extends Change>(change: Kind): Kind => ({
    ...change,
    outcome: outcomes.get(change) ?? (ended.has(change.volumeId) ? "gone" : "failed"),
  });
  return {
    ...plan,
    applied: true,
    partial: failures.length > 0,
    failures: [...new Set(failures)],
    differences: plan.differences.map(settled),
    tagged: plan.tagged.map(settled),
  };
}

/** The message of each call that failed, by volume id. */
type Refusals = Map<string, string>;

async function tryFor(refusals: Refusals, volumeIds: readonly string[], call: Promise<void>): Promise<void> {
  const messages: string[] = [];
  await noting(messages, call);
  for (const message of messages) for (const id of volumeIds) refusals.set(id, message);
}

async function setFlags(
  members: readonly Surveyed[],
  flags: readonly FlagChange[],
  progress: (text: string) => void,
): Promise<Refusals> {
  const refusals: Refusals = new Map();
  const wanted = new Set(flags.map(({ instanceId, volumeId }) => instanceId + volumeId));
  for (const { region, instance } of members) {
    const volumes = instance.volumes.filter(({ id }) => wanted.has(instance.id + id));
    if (volumes.length === 0) continue;
    progress(`${region.name}: protecting ${instance.id}`);
    await tryFor(
      refusals,
      volumes.map(({ id }) => id),
      region.retain(instance.id, volumes),
    );
  }
  return refusals;
}

/** One call for all volumes that lack the same tags. */
async function setTags(region: Region, changes: readonly TagChange[]): Promise<Refusals> {
  const refusals: Refusals = new Map();
  const batches = new Map<string, { tags: Tags; ids: string[] }>();
  for (const { tags, volumeId } of changes) {
    const batch = batches.get(JSON.stringify(tags)) ?? { tags, ids: [] };
    batch.ids.push(volumeId);
    batches.set(JSON.stringify(tags), batch);
  }
  for (const { tags, ids } of batches.values()) await tryFor(refusals, ids, region.tag(ids, tags));
  return refusals;
}

/** Reads until every change shows, or is known to have failed. A refusal counts only if its subject still exists. */
async function confirm<Kind extends Change>(
  region: Region,
  changes: readonly Kind[],
  read: (region: Region, changes: readonly Kind[]) => Promise<(change: Kind) => Outcome>,
  refusals: Refusals,
  outcomes: Map<Change, Outcome>,
  failures: string[],
): Promise<void> {
  let open = changes;
  for (let looks = 1; open.length > 0; looks++) {
    const outcomeOf = await read(region, open);
    for (const change of open) outcomes.set(change, outcomeOf(change));
    const unseen = open.filter((change) => outcomes.get(change) === "failed");
    for (const { volumeId } of unseen) {
      const late = `${region.name}: AWS accepted a change to ${volumeId}, but does not show it. Run this again.`;
      if (refusals.has(volumeId) || looks === LOOKS) failures.push(refusals.get(volumeId) ?? late);
    }
    open = looks < LOOKS ? unseen.filter(({ volumeId }) => !refusals.has(volumeId)) : [];
    if (open.length > 0) await backOff(looks);
  }
}

async function flagOutcomes(region: Region, flags: readonly FlagChange[]): Promise<(flag: FlagChange) => Outcome> {
  const instances = await region.instances(flags.map(({ instanceId }) => instanceId));
  const byId = new Map(instances.map((instance) => [instance.id, instance]));
  return ({ instanceId, volumeId }) => {
    const instance = byId.get(instanceId);
    const attachment = instance?.attachments.find((each) => each.volumeId === volumeId);
    if (attachment?.deleteOnTermination === false) return "changed";
    return attachment === undefined || instance?.state === "shutting-down" ? "gone" : "failed";
  };
}

async function tagOutcomes(region: Region, changes: readonly TagChange[]): Promise<(change: TagChange) => Outcome> {
  const volumes = await region.volumes(changes.map(({ volumeId }) => volumeId));
  const tagsById = new Map(volumes.map(({ id, tags }) => [id, tags]));
  return ({ volumeId, tags }) => {
    const actual = tagsById.get(volumeId);
    if (actual === undefined) return "gone";
    return Object.entries(tags).every(([key, value]) => actual[key] === value) ? "changed" : "failed";
  };
}
