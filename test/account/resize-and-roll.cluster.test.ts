// The runbooks for growing and rolling, on what real Terraform deployed, with IAM enforced and a real API server.
// No guest boots here: `boot` stands in for it, and for the kubelet.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import * as ec2 from "@aws-sdk/client-ec2";
import { runbook } from "../docs/runbooks";
import { BIN, ivol, run } from "../testbed/cli";
import { type Emulator, startEmulator } from "../testbed/emulator";
import { scratch } from "../testbed/files";
import { asEnvironment } from "../testbed/iam";
import { type Kubernetes, startKubernetes } from "../testbed/kubernetes";
import { eventually } from "../testbed/servers";
import { synthesize } from "../testbed/synth";
import { workspace } from "../testbed/terraform";
import { tool } from "../testbed/tools";

jest.setTimeout(600_000);

const PODS = "/api/v1/namespaces/default/pods";
const BUDGETS = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";
let aws: Emulator;
let cluster: Kubernetes;
let cwd: string;
const environments: Record<string, NodeJS.ProcessEnv> = {};

const linesOf = (heading: string) => runbook(heading).map((args) => args.join(" "));

/** Runs one of a runbook's lines, under the command's published policy. */
function line(text: string) {
  const args = text.split(" ");
  return run(process.execPath, [BIN, ...args], { cwd, env: environments[args[0]!] });
}

const tagged = (tags: Record<string, string>) =>
  Object.entries(tags).map(([key, value]) => ({ Name: `tag:${key}`, Values: [value] }));
const volumes = async (tags) =>
  (await aws.ec2.send(new ec2.DescribeVolumesCommand({ Filters: tagged(tags) }))).Volumes!;

async function instanceOf(slot: string) {
  const Filters = [...tagged({ "ivol:slot": slot }), { Name: "instance-state-name", Values: ["running"] }];
  const { Reservations } = await aws.ec2.send(new ec2.DescribeInstancesCommand({ Filters }));
  return Reservations![0]?.Instances![0]!.InstanceId;
}

async function boot(slot: string) {
  const [InstanceId, [volume]] = [
    (await instanceOf(slot))!,
    await volumes({ "ivol:slot": slot, "ivol:device": "/dev/xvdd" }),
  ];
  await aws.ec2.send(new ec2.AttachVolumeCommand({ InstanceId, VolumeId: volume!.VolumeId, Device: "/dev/xvdd" }));
  await aws.ec2.send(
    new ec2.CreateTagsCommand({ Resources: [InstanceId], Tags: [{ Key: "ivol:status", Value: "ready" }] }),
  );
  await cluster.addNode(`node-${InstanceId}`, { spec: { providerID: `aws:///us-east-1a/${InstanceId}` } });
}

beforeAll(async () => {
  [aws, cluster] = await Promise.all([startEmulator(), startKubernetes({ controllers: true })]);
  const terraform = workspace(aws.env);
  const declare = (size: number, machineType: string) =>
    synthesize({
      cache: { subnets: [aws.subnets[0]!], minSize: 4, maxSize: 4, volumes: [{ device: "/dev/xvdd", size }] },
      db: {
        machineType,
        slots: ["a", "b", "c"].map((name) => ({ name, subnet: aws.subnets[0]! })),
        volumes: [{ device: "/dev/xvdd", size: 1, persistent: true }],
      },
    });
  for (const stack of [declare(10, "m5.large"), declare(20, "m5.xlarge")]) {
    terraform.write("main.tf.json", JSON.stringify(stack));
    await terraform.apply();
  }
  for (const slot of "abc") await boot(slot);

  await cluster.kubectl(["config", "rename-context", "test", "prod"]);
  cwd = scratch({ synced: '#!/bin/sh\necho "$IVOL_SLOT $IVOL_NODE" >>checked\n' });
  chmodSync(join(cwd, "synced"), 0o755);
  const PATH = [dirname(tool("kubectl")), aws.env.PATH].join(delimiter);
  for (const command of ["status", "drift", "resize", "roll"]) {
    const policy = (await ivol(["schema", "iam", command, "--cluster", "prod"])).json;
    const role = asEnvironment(await aws.iam.assumeNewRole(command, policy));
    environments[command] = { ...aws.env, ...role, PATH, HOME: cwd, KUBECONFIG: cluster.kubeconfig };
  }
});

afterAll(() => Promise.all([aws?.stop(), cluster?.stop()]));

test("resize grows three volumes and reports the one that AWS refuses, and drift then shows only that one", async () => {
  const small = (await volumes({ "ivol:group": "cache" })).filter(({ Size }) => Size === 10);
  const refused = small[1]!.VolumeId!;
  const Tags = [{ Key: "ivol:cluster" }, { Key: "kubernetes.io/cluster/prod" }];
  await aws.ec2.send(new ec2.DeleteTagsCommand({ Resources: [refused], Tags }));

  const [plan, apply, drift] = linesOf("Grow running volumes");
  expect(await line(plan!)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("4 volumes, for $3.20 a month more"),
  });
  expect(await line(apply!)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(`error: ${refused}.*Unauthorized`),
  });
  expect((await line(`${drift} --format json`)).json.differences).toMatchObject([
    { volumeId: refused, field: "size", actual: 10 },
  ]);

  await aws.ec2.send(
    new ec2.CreateTagsCommand({ Resources: [refused], Tags: [{ Key: "ivol:cluster", Value: "prod" }] }),
  );
  expect([(await line(apply!)).code, (await line(drift!)).code]).toEqual([0, 0]);
});

test("roll respects a disruption budget, takes one slot down at a time, and finishes after an interrupt", async () => {
  const [status, plan, apply] = linesOf("Roll out a new image");
  const old = { a: await instanceOf("a"), b: await instanceOf("b"), c: await instanceOf("c") };
  const replaced = (slot: string) =>
    eventually(
      `slot ${slot} to be replaced`,
      async () => ![old[slot], undefined].includes(await instanceOf(slot)),
      120,
    );
  expect(await line(status!)).toMatchObject({ code: 0, stdout: expect.stringContaining("replaces 3 outdated slots") });
  expect(await line(plan!)).toMatchObject({ code: 1, stdout: expect.stringContaining("would replace 3 slots") });

  const metadata = { name: "db", labels: { app: "db" } };
  const spec = {
    nodeName: `node-${old.a}`,
    terminationGracePeriodSeconds: 0,
    containers: [{ name: "db", image: "db" }],
  };
  const owner = await cluster.must("POST", "/api/v1/namespaces/default/configmaps", { metadata });
  const ownerReferences = [
    { apiVersion: "v1", kind: "ConfigMap", name: "db", uid: owner.metadata.uid, controller: true },
  ];
  await cluster.must("POST", PODS, { metadata: { ...metadata, ownerReferences }, spec });
  await cluster.must("PATCH", `${PODS}/db/status`, {
    status: { phase: "Running", conditions: [{ type: "Ready", status: "True" }] },
  });
  await cluster.must("POST", BUDGETS, {
    metadata,
    spec: { minAvailable: 1, selector: { matchLabels: metadata.labels } },
  });
  expect(await line(`${apply} --timeout 8s`)).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/disruption budget[^]*kubectl uncordon/),
  });
  expect(await instanceOf("a")).toBe(old.a);
  await cluster.must("DELETE", `${BUDGETS}/db`);

  const interrupted = spawn(process.execPath, [BIN, ...apply!.split(" ")], { cwd, env: environments.roll });
  await replaced("a");
  expect((await cluster.request("GET", `${PODS}/db`)).status).toBe(404);
  await boot("a");
  await replaced("b");
  interrupted.kill("SIGINT");
  await once(interrupted, "exit");

  const again = line(`${apply} --format json`);
  await boot("b");
  await replaced("c");
  await boot("c");
  const { code, json } = await again;
  expect([code, json.slots.map(({ slot, outcome }) => `${slot} ${outcome}`)]).toEqual([
    0,
    ["c replaced", "a current", "b current"],
  ]);
  expect((await run("tail", ["-1", join(cwd, "checked")])).stdout).toBe(`c node-${await instanceOf("c")}\n`);
  expect((await line(`${status} --format json`)).json.instances).toMatchObject(
    Array(3).fill({ state: "ready", outdated: false }),
  );
  const nodes = (await cluster.get("/api/v1/nodes")).items.map((node) => node.metadata.name);
  expect(nodes).not.toContain(`node-${old.c}`);
});

test("the policies refused nothing else, and allow no change that was not made", async () => {
  expect(aws.iam.refusals()).toMatchObject([{ role: "resize", action: "ec2:ModifyVolume" }]);
  const { resize, roll } = await aws.iam.unusedGrants();
  // These two reads serve --all-regions and launch configurations, which test/schema/iam.test.ts covers.
  const unused = [...resize!, ...roll!].filter(
    (grant) => !/DescribeRegions|DescribeLaunchConfigurations|ByKubernetesTag/.test(grant),
  );
  expect(unused).toEqual([]);
});
