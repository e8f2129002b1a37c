import { UNSEEN, volumeDisk } from "../disks/disk";
import { type Finding, finding } from "../finding";
import { type Resource, willExist } from "../plan/plan";
import { Value } from "../plan/value";
import type { SafeguardIndex } from "./safeguard-index";
import { isAsGood } from "./weakening";

/** A resource that loses the tag that a safeguard selects, or gains one that it excludes. */
export function deselections(holder: Resource, index: SafeguardIndex): Finding[] {
  const goesOn = willExist(holder) || (holder.type === "aws_ec2_tag" && holder.action === "delete");
  const before = goesOn && holder.action !== "create" ? index.selecting(holder, "before") : [];
  if (before.length === 0) return [];
  const after = index.selecting(holder, "after");
  // Where the holder's new tags would still do, it is the safeguard that changes, and that has a finding of its own.
  const staying = new Set([...after, ...index.selecting(holder, "before", "after")].map(({ resource }) => resource));
  const gained = after.filter(({ resource }) => !before.some((old) => old.resource === resource));
  const disk = holder.type === "aws_ebs_volume" ? volumeDisk(holder.before, Value.NONE) : UNSEEN;
  return before
    .filter((old) => !staying.has(old.resource) && !gained.some((next) => isAsGood(next, old)))
    .map(({ kind, resource }) =>
      finding(holder, disk, {
        kind: "retention-removed",
        topic: "safeguard",
        subject: disk === UNSEEN ? "resource" : "volume",
        count: disk === UNSEEN ? null : 1,
        explanation:
          `With its new tags, ${resource.address} no longer selects it, so ` +
          `${kind === "undelete" ? "the Recycle Bin will not keep its volumes" : "it is no longer backed up"}.`,
      }),
    );
}
