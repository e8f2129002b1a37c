/** Today's code takes over a stack that c189d14 deployed, backed up and restored. The tests run in order. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { CreateVolumeCommand } from "@aws-sdk/client-ec2";
import { spawnIvol } from "../testbed/cli";
import { type Emulator, startEmulator } from "../testbed/emulator";
import { ROOT, scratch } from "../testbed/files";
import { spawnRelease } from "../testbed/release";
import { allVolumes, playSlotGuests, runningInstances, tagsOf } from "../testbed/slot-guest";
import { plannedActions, workspace } from "../testbed/terraform";

jest.setTimeout(600_000);

const SLOT = ["--cluster", "prod", "--group", "db", "--slot", "a"];
let aws: Emulator;
let terraform: ReturnType<typeof workspace>;
let cwd: string;
let deployed: Awaited<ReturnType<typeof running>>;

const today = (...args: string[]) => spawnIvol(args, { cwd, env: aws.env });

async function released(...args: string[]) {
  const { code, stderr } = await spawnRelease(args, { cwd, env: aws.env }, "c189d14");
  expect({ code, stderr }).toMatchObject({ code: 0 });
}

async function deployWithRelease() {
  await released("synth", "db.yaml", "--out", terraform.folder);
  await terraform.apply();
  await playSlotGuests(aws);
}

const running = async () => ({
  instances: (await runningInstances(aws)).map(({ InstanceId }) => InstanceId).sort(),
  volumes: (await allVolumes(aws)).map(({ VolumeId, State }) => `${VolumeId} ${State}`).sort(),
});

beforeAll(async () => {
  aws = await startEmulator();
  terraform = workspace(aws.env);
  const { VolumeId } = await aws.ec2.send(
    new CreateVolumeCommand({ AvailabilityZone: "us-east-1a", Size: 5, VolumeType: "gp3" }),
  );
  const fixture = readFileSync(join(ROOT, "test/upgrade/fixtures/safeguarded.yaml"), "utf8");
  cwd = scratch({ "db.yaml": fixture.replace(/subnet-\w+/g, aws.subnets[0]).replace(/vol-\w+/, VolumeId!) });
  await deployWithRelease();
  await aws.runPolicies();
  await released("restore", "db.yaml", ...SLOT, "--yes");
  await deployWithRelease();
  await aws.runPolicies();
  await released("audit", "--cluster", "prod", "--save", "audit.json");
  deployed = await running();
  expect((await allVolumes(aws)).filter((volume) => "ivol:restore-point" in tagsOf(volume))).toHaveLength(2);
}, 600_000);
afterAll(() => aws?.stop());

test("before the upgrade's apply, today's commands read its slots, its backups and its saved audit", async () => {
  const { code, json } = await today("audit", "--since", "audit.json", "--format", "json");
  expect([code, json.missing, json.slots.map(({ state }) => state)]).toEqual([0, [], ["running", "running", "paused"]]);
  expect(json.volumes).toMatchObject(JSON.parse(readFileSync(join(cwd, "audit.json"), "utf8")).volumes);
});

test("the upgrade destroys nothing, passes the review, keeps every instance and volume, and leaves an empty plan", async () => {
  expect(await today("synth", "db.yaml", "--out", terraform.folder)).toMatchObject({ code: 0 });
  const plan = await terraform.plan();
  expect(Object.entries(plannedActions(plan)).filter(([, actions]) => actions.includes("delete"))).toEqual([]);
  expect(await spawnIvol(["review", "-"], { stdin: JSON.stringify(plan) })).toMatchObject({ code: 0 });
  await terraform.apply("tfplan");
  expect(await running()).toEqual(deployed);
  expect(plannedActions(await terraform.plan())).toEqual({});
});
