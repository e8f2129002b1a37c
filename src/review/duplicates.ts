/**
 * A plan from an empty or a wrong state only creates resources, so it looks harmless. Only the account can show that
 * its groups and slots exist already.
 */
import { namesDevice } from "../aws/devices";
import { generationIn, SLOT_TAGS, slotKey } from "../aws/slot-tags";
import { TAG, type Tags } from "../aws/tags";
import type { Instance, Region } from "../cloud/records";
import { groupedBy } from "../text/order";
import { counted, listed } from "../text/wording";
import { placeOf, UNSEEN, volumeDisk } from "./disks/disk";
import { type Finding, finding } from "./finding";
import { type LiveReader, refuseOtherAccount } from "./live";
import { type Catalog, mayShareRegion } from "./plan/catalog";
import type { Resource } from "./plan/plan";
import { plannedGeneration, tagOf } from "./slots/slot";

const CHECK_STATE =
  "Don't apply the plan. Check that it was created with the right backend and workspace. " +
  "If the state is lost, restore an earlier version of it, or rebuild it with `terraform import`.";

const liveOwner = ({ tags }: { tags: Tags }): string => slotKey(tags);
const plannedOwner = ({ after }: Resource): string =>
  slotKey(Object.fromEntries(SLOT_TAGS.map((key) => [key, tagOf(after, key).text])));
const valuesOf = (resources: readonly Resource[], key: string): string[] => [
  ...new Set(resources.flatMap(({ after }) => tagOf(after, key).text ?? [])),
];

/** The groups and the slots' volumes that the plans create, though the account has them and their state does not. */
export async function askDuplicates(catalog: Catalog, live: LiveReader): Promise<Finding[]> {
  const all = [
    ...catalog.ofType("aws_autoscaling_group", "aws_eks_node_group"),
    ...catalog.ofType("aws_ebs_volume").filter(({ after }) => tagOf(after, TAG.slot).text),
  ];
  const created = all.filter(({ action }) => action === "create");
  // A new resource names no account, so those beside it in its plan have to.
  const existing = all.filter(({ account }) => account !== undefined);
  const answers = [...groupedBy(created, ({ region }) => region)].map(([name, resources]) =>
    live.inRegion(name, async (region) => {
      const account = await region.account();
      const plans = new Set(resources.map(({ plan }) => plan));
      const own = existing.filter(({ plan }) => plans.has(plan));
      if (own[0] && !own.some((each) => each.account === account)) refuseOtherAccount(own[0], account);
      const volumes = resources.filter(({ type }) => type === "aws_ebs_volume");
      const groups = resources.filter(({ type }) => type !== "aws_ebs_volume");
      return [
        ...(await duplicateVolumes(volumes, region, catalog)),
        ...(await duplicateGroups(groups, region, catalog)),
      ];
    }),
  );
  return (await Promise.all(answers)).flat();
}

async function duplicateVolumes(created: readonly Resource[], region: Region, catalog: Catalog): Promise<Finding[]> {
  const tagged = await region.volumesTagged({ [TAG.group]: valuesOf(created, TAG.group) });
  const byOwner = groupedBy(tagged, liveOwner);
  return created.flatMap((volume) => {
    const disk = volumeDisk(volume.after, tagOf(volume.after, TAG.device));
    const volumeIds = (byOwner.get(plannedOwner(volume)) ?? [])
      .filter(({ id }) => !catalog.all("aws_ebs_volume", "id", id).some(accountsFor(volume)))
      .filter(({ tags }) => namesDevice(tags[TAG.device] ?? "", placeOf(disk)))
      // A restore is meant to create volumes beside those of an earlier generation.
      .filter(({ tags }) => generationIn(tags) >= plannedGeneration(volume.after))
      .map(({ id }) => id);
    if (volumeIds.length === 0) return [];
    const explanation =
      "The account already has this volume of the slot, but the plan's state does not. The plan creates a second " +
      `one, without its data. ${CHECK_STATE}`;
    return finding(volume, disk, { kind: "disruption", topic: "duplicate", count: 1, volumeIds, explanation });
  });
}

/** A group is recognised by its instances: they have its tags, or are in an Auto Scaling group of its name. */
async function duplicateGroups(created: readonly Resource[], region: Region, catalog: Catalog): Promise<Finding[]> {
  const [tagged, named] = await Promise.all([
    region.instancesTagged(TAG.group, valuesOf(created, TAG.group)),
    region.instancesOfGroups(created.flatMap(({ after }) => after.at("name").text ?? [])),
  ]);
  const [byOwner, byName] = [groupedBy(tagged, liveOwner), groupedBy(named, (each) => each.autoScalingGroup)];
  return created.flatMap((group) => {
    const isOutside = ({ state, autoScalingGroup: name }: Instance): boolean =>
      state !== "shutting-down" &&
      name !== null &&
      ![
        ...catalog.all("aws_autoscaling_group", "name", name),
        ...catalog.all("aws_eks_node_group", "scalingGroup", name),
      ]
        .filter((each) => mayShareRegion(each, group))
        .some(accountsFor(group));
    const alike = [byOwner.get(plannedOwner(group)), byName.get(group.after.at("name").text ?? "")];
    const ids = [...new Set(alike.flatMap((instances = []) => instances.filter(isOutside).map(({ id }) => id)))].sort();
    if (ids.length === 0) return [];
    const instances = ids.length > 3 ? counted(ids.length, "instance") : listed(ids, "and");
    const explanation =
      `The account already has this group, with ${instances}, but the plan's state does not. The plan creates it ` +
      `again, on new volumes. ${CHECK_STATE}`;
    return finding(group, UNSEEN, {
      kind: "disruption",
      topic: "duplicate",
      subject: "resource",
      count: null,
      explanation,
    });
  });
}

/** An existing resource is no duplicate if the new one's own state keeps it, or if any of the plans deletes it. */
function accountsFor(created: Resource): (existing: Resource) => boolean {
  return ({ plan, action }) => action === "delete" || (plan === created.plan && action !== "forget");
}
