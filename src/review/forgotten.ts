import { type Disk, disksOf, UNSEEN } from "./disk";
import { type Finding, finding } from "./finding";
import type { Group } from "./group";
import type { Catalog } from "./plan/catalog";
import type { Resource } from "./plan/plan";
import { diskOfVolume, hasAnotherOwner } from "./volumes";

/** Volumes that stay in the account when Terraform drops them, or their instance or group, from its state. */
export function forgotten(groups: readonly Group[], catalog: Catalog): Finding[] {
  // To forget a resource at one address and import it at another is a move.
  const isLeft = ({ action, type, before }: Resource): boolean =>
    action === "forget" && catalog.all(type, "id", before.at("id").text).every((each) => each.action === "forget");
  const report = (resource: Resource, subject: string, count: number | null, disks: readonly Disk[]): Finding[] => {
    const explanation = `Terraform forgets the ${subject}. Nothing is deleted, but what is left keeps costing, and no plan will show it again.`;
    return disks.map((disk) => finding(resource, disk, { kind: "orphan", count, explanation }));
  };
  const isOwn = ({ id }: Disk): boolean => id.text === undefined || !hasAnotherOwner(id.text, {}, catalog);
  return [
    ...catalog
      .ofType("aws_ebs_volume")
      .filter(isLeft)
      .flatMap((volume) => report(volume, "volume", 1, [diskOfVolume(volume, volume.before, catalog)])),
    ...catalog
      .ofType("aws_instance")
      .filter(isLeft)
      .flatMap((instance) => report(instance, "instance", 1, disksOf(instance, instance.before)?.filter(isOwn) ?? [])),
    ...groups
      .filter(({ resource, capacity }) => isLeft(resource) && capacity !== 0)
      .flatMap(({ resource, capacity, launches }) =>
        report(resource, "group", capacity, launches[0]?.before.disks ?? [UNSEEN]),
      ),
  ];
}
