// The claims on a slot's volumes, in a real cluster: through each state of the slot, and through a rebind under seeded faults.
import { chmodSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { persistentVolumes, startCluster } from "../../guest/cluster";
import { spawnIvol } from "../../testbed/cli";
import { scratch } from "../../testbed/files";
import type { Kubernetes } from "../../testbed/kubernetes";
import { type StoredVolume, usePagingServer } from "../../testbed/paging";
import { registered } from "../../testbed/registered";
import { inRelease } from "../../testbed/release";
import { eventually } from "../../testbed/servers";
import { tool } from "../../testbed/tools";
import { RandomFaults } from "../random-faults";
import { STATES } from "./states";
import { world } from "./world";
import { CLAIM, CLAIMS } from "../claims";

const VOLUMES = "/api/v1/persistentvolumes";

const aws = usePagingServer();
const home = scratch();
let cluster: Kubernetes;
let db: ReturnType<typeof world>;

beforeAll(async () => void (cluster = await startCluster()), 240_000);
afterAll(() => cluster?.stop());

beforeEach(async () => {
  db = world(aws.region());
  db.apply();
  db.backUp(6);
  await cluster.addNode("b", { spec: { providerID: `aws:///us-east-1a/${db.instanceOf("b").id}` } });
  for (const volume of db.volumesOf("a")) {
    const metadata = { name: claimOf(volume), labels: { app: "db" } };
    await cluster.must("POST", CLAIMS, { metadata, spec: { ...CLAIM, volumeName: await offer(volume) } });
  }
  await eventually("the bindings", async () => (await bindings()).length === 2);
});

afterEach(async () => {
  for (const path of [CLAIMS, VOLUMES, "/api/v1/nodes"]) {
    await eventually(`${path} to be empty`, async () => (await cluster.must("DELETE", path)).items.length === 0);
  }
});

const claimOf = ({ tags }: StoredVolume) => tags["ivol:device"]!.slice("/dev/".length);
const binding = (volume: StoredVolume) => `${claimOf(volume)} of db on ${volume.id}`;

const offer = async ({ id }: StoredVolume) =>
  (await cluster.must("POST", VOLUMES, await registered({ root: inRelease(""), volumeId: id }))).metadata.name;

/** The claims that a pod could use now. */
async function bindings(): Promise<string[]> {
  const [{ items }, volumes] = [await cluster.get(CLAIMS), await persistentVolumes(cluster)];
  const idOf = (name) => volumes.find(({ metadata }) => metadata.name === name)?.metadata.labels["ivol.dev/volume-id"];
  return items
    .filter(({ metadata, status }) => status.phase === "Bound" && !metadata.deletionTimestamp)
    .map(({ metadata, spec }) => `${metadata.name} of ${metadata.labels.app} on ${idOf(spec.volumeName)}`);
}

function run(args: string[], first: string[] = []) {
  const PATH = [...first, dirname(tool("kubectl")), process.env.PATH].join(delimiter);
  const env = { ...aws.env, AWS_MAX_ATTEMPTS: "3", PATH, HOME: home, KUBECONFIG: cluster.kubeconfig };
  return spawnIvol([...args, "--cluster", "prod", "--format", "json"], { env });
}

test.each(STATES)("prune removes a stale volume, and keeps the claims of a slot that %s", async (_, __, arrange) => {
  const before = db.volumesOf("a").map(binding);
  await offer({ id: "vol-dead" } as StoredVolume);
  arrange(db);
  const { json } = await run(["prune", "--yes"]);
  expect(json.persistentVolumes.filter(({ outcome }) => outcome === "removed")).toMatchObject([
    { volumeId: "vol-dead" },
  ]);
  expect(await bindings()).toEqual(before);
});

describe("rebind", () => {
  const met = new Set<string>();
  const REBIND = ["rebind", "--group", "db", "--slot", "a", "--yes", "--timeout", "1m"];
  const KUBECTL_FAULTS = {
    "kubectl refused": "exit 1",
    "kubectl's reply lost": '"$real" "$@" >/dev/null; exit 1',
    "killed after kubectl": '"$real" "$@"; kill -9 "$PPID"; exit',
  };

  /** A folder with a kubectl that fails at the nth call of one verb. */
  function faultyKubectl(faults: RandomFaults, kind: string) {
    const pick = <Item>(what: string, items: Item[]) => items[Math.floor(faults.draw(what + kind) * items.length)]!;
    const [verb, nth] = [pick("verb", ["get", "patch", "delete", "delete", "create"]), pick("call", [1, 2])];
    const fault = KUBECTL_FAULTS[kind];
    const folder = scratch();
    const script = `#!/bin/sh
      real='${tool("kubectl")}'
      case " $* " in *" ${verb} "*)
        echo >>"$0.calls"
        if [ "$(wc -l <"$0.calls")" = ${nth} ]; then ${fault}; fi
      esac
      exec "$real" "$@"`;
    writeFileSync(join(folder, "kubectl"), script);
    chmodSync(join(folder, "kubectl"), 0o755);
    return folder;
  }

  test.each([1, 2, 3, 4, 5])("seed %i: no claim is lost or gets another disk, and no exit 0 is false", async (seed) => {
    const old = db.volumesOf("a").map(binding);
    expect(await run(["restore", db.file, "--group", "db", "--slot", "a", "--yes"])).toMatchObject({ code: 0 });
    db.apply();
    const wanted = db.volumesOf("a").map(binding);
    await Promise.all(db.volumesOf("a").map(offer));
    const faults = new RandomFaults(aws, seed, { attach: 0, interrupt: 0 });

    for (const kind of Object.keys(KUBECTL_FAULTS).reverse()) {
      const groups = db.region.groups;
      if (faults.strikes("apply half done", 0.2, kind)) db.removeGroup("a");
      const { code } = await run(REBIND, [faultyKubectl(faults, kind)]);
      db.region.groups = groups;
      if (!db.instanceOf("a")) db.boot("a");

      const now = await bindings();
      expect([...old, ...wanted]).toEqual(expect.arrayContaining(now));
      if (code === 0) expect(now).toEqual(wanted);
      else if (now.length < 2) met.add("stopped without a claim").add(kind);
    }
    for (const kind of faults.struck) met.add(kind);

    let code;
    for (let tries = 0; tries < 5 && code !== 0; tries++) ({ code } = await run(REBIND));
    expect([code, await bindings()]).toEqual([0, wanted]);
  });

  test("the seeds met every fault", () => {
    const kinds = [...Object.keys(KUBECTL_FAULTS), "stopped without a claim", "apply half done", "throttling"];
    expect([...met]).toEqual(expect.arrayContaining(kinds));
  });
});
