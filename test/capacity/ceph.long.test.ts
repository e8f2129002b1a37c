// `ivol capacity --live` on a real Ceph and a real API server. The tests are steps, in order. No CSI driver runs: the
// suite makes each claim's image and PersistentVolume as ceph-csi would.
import { delimiter, dirname } from "node:path";
import { type Ceph, startCeph } from "../testbed/ceph";
import { spawnIvol } from "../testbed/cli";
import { scratch } from "../testbed/files";
import { type Kubernetes, startKubernetes } from "../testbed/kubernetes";
import { eventually } from "../testbed/servers";
import { tool } from "../testbed/tools";
import { claim, inPool, storageClass, volume } from "./fixtures";

jest.setTimeout(10 * 60_000);

const MiB = 2 ** 20;
/** For BlueStore's and RBD's own records, which grow as data is written. */
const TOLERANCE_MIB = 2;
const QUOTA_MIB = 96;
/** An erasure-coded pool holds only an image's data. */
const CLASSES = {
  triple: { pool: "triple" },
  coded: { pool: "triple", dataPool: "coded" },
  capped: { pool: "capped" },
  double: { pool: "double" },
};
type Pool = keyof typeof CLASSES;

let ceph: Ceph;
let cluster: Kubernetes;
const written = { triple: 0, coded: 0, capped: 0, double: 0 };

async function capacity() {
  const PATH = [ceph.bin, dirname(tool("kubectl"))].join(delimiter);
  const env = { PATH, HOME: scratch(), KUBECONFIG: cluster.kubeconfig };
  const ended = await spawnIvol(["capacity", "--live", "--format=json"], { env });
  expect(ended.stderr).toBe("");
  const inMiB = (field: string) =>
    Object.fromEntries(
      ended.json.pools.filter(({ name }) => name in CLASSES).map((pool) => [pool.name, pool[field] / MiB]),
    );
  const [total, stored, available] = ["totalBytes", "storedBytes", "availableBytes"].map(inMiB);
  return { code: ended.code, notes: ended.json.notes, total, stored, available };
}

function expectNear(actual: Record<string, number>, expected: Record<string, number>) {
  const isNear = (pool: string) => Math.abs(actual[pool] - expected[pool]) <= TOLERANCE_MIB;
  const snapped = Object.keys(expected).map((pool) => [pool, isNear(pool) ? expected[pool] : actual[pool]]);
  expect(Object.fromEntries(snapped)).toEqual(expected);
}

const create = (...objects) => cluster.apply(objects.map((object) => ({ ...object, status: undefined })));
const ask = (name: string, pool: Pool, mib: number) => create(claim(name, `${mib}Mi`, { storageClassName: pool }));

async function provision(name: string, pool: Pool, mib: number) {
  const attributes = CLASSES[pool];
  const data = "dataPool" in attributes ? ["--data-pool", attributes.dataPool] : [];
  await ceph.run("rbd", "create", `${attributes.pool}/${name}`, `--size=${mib}M`, ...data);
  await create(volume(name, `${mib}Mi`, { storageClassName: pool, ...inPool(attributes.pool, attributes) }));
  const path = `/api/v1/namespaces/default/persistentvolumeclaims/${name}`;
  await eventually(`${name} to be bound`, async () => (await cluster.get(path)).status.phase === "Bound");
}

const cephDf = async () =>
  Object.fromEntries((await ceph.ceph("df")).json.pools.map((pool) => [pool.name, pool.stats]));
const osds = async () => (await ceph.ceph("osd", "df")).json.nodes;
const sum = (values: number[]) => values.reduce((total, value) => total + value);

/** An OSD reports its pools' data and its own free space apart, and the monitor hears of both after the manager. */
async function hasReported(pool: Pool) {
  const [{ json: df }, nodes] = [await ceph.ceph("df"), await osds()];
  return (
    df.pools.find(({ name }) => name === pool).stats.stored >= written[pool] * MiB &&
    sum(nodes.map((osd) => osd.kb_used_data)) >= sum(df.pools.map(({ stats }) => stats.kb_used)) &&
    sum(nodes.map((osd) => osd.kb_avail)) * 1024 === df.stats.total_avail_bytes
  );
}

/** Fills an image, and waits until every OSD has reported it. */
async function fill(name: string, pool: Pool, mib: number) {
  const image = `${CLASSES[pool].pool}/${name}`;
  await ceph.run("rbd", "bench", image, "--io-type=write", "--io-size=1M", `--io-total=${mib}M`);
  written[pool] += mib;
  await eventually("Ceph's figures", () => hasReported(pool));
}

beforeAll(async () => {
  ceph = await startCeph({ osds: 3, osdBytes: 1024 * MiB });
  for (const command of [
    "pool create triple 8",
    "pool create capped 8",
    `pool set-quota capped max_bytes ${QUOTA_MIB}M`,
    // With one placement group, two OSDs get all its data.
    "pool create double 1 --size 2",
    "erasure-code-profile set two-and-one k=2 m=1 crush-failure-domain=osd",
    "pool create coded 8 erasure two-and-one",
    "pool set coded allow_ec_overwrites true",
  ]) {
    await ceph.ceph("osd", ...command.split(" "));
  }
  cluster = await startKubernetes({ controllers: true });
  await create(...Object.entries(CLASSES).map(([name, parameters]) => storageClass(name, parameters)));
  await ceph.untilClean();
});

afterAll(() => Promise.all([ceph?.stop(), cluster?.stop()]));

test("an empty pool can promise what its redundancy leaves of the disks, or its quota", async () => {
  const { code, notes, available } = await capacity();
  const { total_bytes, total_avail_bytes } = (await ceph.ceph("df")).json.stats;
  const belowFullRatio = (total_avail_bytes - 0.05 * total_bytes) / MiB;
  expect({ code, notes }).toEqual({ code: 0, notes: [] });
  expectNear(available, {
    triple: belowFullRatio / 3,
    double: belowFullRatio / 2,
    coded: belowFullRatio / 1.5,
    capped: QUOTA_MIB,
  });
});

describe.each([
  ["triple", 96, { triple: 96, double: 144, coded: 192, capped: 0 }],
  ["coded", 128, { triple: 64, double: 96, coded: 128, capped: 0 }],
  ["capped", 64, { triple: 64, double: 96, coded: 128, capped: 64 }],
] as const)("a claim in the pool %s", (pool, mib, costs) => {
  let claimed: Awaited<ReturnType<typeof capacity>>;

  test("lowers what is available by its size, and in other pools by its raw size, pending or bound", async () => {
    const { available } = await capacity();
    const expected = Object.fromEntries(Object.entries(costs).map(([name, cost]) => [name, available[name] - cost]));
    await ask(pool, pool, mib);
    expectNear((await capacity()).available, expected);
    await provision(pool, pool, mib);
    claimed = await capacity();
    expectNear(claimed.available, expected);
  });

  test("leaves what is available where it was when it is written to, in every pool", async () => {
    await fill(pool, pool, mib);
    const { code, stored, available } = await capacity();
    expect(code).toBe(0);
    expectNear(stored, written);
    expectNear(available, claimed.available);
  });
});

test("data that lies unevenly costs what the fullest OSD got above the mean", async () => {
  await ask("double", "double", 64);
  await provision("double", "double", 64);
  const { available } = await capacity();
  await fill("double", "double", 64);
  const used = (await osds()).map((osd) => osd.kb_used_data / 1024);
  const excess = Math.max(...used) - sum(used) / used.length;
  expect(excess).toBeGreaterThan(TOLERANCE_MIB);
  expectNear((await capacity()).available, { triple: available.triple - excess, coded: available.coded - 2 * excess });
});

test("an OSD that is down swells Ceph's figures, and not ours", async () => {
  const [healthy, df] = [await capacity(), await cephDf()];
  await ceph.ceph("osd", "set", "noup");
  await ceph.ceph("osd", "down", 2);
  try {
    const hasSwollen = (now) => ["triple", "coded"].every((pool) => now[pool].max_avail > 1.49 * df[pool].max_avail);
    await eventually("Ceph's figures to swell", async () => hasSwollen(await cephDf()));
    const { stored, available, notes } = await capacity();
    expectNear(available, healthy.available);
    expectNear(stored, written);
    expect(notes).toEqual([expect.stringMatching(/^Copies are missing in .*coded.*triple/)]);
  } finally {
    await ceph.ceph("osd", "unset", "noup");
    await ceph.untilClean();
  }
});

test("all that is available can be claimed and written, and then one more claim is too much", async () => {
  const mib = Math.floor((await capacity()).available.triple) - TOLERANCE_MIB;
  await ask("rest", "triple", mib);
  await provision("rest", "triple", mib);
  await fill("rest", "triple", mib);
  const { code, available } = await capacity();
  expect(code).toBe(0);
  expectNear(available, { triple: TOLERANCE_MIB });
  expect(Math.max(...(await osds()).map((osd) => osd.utilization))).toBeCloseTo(95, 0);

  await ask("more", "triple", 8);
  expect((await capacity()).code).toBe(1);
});
