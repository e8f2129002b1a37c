/**
 * The commands about one group, as built, through the real SDK against the paging server on loopback.
 *
 * - Bytes: all that the server sends for a group of three slots with a day of backups, beside 100,000 snapshots and
 *   10,000 instances of other groups, against the same group alone. `roll` is measured on its plan, which is one of the
 *   looks that a whole roll repeats.
 * - Growth: the median wall time of three alternating runs of `status` for 2,000 groups of three slots, each slot with a
 *   template of its own, against that for 200. The time for one group is taken off both. The server's work is included.
 */
import { ownershipTags } from "../src/aws/tags";
import { world } from "../test/account/slots/world";
import { spawnIvol } from "../test/testbed/cli";
import { PagingServer, type StoredRegion } from "../test/testbed/paging";
import { median, type Ratio } from "./measure";

const GROUP = ["--cluster", "prod", "--group", "db"];

function addGroups(region: StoredRegion, groups: number, slots: string[]) {
  for (let count = 0; count < groups; count++) {
    for (const slot of slots) {
      const [name, tags] = [`web-${count}_${slot}`, { ...ownershipTags("prod", `web-${count}`), "ivol:slot": slot }];
      region.templates[name] = [{ disks: {} }];
      const group = region.group(
        name,
        { ...tags, "ivol:persistent": "xvdd" },
        { template: { id: name, version: "1" } },
      );
      const disk = { deleted: false, tags: { ...tags, "ivol:device": "/dev/xvdd" } };
      const [, volume] = region.instance(group, { "/dev/xvda": {}, "/dev/xvdd": disk }, { tags }).volumes;
      region.snapshot(volume.id, { ...disk.tags, "ivol:backup": volume.id });
    }
  }
}

async function bytesOf(server: PagingServer, isCrowded: boolean) {
  server.reset();
  const db = world(server.region());
  db.apply();
  for (const hour of [0, 6, 12, 18]) db.backUp(hour);
  if (isCrowded) {
    addGroups(db.region, 10_000, ["a"]);
    while (db.region.snapshots.length < 100_024) db.region.snapshot("vol-1", ownershipTags("prod", "web-0"));
  }
  const bytes: Record<string, number> = {};
  for (const args of [["status"], ["restore", db.file], ["roll"], ["backup", "--yes"]]) {
    server.bytesSent = 0;
    const { code, stderr } = await spawnIvol([...args, ...GROUP], { env: server.env });
    if (code === 2) throw new Error(stderr);
    bytes[args[0]] = server.bytesSent;
  }
  return bytes;
}

async function growth(server: PagingServer): Promise<Ratio> {
  server.reset();
  const sizes = [1, 200, 2000].map((groups, at) => ({ groups, region: `eu-west-${at + 1}`, ms: [] as number[] }));
  for (const { groups, region } of sizes) addGroups(server.region(region), groups, ["a", "b", "c"]);
  for (let round = 0; round < 3; round++) {
    for (const { groups, region, ms } of sizes) {
      server.calls = [];
      const start = performance.now();
      const ended = await spawnIvol(["status", "--cluster", "prod", "--region", region, "--format", "json"], {
        env: server.env,
      });
      ms.push(performance.now() - start);
      if (ended.code !== 0 || ended.json.instances.length !== 3 * groups)
        throw new Error(`Wrong status: ${ended.stderr}`);
    }
  }
  const [one, few, many] = sizes.map(({ ms }) => median(ms));
  return {
    name: "status of 2,000 groups of slots vs 200",
    unit: "ms",
    measured: many - one,
    baseline: few - one,
    limit: 12,
  };
}

export async function measure(): Promise<Ratio[]> {
  const server = await new PagingServer().start();
  try {
    const [alone, crowded] = [await bytesOf(server, false), await bytesOf(server, true)];
    const bytes = Object.keys(alone).map((command): Ratio => ({
      name: `${command} of a group in a full account vs alone`,
      ...{ unit: "kB", measured: crowded[command] / 1000, baseline: alone[command] / 1000, limit: 2 },
    }));
    return [...bytes, await growth(server)];
  } finally {
    server.stop();
  }
}
