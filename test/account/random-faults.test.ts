// A cluster is protected, audited, torn down and cleaned up under seeded faults. Each claim is held to the server's truth.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "../testbed/files";
import { type StoredRegion, usePagingServer } from "../testbed/paging";
import { PROD } from "./clusters";
import { RandomFaults } from "./random-faults";

jest.mock("node:timers/promises", () => jest.requireActual("./clock"));

const SEEDS = Array.from({ length: Number(process.env.IVOL_FAULT_SEEDS ?? 40) }, (_, at) => at + 1);

const aws = usePagingServer();
let region: StoredRegion;
let faults: RandomFaults;
/** All that any seed has met, so that the test can't pass by meeting nothing. */
const met = new Set<string>();

async function run(command: string, ...args: string[]) {
  const ended = await faults.run(command, "--cluster", "prod", ...args);
  if (ended) met.add(`${command} exits ${ended.code}`);
  return ended;
}

async function protect() {
  const group = region.groups[0]!;
  const instance = region.instance(group, { "/dev/xvda": {}, "/dev/xvdd": {} });
  if (faults.strikes("late instance", 0.15)) instance.unlisted = true;
  if (faults.strikes("late volume", 0.25)) instance.volumes[1]!.lag = "unlisted";
  if ((await run("protect", "--yes"))?.code === 0) {
    const data = region.volumes.filter(({ attachment }) => attachment?.device === "/dev/xvdd");
    expect(data.filter(({ attachment, tags }) => attachment!.deleted || tags["ivol:retain"] !== "true")).toEqual([]);
  }
  instance.unlisted = false;
}

async function save(file: string) {
  if (!(await run("audit", "--save", file)) || !existsSync(file)) return;
  const saved = JSON.parse(readFileSync(file, "utf8")).volumes.map(({ id }) => id);
  expect(saved.sort()).toEqual(region.volumes.map(({ id }) => id).sort());
}

async function cleanUp() {
  const earlier = region.snapshots.length;
  const ended = await run("cleanup", "--yes");
  expect(faults.deletedWithLoss).toEqual([]);
  if (ended === undefined) return;
  const unnamed = region.snapshots
    .slice(earlier)
    .filter(({ id, description }) => !ended.stdout.includes(id) && !ended.stdout.includes(description!));
  expect(unnamed).toEqual([]);
  const calledGone = ended.json.volumes.filter(({ outcome }) => /deleted|gone/.test(outcome)).map(({ id }) => id);
  expect(region.volumes.filter(({ id }) => calledGone.includes(id))).toEqual([]);
  if (ended.code === 0)
    expect(region.volumes.filter(({ id, tags }) => tags["ivol:cluster"] && !faults.used.has(id))).toEqual([]);
}

async function auditSince(file: string) {
  const ended = await run("audit", "--since", file);
  if (ended === undefined || ended.code === 2) return;
  const lost = JSON.parse(readFileSync(file, "utf8"))
    .volumes.filter(({ fate }) => fate !== "deleted-with-instance")
    .map(({ id }) => id)
    .filter((id) => !faults.deleted.has(id) && !region.volumes.some((volume) => volume.id === id));
  expect(ended.json.missing.map(({ id }) => id)).toEqual(expect.arrayContaining(lost));
  const retained = region.volumes.filter(({ id, tags }) => tags["ivol:cluster"] && !faults.used.has(id));
  if (ended.code === 0) expect([...lost, ...retained]).toEqual([]);
}

test.each(SEEDS)("seed %i: no volume is deleted on a stale snapshot, and no exit 0 is false", async (seed) => {
  // The SDK draws the delay before each retry from this.
  jest.spyOn(Math, "random").mockReturnValue(0);
  process.env.AWS_MAX_ATTEMPTS = "3";
  [region, faults] = [aws.region(), new RandomFaults(aws, seed)];
  region.configurations.db = { disks: { "/dev/xvda": {}, "/dev/xvdd": { deleted: false } } };
  region.group("db.prod", PROD, { configuration: "db" });
  region.volume({ ...PROD });
  const file = join(scratch(), "before.json");

  await protect();
  await protect();
  await save(file);
  for (const volume of region.volumes) delete volume.lag;
  if (!existsSync(file)) await save(file);
  await cleanUp();
  expect(faults.deleted).toEqual(new Set());

  region.tearDown();
  for (let round = 0; round < 3 && region.volumes.length > 0; round++) {
    faults.settle();
    for (const [at, volume] of region.volumes.entries()) {
      if (faults.strikes("write between runs", 0.5, `${at}`)) faults.write(volume);
      if (faults.strikes("volume lost", 0.15, `${at}`)) region.remove(volume);
    }
    await cleanUp();
  }
  if (existsSync(file)) await auditSince(file);
  for (const kind of faults.struck) met.add(kind);
  if (faults.deleted.size > 0) met.add("deletion");
});

test("the seeds met every fault, every exit code, and a deletion", () => {
  const exits = ["protect", "audit", "cleanup"].flatMap((name) => [0, 1, 2].map((code) => `${name} exits ${code}`));
  expect(met).toEqual(
    new Set([
      ...exits,
      ...["lost reply", "late reply", "empty reply", "proxy's page", "throttling", "interrupt", "attach"],
      ...["late instance", "late volume", "late snapshot", "failed snapshot", "volume left out", "volume lost"],
      ...["write between runs", "deletion"],
    ]),
  );
});
