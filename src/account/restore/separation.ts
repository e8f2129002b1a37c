/** A clone, or a standby in another region, must share nothing with the group whose backups it takes. */
import { TAG } from "../../aws/tags";
import type { InstanceGroupSpec } from "../../spec/group";
import { UserError } from "../../text/user-error";
import type { SlotBackup } from "../slots/backups";
import type { DeployedSlot } from "../slots/slot";

const plain = (name: string | undefined): string | undefined => name?.toLowerCase().replace(/\.$/, "");

const UNCHECKED =
  "A program is not read, so check it before you apply. It must not use the DNS name or a target group of the group " +
  "that these backups come from. A standby must not name an ARN in the region that they were copied from.";

/**
 * Refuses what a manifest shares. A program has no `spec`, so it gets a note instead. `originals` are the deployed
 * slots of a clone's source, and `undefined` where a group restores its own backups.
 */
export function checkSharing(
  spec: InstanceGroupSpec | undefined,
  region: string,
  backups: readonly SlotBackup[],
  originals: readonly DeployedSlot[] | undefined,
): string[] {
  const snapshots = backups.flatMap((backup) => backup.snapshots);
  const otherRegions = backups.flatMap(({ copiedFrom }) => copiedFrom ?? []);
  if (originals === undefined && otherRegions.length === 0) return [];
  if (spec === undefined) return [UNCHECKED];

  const name = plain(spec.stableAddress?.dns?.name);
  const tagged = [...snapshots, ...(originals ?? []).flatMap(({ volumes }) => volumes)];
  if (name !== undefined && tagged.some(({ tags }) => plain(tags[TAG.dnsName]) === name))
    throw new UserError(`${name} is the DNS name of the group that these backups come from. Give this group its own.`);

  const theirs = (originals ?? []).flatMap(({ autoScalingGroup }) => autoScalingGroup?.targetGroupArns ?? []);
  const shared = spec.externalLoadBalancers?.find(({ targetGroupArn = "" }) => theirs.includes(targetGroupArn));
  if (shared)
    throw new UserError(
      `${shared.targetGroupArn} serves the group that these backups come from. Remove it from this group.`,
    );

  // The standby's own backups may be copied back to the first region.
  const text = JSON.stringify({ ...spec, backup: { ...spec.backup, copy: undefined } });
  for (const [arn, its = ""] of text.matchAll(/arn:[\w-]+:[\w-]+:([\w-]+):[^"\s\\]*/g)) {
    if (otherRegions.includes(its))
      throw new UserError(
        `The group names ${arn}, which is in ${its}, where these backups were copied from. Replace it with one in ${region}.`,
      );
  }
  return [];
}
