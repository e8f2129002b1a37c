/** The teardown of docs/costs.md, after a week of hourly backups, with real Terraform and enforced IAM. In order. */
import { DescribeSnapshotsCommand } from "@aws-sdk/client-ec2";
import { flowed } from "../account/clusters";
import { ivol, spawnIvol } from "../testbed/cli";
import { type Emulator, startEmulator } from "../testbed/emulator";
import { asEnvironment } from "../testbed/iam";
import { allVolumes, playSlotGuests } from "../testbed/slot-guest";
import { type DeployedGroup, deployedGroup } from "./deployed-group";

jest.setTimeout(600_000);

const HOURS = 7 * 24;
const roles: Record<string, NodeJS.ProcessEnv> = {};
let aws: Emulator;
let group: DeployedGroup;
let previewed: string;

const run = (...args: string[]) => spawnIvol(args, { cwd: group.terraform.folder, env: roles[args[0]] });
const figureIn = (text: string, sentence: RegExp) => sentence.exec(flowed(text))?.[1];
const snapshots = async () =>
  (await aws.ec2.send(new DescribeSnapshotsCommand({ Filters: [{ Name: "tag:ivol:cluster", Values: ["prod"] }] })))
    .Snapshots!;

beforeAll(async () => {
  aws = await startEmulator();
  group = deployedGroup(aws, "prod");
  await group.declare({
    backup: { every: "1h", keep: "14d" },
    slots: [{ name: "a", subnet: aws.subnets[0] }],
    volumes: [
      { device: "/dev/xvdd", size: 500, persistent: true },
      { device: "/dev/xvde", size: 100, deleteOnTermination: false },
    ],
  });
  await group.terraform.apply();
  await playSlotGuests(aws);
  for (const command of ["audit", "cleanup"]) {
    const policy = (await ivol(["schema", "iam", command, "--cluster", "prod"])).json;
    roles[command] = { ...aws.env, ...asEnvironment(await aws.iam.assumeNewRole(command, policy)) };
  }
  for (let ago = HOURS; ago > 0; ago--) await aws.runPolicies(new Date(Date.now() - ago * 3_600_000));
}, 600_000);
afterAll(() => aws?.stop());

test("while the policy runs, cleanup leaves its backups to it", async () => {
  const { code, json } = await run(
    "cleanup",
    "--cluster",
    "prod",
    "--backups",
    "--include-newest",
    "--yes",
    "--format",
    "json",
  );
  expect([code, json.snapshots, (await snapshots()).length]).toEqual([0, [], 2 * HOURS]);
});

test("the preview counts the retained volume and the backups that will never expire", async () => {
  const { stdout } = await run("audit", "--cluster", "prod", "--save", "before.json");
  expect(flowed(stdout)).toContain("Its 168 backups would never expire.");
  previewed = figureIn(stdout, /would cost at least (\S+) a month/)!;
  // 100 GiB of gp3, and the emulator's volumes are two fifths full: 240 GiB of snapshots.
  expect(previewed).toBe("$20.00");
});

test("after the destroy the audit gives the same figure, and the commands that it prints bring it to zero", async () => {
  await group.terraform.apply("-destroy");
  const { stdout } = await run("audit", "--cluster", "prod", "--since", "before.json");
  expect(figureIn(stdout, /costs at least (\S+) a month/)).toBe(previewed);

  const commands = stdout.match(/(?<=^ *ivol )cleanup .*/gm)!;
  expect(commands.join()).not.toMatch(/snap-|vol-/);
  for (const command of commands) expect(await run(...command.split(" "), "--yes")).toMatchObject({ code: 0 });
  expect([await allVolumes(aws), await snapshots(), aws.iam.refusals()]).toEqual([[], [], []]);
  expect((await run("audit", "--cluster", "prod", "--format", "json")).json.teardown.maxMonthlyUsd).toBe(0);
  expect((await aws.iam.unusedGrants(["cleanup"])).cleanup.filter((grant) => grant.includes("dlm:"))).toEqual([]);
});
