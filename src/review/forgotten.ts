import type { Disk } from "./disks/disk";
import { type Finding, finding } from "./finding";
import type { Catalog } from "./plan/catalog";
import type { Resource } from "./plan/plan";

/** Volumes that stay in the account when Terraform drops them, or their instance or group, from its state. */
export function forgotten(
  resource: Resource,
  noun: string,
  count: number | null,
  disks: readonly Disk[],
  catalog: Catalog,
): Finding[] {
  // To forget a resource at one address and import it at another is a move.
  if (catalog.all(resource.type, "id", resource.before.at("id").text).some(({ action }) => action !== "forget"))
    return [];
  const explanation = `Terraform forgets the ${noun}. Nothing is deleted, but what is left keeps costing, and no plan will show it again.`;
  return disks.map((disk) => finding(resource, disk, { kind: "orphan", count, explanation }));
}
