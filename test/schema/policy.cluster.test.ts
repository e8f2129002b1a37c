import { checkStorageObject } from "../../src/manifest/dialects/storage-objects";
import { MOUNT_OPTION_RULES } from "../../src/mount-options/table";
import { ivol } from "../testbed/cli";
import { type Kubernetes, startKubernetes } from "../testbed/kubernetes";
import { eventually } from "../testbed/servers";
import { generatedVolumes, persistentVolume } from "./persistent-volumes";
import { brokenRules, inTurns, rulesNamedIn } from "./verdicts";

const VOLUMES = "/api/v1/persistentvolumes";

let kubernetes: Kubernetes;

const create = (volume: object) => kubernetes.request("POST", `${VOLUMES}?dryRun=All`, volume);

beforeAll(async () => {
  kubernetes = await startKubernetes();
  const faulty = { mountOptions: ["noatiem"] };
  await kubernetes.apply(persistentVolume(faulty, "older"));
  const applied = await kubernetes.kubectl(["apply", "-f", "-"], { stdin: (await ivol(["schema", "policy"])).stdout });
  expect(applied).toMatchObject({ code: 0, stderr: "" });
  await eventually("the policy", async () => !(await create(persistentVolume(faulty))).ok);
});
afterAll(() => kubernetes?.stop());

test("the API server and ivol agree on 2,000 generated volumes, created or edited, and on a rule that each breaks", async () => {
  // All but the options is fixed when a volume is created, so each kind of volume is stored once, with none.
  const stored = new Map<string, Promise<{ metadata: { name: string } }>>();
  const trials = await inTurns(generatedVolumes(), async (volume) => {
    const { mountOptions, ...fixed } = volume.spec;
    const kind = JSON.stringify(fixed);
    if (!stored.has(kind)) {
      stored.set(
        kind,
        kubernetes.must("POST", VOLUMES, { ...volume, metadata: { name: `v${stored.size}` }, spec: fixed }),
      );
    }
    const path = `${VOLUMES}/${(await stored.get(kind)!).metadata.name}?dryRun=All`;
    const answers = [await create(volume), await kubernetes.request("PATCH", path, { spec: { mountOptions } })];
    return { spec: volume.spec, broken: brokenRules(checkStorageObject(volume)), answers };
  });

  const disagreements = trials.flatMap(({ spec, broken, answers }) =>
    answers
      .filter(({ ok, body }) => (ok ? broken.length > 0 : !broken.includes(rulesNamedIn(body.message)[0]!)))
      .map(({ body }) => [JSON.stringify(spec), broken, body.message]),
  );
  expect(disagreements.slice(0, 20)).toEqual([]);
  expect(trials.length).toBeGreaterThanOrEqual(2000);
  expect(Math.abs(trials.filter(({ broken }) => broken.length === 0).length / trials.length - 0.5)).toBeLessThan(0.1);
  expect(new Set(trials.flatMap(({ broken }) => broken))).toEqual(new Set(Object.keys(MOUNT_OPTION_RULES)));
}, 600_000);

test("a refusal names the option", async () => {
  const { body } = await create(persistentVolume({ mountOptions: ["noatime,inode64"] }));
  expect(body.message).toContain('ext4 does not take the mount option "inode64".');
});

test("a volume from before the policy can be labelled, bound, resized, released and mended", async () => {
  for (const change of [
    { metadata: { labels: { a: "b" } } },
    { spec: { claimRef: { namespace: "default", name: "data" } } },
    { spec: { capacity: { storage: "2Gi" } } },
    { metadata: { finalizers: null } },
    { spec: { mountOptions: ["noatime"] } },
  ]) {
    expect(await kubernetes.request("PATCH", `${VOLUMES}/older`, change)).toMatchObject({ status: 200 });
  }
});
