/** The runbook "Move servers into slots" of docs/adopt.md, run by a shell with Terraform and the AWS CLI. In order. */
import { chmodSync, cpSync, readFileSync, rmSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { parseDocument } from "yaml";
import { flowed } from "../account/clusters";
import { adoptGuide } from "../docs/adopt-guide";
import { BIN, ivol, run } from "../testbed/cli";
import { type Emulator, startEmulator } from "../testbed/emulator";
import { scratch } from "../testbed/files";
import { asEnvironment } from "../testbed/iam";
import { allVolumes, playSlotGuests, runningInstances, tagsOf } from "../testbed/slot-guest";
import { createSubnets } from "../testbed/subnets";
import { plannedActions, workspace } from "../testbed/terraform";
import { tool } from "../testbed/tools";

jest.setTimeout(600_000);

const [write, handOver, move] = ["1: Write the manifest", "2: Give the volumes to the slots", "3: Move one server"].map(
  (step) => adoptGuide(`Step ${step}`),
);
const retire = adoptGuide("Step 4: Terminate the old servers");
const SUBNETS = ["subnet-0a1b2c3d", "subnet-1a2b3c4d", "subnet-2a3b4c5d"];
const DEVICES = ["/dev/sdf", "/dev/sdg"];
let aws: Emulator;
let terraform: ReturnType<typeof workspace>;
let env: NodeJS.ProcessEnv;
let servers: { id: string; slot: string; privateIp: string; volumeIds: string[] }[];
let original: Awaited<ReturnType<typeof dataVolumes>>;

const read = (name: string) => readFileSync(join(terraform.folder, name), "utf8");
const remove = (name: string) => rmSync(join(terraform.folder, name));

/** Runs lines of the runbook, and stops at the first that fails. */
async function attempt(script: string) {
  const { code, stdout, stderr } = await run("bash", ["-exo", "pipefail", "-c", script], {
    cwd: terraform.folder,
    env,
  });
  const last = stderr
    .match(/^\+ .*/gm)!
    .at(-1)!
    .slice(2);
  return { code, last, stderr, output: flowed(stdout + stderr) };
}

async function shell(script: string) {
  const ended = await attempt(script);
  if (ended.code !== 0) throw new Error(`\`${ended.last}\` exited ${ended.code}: ${ended.output.slice(-3000)}`);
  return ended;
}

async function apply(script = handOver.sh[0]) {
  await shell(script);
  await playSlotGuests(aws);
}

/** A block of step 3, for this server. */
const about = ({ id, slot, volumeIds }: (typeof servers)[number], block: string) =>
  block
    .replaceAll("i-0aaaaaaa", id)
    .replaceAll("vol-0aaaaaaa", volumeIds.join(" "))
    .replace("--slot a", `--slot ${slot}`);

function setPaused(index: number, paused: boolean) {
  const manifest = parseDocument(read("db.yaml"));
  if (paused) manifest.setIn(["spec", "slots", index, "paused"], true);
  else manifest.deleteIn(["spec", "slots", index, "paused"]);
  terraform.write("db.yaml", String(manifest));
}

async function dataVolumes() {
  const volumes = await allVolumes(aws);
  return servers
    .flatMap(({ volumeIds }) => volumeIds.map((id) => volumes.find(({ VolumeId }) => VolumeId === id)!))
    .map((volume) => {
      const { VolumeId, Size, VolumeType, Iops, Throughput, KmsKeyId } = volume;
      return { VolumeId, Size, VolumeType, Iops, Throughput, KmsKeyId, tags: tagsOf(volume) };
    });
}

/** For each server, who runs with all its data volumes: the `server`, a slot, or nobody. */
async function serving() {
  const running = await runningInstances(aws);
  return servers.map(({ volumeIds }) => {
    const holder = running.find(({ BlockDeviceMappings = [] }) =>
      volumeIds.every((id) => BlockDeviceMappings.some(({ Ebs }) => Ebs?.VolumeId === id)),
    );
    return holder ? (tagsOf(holder)["ivol:slot"] ?? "server") : "down";
  });
}

/** An `ivol` for the PATH, which runs each command that calls AWS under that command's own policy. */
async function ivolUnderPolicies() {
  const cases: string[] = [];
  for (const command of ["import", "review", "backup", "status"]) {
    const policy = (await ivol(["schema", "iam", command, "--cluster", "prod"])).json;
    const keys = Object.entries(asEnvironment(await aws.iam.assumeNewRole(command, policy)));
    cases.push(`${command}) export ${keys.map(([name, value]) => `${name}='${value}'`).join(" ")} ;;`);
  }
  const folder = scratch({
    ivol: `#!/bin/sh\ncase $1 in ${cases.join(" ")} esac\nexec '${process.execPath}' '${BIN}' "$@"`,
  });
  chmodSync(join(folder, "ivol"), 0o755);
  return folder;
}

beforeAll(async () => {
  aws = await startEmulator();
  const PATH = [await ivolUnderPolicies(), dirname(tool("aws")), aws.env.PATH].join(delimiter);
  env = { ...aws.env, PATH, AWS_PAGER: "", TF_CLI_ARGS: "-no-color", TF_CLI_ARGS_apply: "-parallelism=20" };
  terraform = workspace(env);
  cpSync(join(__dirname, "fixtures/servers"), terraform.folder, { recursive: true });
  await createSubnets(aws, SUBNETS);
  terraform.write("terraform.tfvars.json", JSON.stringify({ subnet_ids: SUBNETS }));
  await terraform.apply();
  const instances = (await runningInstances(aws)).sort((a, b) => tagsOf(a).Name.localeCompare(tagsOf(b).Name));
  servers = instances.map(({ InstanceId, PrivateIpAddress, BlockDeviceMappings }, index) => ({
    ...{ id: InstanceId!, slot: "abc"[index], privateIp: PrivateIpAddress! },
    volumeIds: DEVICES.map((device) => BlockDeviceMappings!.find((each) => each.DeviceName === device)!.Ebs!.VolumeId!),
  }));
  original = await dataVolumes();
}, 600_000);
afterAll(() => aws?.stop());

test("step 1 writes the manifest and the removed blocks, and its commands retain what termination would delete", async () => {
  const ids = servers.map(({ id }) => id).join(" ");
  const { stderr } = await shell(write.sh[0].replaceAll("i-0aaaaaaa i-0bbbbbbb i-0ccccccc", ids));
  expect(read("removed.tf").match(/from = .*/g)).toEqual([
    "from = aws_ebs_volume.data",
    "from = aws_volume_attachment.data",
  ]);
  const doomed = async () =>
    (await runningInstances(aws))
      .flatMap(({ BlockDeviceMappings = [] }) => BlockDeviceMappings)
      .filter(({ DeviceName, Ebs }) => DEVICES.includes(DeviceName!) && Ebs!.DeleteOnTermination);
  expect(await doomed()).toHaveLength(3);
  await shell(stderr.match(/^ {2}aws ec2 .*/gm)!.join("\n"));
  expect(await doomed()).toEqual([]);
  terraform.write("db.yaml", read("db.yaml") + write.yaml[0].replace(/^(?=.)/gm, "  "));
});

describe("step 2", () => {
  const EDITS = {
    "keep removed.tf": () => terraform.write("removed.tf", files.removed),
    "delete the old resources": () => remove("volumes.tf"),
    "call the module": () => terraform.write("db.tf", handOver.hcl[1]),
  };
  let files: { removed: string; volumes: string };

  beforeAll(() => {
    files = { removed: read("removed.tf"), volumes: read("volumes.tf") };
    terraform.write("servers.tf", read("servers.tf").replace(/}\n$/, `${handOver.hcl[0]}}\n`));
  });

  function editAllBut(...skipped: string[]) {
    for (const name of ["removed.tf", "db.tf"]) terraform.write(name, "");
    terraform.write("volumes.tf", files.volumes);
    for (const [name, edit] of Object.entries(EDITS)) if (!skipped.includes(name)) edit();
  }

  test.each([
    [["keep removed.tf"], /^ivol review/, /data-loss aws_ebs_volume\.data\[0\]/],
    [["delete the old resources"], /^terraform (init|plan)/, /Removed resource still exists/],
    [["keep removed.tf", "delete the old resources"], /^ivol review/, /would own this volume too/],
    [["call the module"], /^terraform (init|plan)/, /import target does not exist/i],
    [["write imports.tf"], /^terraform plan/, /import blocks/],
  ])("stops before the apply if you do not %j", async (skipped, stopsAt, reason) => {
    editAllBut(...skipped);
    const script = skipped.includes("write imports.tf")
      ? handOver.sh[0].replace("imports.tf", "lost; : >imports.tf")
      : handOver.sh[0];
    const ended = await attempt(script.replace(/^terraform apply.*/m, ""));
    expect(ended).toMatchObject({ code: 1, last: expect.stringMatching(stopsAt) });
    expect(ended.output.slice(-8000)).toMatch(reason);
  });

  test("gives the volumes to the slots, while the servers keep running with them", async () => {
    editAllBut();
    await apply();
    expect([await serving(), (await allVolumes(aws)).length]).toEqual([["server", "server", "server"], 9]);
  });

  test("has a way back that leaves no volume for a destroy to delete", async () => {
    const state = read("terraform.tfstate");
    await shell(handOver.sh[1]);
    expect((await terraform.call("state", "list")).stdout).not.toMatch(/^module\.db\.aws_ebs_volume/m);
    expect(await dataVolumes()).toMatchObject(original);
    terraform.write("terraform.tfstate", state);
  });
});

describe("step 3", () => {
  test("fails the review if the slot is started while the server still has its volumes", async () => {
    setPaused(0, false);
    const ended = await attempt(handOver.sh[0].replace(/^terraform apply.*/m, ""));
    expect(ended).toMatchObject({ code: 1, last: expect.stringMatching(/^(ivol review|terraform plan)/) });
    expect(ended.output.slice(-8000)).toContain(`it is held by ${servers[0].id}`);
  });

  async function moveServer(index: number) {
    await shell(about(servers[index], move.sh[0]));
    expect((await serving()).filter((holder) => holder === "down")).toHaveLength(1);
    setPaused(index, false);
    await apply();
    await shell(move.sh[1]);
  }

  test("moves one server, and has a way back", async () => {
    await moveServer(0);
    expect(await serving()).toEqual(["a", "server", "server"]);
    setPaused(0, true);
    await apply();
    for (const [at, id] of servers[0].volumeIds.entries()) {
      await shell(about({ ...servers[0], volumeIds: [id] }, move.sh[2]).replace(DEVICES[0], DEVICES[at]));
    }
    expect(await serving()).toEqual(["server", "server", "server"]);
  });

  test("moves all three, with one down at a time", async () => {
    for (const index of [0, 1, 2]) await moveServer(index);
    expect(await serving()).toEqual(["a", "b", "c"]);
  });
});

test("step 4 terminates the servers, and gives one slot its server's address", async () => {
  terraform.write("servers.tf", read("servers.tf").replace(/^resource "aws_instance"[^]*/m, ""));
  remove("removed.tf");
  await apply(retire.sh[0]);
  expect(await serving()).toEqual(["a", "b", "c"]);

  terraform.write("db.yaml", read("db.yaml").replace("# privateIp", "privateIp"));
  setPaused(0, true);
  await apply();
  expect(await serving()).toEqual(["down", "b", "c"]);
  setPaused(0, false);
  await apply();
  const slotA = (await runningInstances(aws)).find((instance) => tagsOf(instance)["ivol:slot"] === "a")!;
  expect([await serving(), slotA.PrivateIpAddress]).toEqual([["a", "b", "c"], servers[0].privateIp]);
});

test("the volumes have kept their ids, figures, keys and tags, and the last plan is empty", async () => {
  expect(original[0]).toMatchObject({ Iops: 6000, tags: { Name: "db-0-data", shard: "0" } });
  expect(await dataVolumes()).toMatchObject(original);
  expect([plannedActions(await terraform.plan()), aws.iam.refusals()]).toEqual([{}, []]);
});
