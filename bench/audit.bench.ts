/**
 * `ivol audit`, as built, through the real SDK against the paging server on loopback. Each instance has five tagged
 * volumes, each group 20 instances, and every tenth volume a snapshot.
 *
 * - Calls: all that the server hears for 10,000 volumes, against twice the full pages that hold the account, plus 10.
 * - Growth: the median wall time of five alternating runs for 10,000 volumes, against that for 1,000. The
 *   time for an empty account is taken off both, since starting Node and the SDK would hide any growth. The server's
 *   own work is included.
 * - Slots: the same for 2,000 groups against 200. Each has three slots, and each slot a volume and two backups.
 */
import { ownershipTags } from "../src/aws/tags";
import { spawnIvol } from "../test/testbed/cli";
import { PagingServer, type StoredRegion } from "../test/testbed/paging";
import { median, type Ratio } from "./measure";

const VOLUMES = { "eu-west-1": 0, "eu-west-2": 1000, "eu-west-3": 10_000 };
const GROUPS = { "us-west-1": 200, "us-west-2": 2000 };
const DEVICES = ["a", "b", "c", "d", "e"].map((letter) => `/dev/xvd${letter}`);

function fill(region: StoredRegion, volumes: number) {
  while (region.volumes.length < volumes) {
    const name = `group-${region.groups.length}`;
    const tags = ownershipTags("prod", name);
    const group = region.group(name, tags);
    const disks = Object.fromEntries(DEVICES.map((device, at) => [device, { tags, deleted: at < 3 }]));
    for (let count = 0; count < 20; count++) region.instance(group, disks, { tags });
  }
  region.volumes.forEach(({ id }, at) => at % 10 === 0 && region.snapshot(id));
}

function fillSlots(region: StoredRegion, groups: number) {
  for (let count = 0; count < groups; count++) {
    for (const slot of ["a", "b", "c"]) {
      const tags = { ...ownershipTags("prod", `db-${count}`), "ivol:slot": slot };
      const group = region.group(`db-${count}_${slot}.prod`, { ...tags, "ivol:persistent": "xvdd" });
      const disk = { deleted: false, tags: { ...tags, "ivol:device": "/dev/xvdd" } };
      const [volume] = region.instance(group, { "/dev/xvdd": disk }, { tags }).volumes;
      for (const backup of [1, 2])
        region.snapshot(volume.id, { ...disk.tags, "ivol:backup": `${volume.id} ${backup}` });
    }
  }
}

export async function measure(): Promise<Ratio[]> {
  const server = await new PagingServer().start();
  try {
    for (const [name, volumes] of Object.entries(VOLUMES)) fill(server.region(name), volumes);
    for (const [name, groups] of Object.entries(GROUPS)) fillSlots(server.region(name), groups);
    const sizes = Object.keys({ ...VOLUMES, ...GROUPS }).map((name) => ({ name, ms: [] as number[], calls: 0 }));
    for (let round = 0; round < 5; round++) {
      for (const size of sizes) {
        server.calls = [];
        const start = performance.now();
        const args = ["audit", "--cluster", "prod", "--region", size.name, "--format", "json"];
        const ended = await spawnIvol(args, { env: server.env });
        size.ms.push(performance.now() - start);
        size.calls = server.calls.length;
        if (ended.code !== 0 || ended.json.volumes.length !== server.region(size.name).volumes.length)
          throw new Error(`Wrong audit: ${ended.stderr}`);
      }
    }
    const [empty = 0, small = 0, large = 0, fewGroups = 0, manyGroups = 0] = sizes.map(({ ms }) => median(ms));
    const { volumes, instances, groups, snapshots } = server.region("eu-west-3");
    const pages = [volumes.length / 500, instances.length / 1000, groups.length / 100, snapshots.length / 1000];
    const allowed = 2 * pages.reduce((sum, count) => sum + Math.ceil(count), 0) + 10;
    return [
      {
        name: "audit of 10,000 volumes vs 2 × pages + 10",
        unit: "calls",
        measured: sizes[2]!.calls,
        baseline: allowed,
        limit: 1,
      },
      {
        name: "audit of 10,000 volumes vs 1,000",
        unit: "ms",
        measured: large - empty,
        baseline: small - empty,
        limit: 12,
      },
      {
        name: "audit of 2,000 groups of slots vs 200",
        unit: "ms",
        measured: manyGroups - empty,
        baseline: fewGroups - empty,
        limit: 12,
      },
    ];
  } finally {
    server.stop();
  }
}
