/** A group `db` with the slots a, b and c in the paging server, and a stand-in for the Terraform that applies its manifest. */
import { readFileSync } from "node:fs";
import { parse, stringify } from "yaml";
import { ownershipTags } from "../../../src/aws/tags";
import { scratchFile } from "../../testbed/files";
import type { StoredRegion, StoredSnapshot } from "../../testbed/paging";

export const DEVICES = ["/dev/xvdd", "/dev/xvde"];
export const hour = (count: number) => new Date(Date.UTC(2026, 2, 1) + count * 3_600_000);

export function manifestFile(cluster = "prod", more = {}, names = "abc") {
  const slots = [...names].map((name) => ({ name, subnet: `subnet-${name}` }));
  const spec = { slots, volumes: DEVICES.map((device) => ({ device, size: 100, persistent: true })), ...more };
  const metadata = { name: "db", labels: { "ivol.dev/cluster": cluster } };
  return scratchFile("db.yaml", stringify({ apiVersion: "ivol.dev/v1alpha1", kind: "InstanceGroup", metadata, spec }));
}

export const slotsIn = (file: string) => parse(readFileSync(file, "utf8")).spec.slots;

export function world(region: StoredRegion, file = manifestFile()) {
  const owner = ownershipTags(parse(readFileSync(file, "utf8")).metadata.labels["ivol.dev/cluster"], "db");
  const isOf = (slot: string) => (each: { tags: Record<string, string> }) =>
    each.tags["ivol:slot"] === slot && each.tags["ivol:cluster"] === owner["ivol:cluster"];
  const groupOf = (slot: string) => region.groups.find(isOf(slot))!;
  const instanceOf = (slot: string) =>
    region.instances.findLast((each) => isOf(slot)(each) && each.state !== "terminated")!;
  const volumesOf = (slot: string, generation = groupOf(slot)?.tags["ivol:generation"]) =>
    region.volumes.filter((each) => isOf(slot)(each) && each.tags["ivol:generation"] === generation);

  function boot(slot: string, tags = {}) {
    const group = groupOf(slot);
    const own = { ...owner, "ivol:slot": slot, "ivol:status": "ready", ...tags };
    const instance = region.instance(group, { "/dev/xvda": {} }, { tags: own });
    for (const volume of volumesOf(slot))
      volume.attachment = { instanceId: instance.id, device: volume.tags["ivol:device"]!, deleted: false };
    return instance;
  }

  /** Creates what the manifest declares, and replaces the instance of each slot whose generation has changed. */
  function apply() {
    for (const { name, subnet, generation = 1, restorePoint, paused, previous = [], volumes = [] } of slotsIn(file)) {
      const tags = { ...owner, "ivol:slot": name, "ivol:persistent": "xvdd xvde", "ivol:generation": `${generation}` };
      const zone = region.subnets.find(({ id }) => id === subnet)?.zone;
      if (volumesOf(name, `${generation}`).length === 0) {
        for (const device of DEVICES) {
          const snapshot = volumes.find((each) => each.device === device)?.snapshotId;
          region.volume(
            { ...tags, "ivol:device": device, ...(restorePoint && { "ivol:restore-point": restorePoint }) },
            { snapshot, ...(zone && { zone }) },
          );
        }
      }
      const old = groupOf(name);
      if (instanceOf(name) && (paused || old?.tags["ivol:generation"] !== `${generation}`))
        region.terminate(instanceOf(name));
      region.groups = region.groups.filter((each) => each !== old);
      const kept = previous.length > 0 && { "ivol:previous": previous.map((each) => each.generation).join(" ") };
      const more = { desired: paused ? 0 : 1, template: old?.template, created: old?.created ?? hour(-24) };
      region.group(`db_${name}.${owner["ivol:cluster"]}`, { ...tags, ...kept, "ivol:disposable": "root" }, more);
      if (!paused && !instanceOf(name)) boot(name);
    }
  }

  /** A scheduled backup of these slots, at this hour of 1 March. */
  function backUp(at: number, slots = "abc", more: Partial<StoredSnapshot> = {}) {
    return [...slots].flatMap((slot) =>
      volumesOf(slot).map(({ id, tags }) => {
        const added = {
          ...{ "ivol:backup": hour(at).toISOString(), "ivol:backup-of": `${owner["ivol:cluster"]}/db` },
          ...{
            "ivol:instance": `i-${slot}`,
            "ivol:backup-region": region.name,
            "aws:dlm:lifecycle-policy-id": "policy-1",
          },
        };
        return region.snapshot(id, { ...tags, ...added }, { started: hour(at), description: "By the policy", ...more });
      }),
    );
  }

  /** Deletes volumes as Terraform does, each after a final snapshot. */
  function destroy(volumes: ReturnType<typeof volumesOf>, at: number, secondsApart = 0) {
    region.remove(...volumes);
    return volumes.map(({ id, tags }, index) =>
      region.snapshot(id, { ...tags }, { started: new Date(+hour(at) + index * secondsApart * 1000), description: "" }),
    );
  }

  const removeGroup = (slot: string) => {
    if (instanceOf(slot)) region.terminate(instanceOf(slot));
    region.groups = region.groups.filter((each) => each !== groupOf(slot));
  };
  return { file, region, groupOf, instanceOf, volumesOf, boot, apply, backUp, destroy, removeGroup };
}
