// Runs the commands and the edits of docs/postgres.md in order, with real cdktf and Terraform.
// No instance boots here, so the test does the guests' part. test/guest/postgres.test.ts runs the database itself.
// To update the output on the page, set IVOL_TRANSCRIPT to a file, which then gets what each command printed.
import * as ec2 from "@aws-sdk/client-ec2";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { linkPackages } from "../cli/init-project";
import { cdktf } from "../testbed/cdktf";
import { spawnIvol } from "../testbed/cli";
import { type Emulator, startEmulator } from "../testbed/emulator";
import { ROOT, scratch } from "../testbed/files";
import { type DeployedGroup, deployedGroup, tagsOf } from "./deployed-group";

jest.setTimeout(600_000);

const SECTIONS = readFileSync(join(ROOT, "docs/postgres.md"), "utf8").split(/^## /m).slice(1);
const SLOTS = ["a", "b", "c"];

let [aws, group]: [Emulator, DeployedGroup] = [] as never;
let cwd = scratch();
const followed: string[] = [];

/** Attaches each new instance's volumes, and reports it ready. */
async function bootNewInstances() {
  for (const slot of SLOTS) {
    const [instance] = await group.instances(slot);
    if (!instance || tagsOf(instance)["ivol:status"]) continue;
    await group.boot(slot);
    const Tags = [{ Key: "ivol:status", Value: "ready" }];
    await aws.ec2.send(new ec2.CreateTagsCommand({ Resources: [instance.InstanceId!], Tags }));
  }
}

async function runIvol(args: string[]) {
  let hasEnded = false;
  const running = spawnIvol(args, { cwd, env: aws.env }).finally(() => (hasEnded = true));
  while (!hasEnded) await Promise.all([bootNewInstances(), sleep(1000)]);
  const result = await running;
  if (process.env.IVOL_TRANSCRIPT)
    appendFileSync(process.env.IVOL_TRANSCRIPT, `$ ${args.join(" ")}\n${result.stdout}\n`);
  if (result.code !== 0)
    throw new Error(`ivol ${args.join(" ")} exited ${result.code}\n${result.stdout}${result.stderr}`);
}

async function runLine(line: string) {
  const [program, ...args] = line.replace(/^npx /, "").split(" ");
  if (program === "ivol") return runIvol(args);
  if (program === "cdktf") return cdktf(args[0] as "deploy", args.slice(1), cwd, aws.env);
  expect(program).toBe("cd");
  cwd = join(cwd, args[0]);
  return linkPackages(cwd);
}

function edit(diff: string) {
  const [file, [removed, added]] = [join(cwd, "manifests/db.yaml"), diff.split("\n").map((line) => line.slice(1))];
  expect(readFileSync(file, "utf8")).toContain(removed);
  writeFileSync(file, readFileSync(file, "utf8").replace(removed, added));
}

async function follow(heading: string) {
  const section = SECTIONS.find((text) => text.startsWith(`${heading}\n`))!;
  followed.push(section);
  for (const [, language, text] of section.matchAll(/^```(sh|diff)\n([^]*?)\n```/gm)) {
    if (language === "diff") edit(text);
    else for (const line of text.split("\n")) await runLine(line);
  }
}

/** Each slot's instance, with the volumes that are attached to it. */
const servers = () =>
  Promise.all(
    SLOTS.map(async (slot) => {
      const [{ InstanceId: id, InstanceType: type, PrivateIpAddress: address }] = await group.instances(slot);
      const attached = (await group.volumes(slot)).filter(({ Attachments }) => Attachments?.[0]?.InstanceId === id);
      return {
        id,
        type,
        address,
        volumes: attached.map(({ VolumeId }) => VolumeId),
        sizes: attached.map(({ Size }) => Size),
      };
    }),
  );
let before: Awaited<ReturnType<typeof servers>>;

beforeAll(async () => {
  aws = await startEmulator();
  group = deployedGroup(aws, "example");
});
afterAll(() => aws?.stop());

test("from an empty folder, three servers come up, each in a subnet of its own", async () => {
  await follow("Create the project");
  await follow("Deploy");
  before = await servers();
  expect(before).toMatchObject(
    SLOTS.map((_, index) => ({ address: expect.stringMatching(`^10\\.0\\.${index}\\.`), sizes: [20, 10] })),
  );
});

test("the volumes grow under the same instances", async () => {
  await follow("Grow the volumes");
  expect(await servers()).toEqual(before.map((server) => ({ ...server, sizes: [50, 10] })));
});

test("the roll gives each slot a new instance with the same volumes and address", async () => {
  await follow("Replace the instances");
  const after = await servers();
  expect(after).toMatchObject(before.map(({ address, volumes }) => ({ address, volumes, type: "t3.medium" })));
  before = after;
});

test("a backup restores one slot onto new volumes, and keeps its address and its previous volumes", async () => {
  await follow("Back up");
  await follow("Restore");
  const [restored, ...others] = await servers();
  expect([restored.address, others]).toEqual([before[0].address, before.slice(1)]);
  expect((await group.volumes("a")).map(({ VolumeId }) => VolumeId)).toEqual([
    ...before[0].volumes,
    ...restored.volumes,
  ]);
  expect(restored.volumes).toHaveLength(2);
});

test("the teardown leaves no volume and no snapshot", async () => {
  await follow("Tear it down");
  const Filters = [{ Name: "tag:ivol:cluster", Values: ["example"] }];
  const { Volumes } = await aws.ec2.send(new ec2.DescribeVolumesCommand({ Filters }));
  const { Snapshots } = await aws.ec2.send(new ec2.DescribeSnapshotsCommand({ Filters }));
  expect([Volumes, Snapshots]).toEqual([[], []]);
  expect(followed).toEqual(SECTIONS.filter((section) => section.includes("```sh")));
});
