/** Today's code takes over what 9084ae5 deployed, as CHANGELOG.md says. The tests run in order. */
import {
  DeleteVolumeCommand,
  DescribeInstancesCommand,
  DescribeVolumesCommand,
  DetachVolumeCommand,
} from "@aws-sdk/client-ec2";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { spawnIvol } from "../testbed/cli";
import { type Emulator, startEmulator } from "../testbed/emulator";
import { ROOT, scratch } from "../testbed/files";
import { spawnRelease } from "../testbed/release";
import { plannedActions, workspace } from "../testbed/terraform";

jest.setTimeout(600_000);

const saved = join(scratch(), "audit.json");
let emulator: Emulator;
let terraform: ReturnType<typeof workspace>;
let groups: string;
let deployed: Awaited<ReturnType<typeof running>>;

async function running() {
  const { Reservations } = await emulator.ec2.send(new DescribeInstancesCommand({}));
  const { Volumes } = await emulator.ec2.send(new DescribeVolumesCommand({}));
  const instances = Reservations!.flatMap(({ Instances }) => Instances!);
  return {
    instances: instances.map(({ InstanceId, State }) => `${InstanceId} ${State!.Name}`).sort(),
    volumes: Volumes!.map(({ VolumeId, State }) => `${VolumeId} ${State}`).sort(),
  };
}

async function synth(stdin: string, spawn = spawnIvol) {
  expect(await spawn(["synth", "-", "--out", terraform.folder], { stdin })).toMatchObject({ code: 0 });
}

async function planAndReview(manifest: string) {
  await synth(manifest);
  const plan = await terraform.plan();
  const review = await spawnIvol(["review", "-", "--format", "json"], { stdin: JSON.stringify(plan) });
  return { actions: plannedActions(plan), review };
}

/** Today's guest program may be the release's, byte for byte. A part of the user's own changes the user data for sure. */
const withOtherUserData = (manifest: string) =>
  manifest.replace(/^spec:$/gm, "$&\n  additionalUserData: [{ name: a.sh, type: text/x-shellscript, content: ':' }]");
const withoutRefresh = (manifest: string) => manifest.replace(/^ *instanceRefresh:.*\n/gm, "");

beforeAll(async () => {
  emulator = await startEmulator();
  terraform = workspace(emulator.env);
  const fixture = readFileSync(join(ROOT, "test/upgrade/fixtures/groups.yaml"), "utf8");
  groups = fixture.replace(/subnet-\w+/g, emulator.subnets[0]!);
  await synth(groups, spawnRelease);
  await terraform.apply();
  deployed = await running();
  expect([deployed.instances.length, deployed.volumes.length]).toEqual([3, 7]);
  await spawnRelease(["audit", "--cluster", "prod", "--save", saved], { env: emulator.env });
}, 600_000);
afterAll(() => emulator?.stop());

test("the upgrade's plan destroys or replaces nothing but a launch configuration", async () => {
  await synth(groups);
  const destroyed = Object.entries(plannedActions(await terraform.plan())).filter(
    ([address, actions]) => actions.includes("delete") && !address.startsWith("aws_launch_configuration."),
  );
  expect(destroyed).toEqual([]);
});

test("the review stops changed user data from starting a refresh that deletes data", async () => {
  const { review } = await planAndReview(withOtherUserData(groups));
  const losses = review.json.findings.filter(({ kind, fails }) => kind === "data-loss" && fails);
  expect([review.code, losses.map(({ sizeGiB }) => sizeGiB).sort()]).toEqual([1, [2, 4]]);
});

test("with instanceRefresh taken out, the review passes and the apply leaves every instance and volume", async () => {
  const { actions, review } = await planAndReview(withoutRefresh(withOtherUserData(groups)));
  expect(actions).toMatchObject({
    "aws_launch_template.ivol_template": "update",
    "aws_launch_template.ivol_slots__a": "update",
  });
  expect(review.code).toBe(0);
  await terraform.apply("tfplan");
  expect(await running()).toEqual(deployed);
});

test("putting instanceRefresh back starts no refresh", async () => {
  const { actions, review } = await planAndReview(withOtherUserData(groups));
  expect([Object.values(actions), review.code]).toEqual([["update", "update"], 0]);
  await terraform.apply("tfplan");
  expect(await running()).toEqual(deployed);
});

test("the release's saved audit opens whole: it agrees with today's, and names a volume that has gone since", async () => {
  const audit = async () =>
    (await spawnIvol(["audit", "--cluster", "prod", "--since", saved, "--format", "json"], { env: emulator.env })).json;
  const { volumes } = JSON.parse(readFileSync(saved, "utf8"));
  const identities = (list) => list.map(({ id, group, device, fate }) => ({ id, group, device, fate }));
  const now = await audit();
  expect([volumes.length, identities(now.volumes), now.missing]).toEqual([7, identities(volumes), []]);

  const retained = volumes.find(({ fate }) => fate === "will-be-retained");
  const { Volumes } = await emulator.ec2.send(new DescribeVolumesCommand({ VolumeIds: [retained.id] }));
  await emulator.ec2.send(new DetachVolumeCommand(Volumes![0]!.Attachments![0] as { VolumeId: string }));
  await emulator.ec2.send(new DeleteVolumeCommand({ VolumeId: retained.id }));
  expect((await audit()).missing).toMatchObject([{ id: retained.id }]);
});
