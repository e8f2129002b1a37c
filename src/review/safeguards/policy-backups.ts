/** What becomes of a Data Lifecycle Manager policy's backups when it goes, and of running instances when it comes. */
import { LIST_PRICES } from "../../aws/prices";
import { snapshotCost, snapshotCostText } from "../../aws/snapshot-cost";
import { BACKUP_TARGET_TAGS } from "../../aws/tags";
import { UNSEEN } from "../disks/disk";
import { type Finding, finding } from "../finding";
import { ownerOf } from "../groups/group";
import { destructionOf } from "../plan/destruction";
import { isDestroyed, type Resource } from "../plan/plan";
import type { Context, StorageLookup } from "../reader";
import { protectBackups } from "../remedy";
import { safeguardOf } from "./types";
import { isSameSeries } from "./weakening";

const POLICY = "aws_dlm_lifecycle_policy";

export function policyLookup(policy: Resource): StorageLookup | undefined {
  const key = policy.type === POLICY && isDestroyed(policy) ? policy.before.at("id").text : undefined;
  return key === undefined ? undefined : { by: "policyIds", key };
}

/** Only the policy and the schedule that took a backup ever expire it. */
export function abandonedBackups(policy: Resource, { storage }: Context): Finding[] {
  const cause = policy.type === POLICY ? abandonmentOf(policy) : undefined;
  const snapshots = storage.get(policy)?.snapshots;
  if (cause === undefined || snapshots?.length === 0) return [];
  const askAws = snapshots === undefined && isDestroyed(policy) ? " Review with --live to count them." : "";
  const explanation = `${cause}, which abandons its backups: they stay and keep costing until you delete them.${askAws}`;
  const abandoned = finding(policy, UNSEEN, { kind: "orphan", subject: "snapshot", count: null, explanation });
  if (snapshots === undefined) return [abandoned];
  const cost = snapshotCost(snapshots, LIST_PRICES.snapshotPerGiB);
  const figure = `They cost ${snapshotCostText(cost)}, depending on how many blocks they share.`;
  return [
    { ...abandoned, count: snapshots.length, monthlyUsd: cost.minMonthlyUsd, explanation: `${explanation} ${figure}` },
  ];
}

function abandonmentOf(policy: Resource): string | undefined {
  if (isDestroyed(policy)) return destructionOf(policy, "policy");
  if (policy.action !== "update") return undefined;
  const [before, after] = [safeguardOf(policy, "before"), safeguardOf(policy, "after")];
  const isDropped = before?.schedules.some(
    (old) => !old.destination && after?.schedules.every((next) => !isSameSeries(old, next)),
  );
  return isDropped ? "The plan renames or removes a schedule" : undefined;
}

/** A group's new policy selects a tag that Auto Scaling gives only to the instances that it launches from then on. */
export function untargetedInstances(policy: Resource, { groupsByOwner, namesRegion }: Context): Finding[] {
  if (policy.type !== POLICY || policy.action !== "create") return [];
  const targets = safeguardOf(policy, "after")?.selectors?.flatMap(({ tags }) => tags);
  if (!targets?.some(([key]) => BACKUP_TARGET_TAGS.includes(key ?? ""))) return [];
  const running = (groupsByOwner.get(ownerOf(policy, "after") ?? "") ?? []).find(
    ({ capacity, termination }) => capacity !== 0 && termination?.survivors !== 0,
  );
  if (running === undefined) return [];
  return [
    finding(policy, UNSEEN, {
      kind: "change",
      topic: "new-backups",
      subject: "resource",
      count: null,
      explanation: "The new policy does not back up the instances that are already running: they lack its tag.",
      remedy: protectBackups(running, namesRegion),
    }),
  ];
}
