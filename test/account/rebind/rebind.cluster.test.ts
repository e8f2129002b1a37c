import * as scaling from "@aws-sdk/client-auto-scaling";
import { CreateSnapshotCommand, CreateVolumeCommand, DeleteVolumeCommand } from "@aws-sdk/client-ec2";
import { delimiter, dirname } from "node:path";
import { runbook } from "../../docs/runbooks";
import { persistentVolumes, startCluster } from "../../guest/cluster";
import { spawnIvol } from "../../testbed/cli";
import { type Emulator, IMAGE, startEmulator } from "../../testbed/emulator";
import { scratch } from "../../testbed/files";
import { asEnvironment } from "../../testbed/iam";
import type { Kubernetes } from "../../testbed/kubernetes";
import { registered } from "../../testbed/registered";
import { inRelease } from "../../testbed/release";
import { eventually } from "../../testbed/servers";
import { tool } from "../../testbed/tools";
import { PROD } from "../clusters";
import { CLAIM, CLAIMS } from "../claims";

const POD = "/api/v1/namespaces/default/pods/db-0";
const home = scratch();
let [cluster, emulator]: [Kubernetes, Emulator] = [] as never;
let session: NodeJS.ProcessEnv;
/** The test's names for volumes: 1 for a former one, 2 for its successor, and the device's letter. */
const idOf: Record<string, string> = {};
const nameOf = (id: string) => Object.keys(idOf).find((name) => idOf[name] === id);

beforeAll(async () => {
  [cluster, emulator] = await Promise.all([startCluster(), startEmulator()]);
  const policy = (await spawnIvol(["schema", "iam", "rebind"])).json;
  session = { ...emulator.env, ...asEnvironment(await emulator.iam.assumeNewRole("rebind", policy)) };
  await emulator.autoScaling.send(
    new scaling.CreateLaunchConfigurationCommand({
      LaunchConfigurationName: "db",
      ImageId: IMAGE,
      InstanceType: "m5.large",
    }),
  );
  await emulator.autoScaling.send(
    new scaling.CreateAutoScalingGroupCommand({
      ...{ AutoScalingGroupName: "db_a.prod", LaunchConfigurationName: "db", MinSize: 0, MaxSize: 0 },
      AvailabilityZones: ["us-east-1a"],
    }),
  );
}, 240_000);
afterAll(() => Promise.all([cluster?.stop(), emulator?.stop()]));

let devicesOfA: string[] = [];

/** Says which generation slot a runs, as an apply does. */
async function runGeneration(generation: number) {
  const tags = { ...PROD, "ivol:slot": "a", "ivol:persistent": devicesOfA.join(" ") };
  const all = { ...tags, "ivol:generation": `${generation}`, "ivol:previous": `${3 - generation}` };
  const Tags = Object.entries(all).map(([Key, Value]) => ({
    Key,
    Value,
    ResourceId: "db_a.prod",
    PropagateAtLaunch: true,
  }));
  await emulator.autoScaling.send(new scaling.CreateOrUpdateTagsCommand({ Tags }));
}

/** What a restore leaves of a slot's device: a previous volume and a new one. That of /dev/xvde is deleted since. */
async function replaceVolume(slot: string, letter: string) {
  for (const generation of "12") {
    const tags = { ...PROD, "ivol:slot": slot, "ivol:device": `/dev/xvd${letter}`, "ivol:generation": generation };
    const Tags = Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
    const TagSpecifications = [{ ResourceType: "volume" as const, Tags }];
    const { VolumeId } = await emulator.ec2.send(
      new CreateVolumeCommand({ AvailabilityZone: "us-east-1a", Size: 1, TagSpecifications }),
    );
    idOf[generation + letter] = VolumeId!;
    if (generation + letter !== "1e") continue;
    await emulator.ec2.send(
      new CreateSnapshotCommand({ VolumeId, TagSpecifications: [{ ResourceType: "snapshot", Tags }] }),
    );
    await emulator.ec2.send(new DeleteVolumeCommand({ VolumeId }));
  }
  if (slot === "a") devicesOfA.push(`xvd${letter}`);
  await runGeneration(2);
}

function rebind(...flags: string[]) {
  const PATH = [dirname(tool("kubectl")), process.env.PATH].join(delimiter);
  const command = runbook("Bind Kubernetes claims again").at(-1)!.slice(0, -1);
  const env = { ...session, PATH, HOME: home, KUBECONFIG: cluster.kubeconfig };
  return spawnIvol([...command, "--format", "json", ...flags], { env });
}

const offer = async (name: string) =>
  (
    await cluster.must(
      "POST",
      "/api/v1/persistentvolumes",
      await registered({ root: inRelease(""), volumeId: idOf[name] }),
    )
  ).metadata.name;

async function claim(name: string, volumeName: string) {
  await cluster.must("POST", CLAIMS, { metadata: { name, labels: { app: "db" } }, spec: { ...CLAIM, volumeName } });
  await eventually("the binding", async () => (await cluster.get(`${CLAIMS}/${name}`)).status.phase === "Bound");
}

/** Its pod is on a Node that has ended, and so holds the claim log-db-0. */
async function startStatefulSet() {
  const labels = { app: "db" };
  const containers = [{ name: "db", image: "none", volumeDevices: [{ name: "log", devicePath: "/dev/log" }] }];
  await cluster.must("POST", "/apis/apps/v1/namespaces/default/statefulsets", {
    metadata: { name: "db" },
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers, nodeName: "old" } },
      volumeClaimTemplates: [{ metadata: { name: "log" }, spec: CLAIM }],
    },
  });
  await eventually("the pod", () => cluster.get(POD));
}

/** Each PersistentVolume's EBS volume, with its claim. */
const claimsByVolume = async () =>
  Object.fromEntries(
    (await persistentVolumes(cluster))
      .filter(({ status }) => status.phase !== "Released")
      .map(({ metadata, spec }) => [nameOf(metadata.labels["ivol.dev/volume-id"]), spec.claimRef?.name ?? null]),
  );

test("each claim gets its own device's new volume, none before all can, and a stopped run is finished by the next", async () => {
  for (const [letter, slot] of ["da", "ea", "fa", "cb"]) await replaceVolume(slot!, letter!);
  expect(await rebind("--yes")).toMatchObject({ code: 2, stderr: expect.stringContaining("may be another cluster's") });
  await claim("data", await offer("1d"));
  await claim("log-db-0", await offer("1e"));
  await startStatefulSet();
  await claim("other", await offer("1c"));
  await Promise.all(["2f", "2e"].map(offer));
  const old = { "1c": "other", "1d": "data", "1e": "log-db-0" };

  const plan = await rebind();
  expect([plan.code, plan.json.claims.map(({ claim, volumeId }) => `${claim} ${nameOf(volumeId)}`)]).toEqual([
    1,
    ["default/data 2d", "default/log-db-0 2e"],
  ]);
  expect(await claimsByVolume()).toEqual({ ...old, "2e": null, "2f": null });

  const stopped = await rebind("--yes", "--timeout", "0s");
  expect(stopped).toMatchObject({ code: 2, stderr: expect.stringContaining(`to register ${idOf["2d"]}`) });
  expect(await claimsByVolume()).toEqual({ ...old, "2e": "log-db-0", "2f": null });

  await offer("2d");
  const running = rebind("--yes");
  await eventually("the deletion", async () => (await cluster.get(`${CLAIMS}/log-db-0`)).metadata.deletionTimestamp);
  // The pod garbage collector would do this, a minute after the Node has gone.
  await cluster.must("DELETE", `${POD}?gracePeriodSeconds=0`);
  const done = await running;
  expect([done.code, done.stderr, done.json.claims.map(({ outcome }) => outcome)]).toEqual([
    0,
    'Using the Kubernetes context "test".\n',
    ["bound", "bound"],
  ]);
  expect(await claimsByVolume()).toEqual({ "1c": "other", "2d": "data", "2e": "log-db-0", "2f": null });
  expect(await persistentVolumes(cluster)).toHaveLength(4);
  expect(await cluster.get(`${CLAIMS}/data`)).toMatchObject({
    metadata: { labels: { app: "db" } },
    status: { phase: "Bound" },
  });
  expect(await rebind("--all-regions")).toMatchObject({ code: 0 });
  expect([emulator.iam.refusals(), await emulator.iam.unusedGrants()]).toEqual([[], { rebind: [] }]);
});

test("after an undo, a claim goes back to the volume that it had", async () => {
  devicesOfA = ["xvdd"];
  await runGeneration(1);
  const running = rebind("--yes");
  await offer("1d");
  expect(await running).toMatchObject({ code: 0, json: { claims: [{ volumeId: idOf["1d"], outcome: "bound" }] } });
  expect(await claimsByVolume()).toEqual({ "1c": "other", "1d": "data", "2e": "log-db-0", "2f": null });
  devicesOfA = [];
});

test("a claim that takes some other volume meanwhile is not called bound, and holds up no other", async () => {
  for (const [letter, slot] of ["ga", "ha", "ib"]) await replaceVolume(slot!, letter!);
  await claim("stray", await offer("1g"));
  await claim("steady", await offer("1h"));
  const [blank] = await Promise.all(["2i", "2h"].map(offer));

  const running = rebind("--yes");
  await eventually("the reservation", async () => (await claimsByVolume())["2h"] === "steady");
  await cluster.must("DELETE", `${CLAIMS}/stray`);
  await eventually("the deletion", async () => (await claimsByVolume())["1g"] === undefined);
  await claim("stray", blank);
  const { code, stderr, json } = await running;
  expect([code, json.claims.slice(0, 2).map(({ outcome }) => outcome)]).toEqual([2, ["unfinished", "bound"]]);
  expect(stderr).toContain("default/stray did not get");
});
