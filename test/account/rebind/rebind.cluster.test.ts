import { delimiter, dirname } from "node:path";
import { runbook } from "../../docs/runbooks";
import { persistentVolumes, startCluster } from "../../guest/cluster";
import { spawnIvol } from "../../testbed/cli";
import { scratch } from "../../testbed/files";
import type { Kubernetes } from "../../testbed/kubernetes";
import { usePagingServer } from "../../testbed/paging";
import { registered } from "../../testbed/registered";
import { inRelease } from "../../testbed/release";
import { eventually } from "../../testbed/servers";
import { tool } from "../../testbed/tools";
import { PROD } from "../clusters";

const CLAIMS = "/api/v1/namespaces/default/persistentvolumeclaims";
const aws = usePagingServer();
const home = scratch();
let cluster: Kubernetes;

beforeAll(async () => void (cluster = await startCluster()), 240_000);
afterAll(() => cluster?.stop());

function rebind(...flags: string[]) {
  const PATH = [dirname(tool("kubectl")), process.env.PATH].join(delimiter);
  const command = runbook("Restore a slot").at(-1)!.slice(0, -1);
  const env = { ...aws.env, PATH, HOME: home, KUBECONFIG: cluster.kubeconfig };
  return spawnIvol([...command, "--format", "json", ...flags], { env });
}

const offer = async (volumeId: string) =>
  (await cluster.must("POST", "/api/v1/persistentvolumes", await registered({ root: inRelease(""), volumeId })))
    .metadata.name;

async function claim(name: string, volumeName: string) {
  const spec = { storageClassName: "ivol", volumeMode: "Block", accessModes: ["ReadWriteOnce"], volumeName };
  const metadata = { name, labels: { app: "db" } };
  await cluster.must("POST", CLAIMS, { metadata, spec: { ...spec, resources: { requests: { storage: "1Mi" } } } });
  await eventually("the binding", async () => (await cluster.get(`${CLAIMS}/${name}`)).status.phase === "Bound");
}

/** Each PersistentVolume's EBS volume, with its claim. */
const claimsByVolume = async () =>
  Object.fromEntries(
    (await persistentVolumes(cluster))
      .filter(({ status }) => status.phase !== "Released")
      .map(({ metadata, spec }) => [metadata.labels["ivol.dev/volume-id"], spec.claimRef?.name ?? null]),
  );

test("each claim gets its own device's new volume, none before all can, and a stopped run is finished by the next", async () => {
  for (const [letter, slot] of ["da", "ea", "fa", "cb"]) {
    const tags = { ...PROD, "ivol:slot": slot!, "ivol:device": `/dev/xvd${letter}` };
    aws.region().snapshot(`vol-1${letter}`, tags);
    aws.region().volume(tags, { id: `vol-2${letter}` });
  }
  await claim("data", await offer("vol-1d"));
  await claim("log", await offer("vol-1e"));
  await claim("other", await offer("vol-1c"));
  await Promise.all(["vol-2f", "vol-2e"].map(offer));
  const old = { "vol-1c": "other", "vol-1d": "data", "vol-1e": "log" };

  const plan = await rebind();
  expect([plan.code, plan.json.claims.map(({ claim, volumeId }) => `${claim} ${volumeId}`)]).toEqual([
    1,
    ["default/data vol-2d", "default/log vol-2e"],
  ]);
  expect(await claimsByVolume()).toEqual({ ...old, "vol-2e": null, "vol-2f": null });

  const stopped = await rebind("--yes", "--timeout", "0s");
  expect(stopped).toMatchObject({ code: 2, stderr: expect.stringContaining("to register vol-2d") });
  expect(await claimsByVolume()).toEqual({ ...old, "vol-2e": "log", "vol-2f": null });

  await offer("vol-2d");
  const done = await rebind("--yes");
  expect([done.code, done.stderr, done.json.claims.map(({ outcome }) => outcome)]).toEqual([0, "", ["bound", "bound"]]);
  expect(await claimsByVolume()).toEqual({ "vol-1c": "other", "vol-2d": "data", "vol-2e": "log", "vol-2f": null });
  expect(await persistentVolumes(cluster)).toHaveLength(4);
  expect(await cluster.get(`${CLAIMS}/data`)).toMatchObject({
    metadata: { labels: { app: "db" } },
    status: { phase: "Bound" },
  });
  expect(await rebind("--all-regions")).toMatchObject({ code: 0 });

  const allowed = (await spawnIvol(["schema", "iam", "rebind"])).json.Statement.flatMap(({ Action }) => Action);
  expect(new Set(allowed.map((name) => name.split(":")[1]))).toEqual(new Set(aws.calls.map(({ action }) => action)));
});
