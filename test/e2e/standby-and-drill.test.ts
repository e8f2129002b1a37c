// The runbooks of docs/recover.md that fill another group from production's backups, with real applies.
import * as ec2 from "@aws-sdk/client-ec2";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { runbook } from "../docs/runbooks";
import { BIN, run } from "../testbed/cli";
import { type Emulator, startEmulator } from "../testbed/emulator";
import { ROOT, scratch } from "../testbed/files";
import { asEnvironment } from "../testbed/iam";
import { plannedActions } from "../testbed/terraform";
import { tool } from "../testbed/tools";
import { recoveryBed, type RecoveryStack } from "./recovery";

jest.setTimeout(400_000);

const [EARLY, LATE] = [5, 1].map((hours) => new Date(Date.now() - hours * 3_600_000));
const slotsIn = (subnets: string[]) => ["a", "b", "c"].map((name, index) => ({ name, subnet: subnets[index] }));

let aws: Emulator;
let bed: ReturnType<typeof recoveryBed>;
let db: RecoveryStack;

beforeAll(async () => {
  aws = await startEmulator();
  bed = recoveryBed(aws);
  const backup = { every: "6h", keep: "14d", copy: { region: "eu-west-1", keep: "30d" } };
  db = bed.stack("db.yaml", { slots: slotsIn(aws.subnets), backup });
  await db.apply();
  for (const time of [EARLY, LATE]) await aws.runPolicies(time);
}, 400_000);
afterAll(() => aws?.stop());

describe("a drill", () => {
  const TEMPLATE = readFileSync(join(ROOT, "templates/drill/drill.yaml"), "utf8");
  let role: NodeJS.ProcessEnv;
  beforeAll(async () => {
    const [restore, status] = [await bed.policyOf("restore"), await bed.policyOf("status")];
    const Statement = [...restore.Statement, ...status.Statement].map((each, index) => ({ ...each, Sid: `S${index}` }));
    role = asEnvironment(await aws.iam.assumeNewRole("drill", { ...restore, Statement }));
  });

  async function everything() {
    const { Volumes = [] } = await aws.ec2.send(new ec2.DescribeVolumesCommand({}));
    const { Snapshots = [] } = await aws.ec2.send(new ec2.DescribeSnapshotsCommand({ OwnerIds: ["self"] }));
    const { Volumes: binned = [] } = await aws.ec2.send(new ec2.ListVolumesInRecycleBinCommand({}));
    return [
      ...[...Volumes, ...binned].map(({ VolumeId }) => VolumeId),
      ...Snapshots.map(({ SnapshotId }) => SnapshotId),
    ].sort();
  }

  /** Runs the page's command. The guests fail their check on a volume from one of the `damaged` snapshots. */
  async function drill({ damaged = [] as string[], manifest = TEMPLATE } = {}) {
    const keys = Object.entries(role).map(([name, value]) => `${name}='${value}'`);
    const cwd = scratch({
      "drill.yaml": manifest.replace("subnet-0d1e2f3a", aws.subnets[3]!),
      "check.sh": '#!/bin/sh\necho "$IVOL_CLUSTER/$IVOL_GROUP" > checked\n',
      "bin/ivol": `#!/bin/sh\n${keys.join(" ")} exec '${process.execPath}' '${BIN}' "$@"\n`,
    });
    for (const program of ["check.sh", "bin/ivol"]) chmodSync(join(cwd, program), 0o755);
    const [[script, ...args]] = runbook("A drill");
    const env = { ...aws.env, PATH: join(cwd, "bin") + delimiter + aws.env.PATH, DRILL_WAIT: "20s" };
    const running = run("bash", [script!.replace("node_modules/cdktf-instance-volumes", ROOT), ...args], { cwd, env });
    const verdict = (volumes) =>
      volumes.some(({ SnapshotId }) => damaged.includes(SnapshotId)) ? "failed: readyCheck: exit 1" : "ready";
    while (!(await Promise.race([running, sleep(1000)]))) await db.boot("drill", verdict);
    const checked = existsSync(join(cwd, "checked")) && readFileSync(join(cwd, "checked"), "utf8");
    const { code, stdout, stderr } = await running;
    return { code, stdout, stderr, checked, hasState: existsSync(join(cwd, ".drill")) };
  }

  test("passes on a good backup and fails on a bad one, leaves nothing, and leaves production's plan empty", async () => {
    const before = await everything();
    const report = /^Backup: \S+, 6\d minutes old\.\s+The drill passed\. Time to recover: \d+ seconds\.\n$/;
    expect(await drill()).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(report),
      checked: "drill/db\n",
      hasState: false,
    });

    const { backups } = await db.run(["backup", "--cluster", "prod", "--group", "db", "--slot", "a", "--list"]);
    expect(await drill({ damaged: backups[0].snapshotIds })).toMatchObject({
      ...{ code: 1, checked: false, hasState: false },
      stdout: expect.stringContaining("did not become ready"),
    });
    expect([await everything(), plannedActions(await db.plan())]).toEqual([before, {}]);
  });

  test.each([
    ["final snapshots", TEMPLATE.replace(", finalSnapshot: false", "")],
    ["backups", `${TEMPLATE}  backup: { every: 6h, keep: 1d }\n`],
    ["deleted volumes", `${TEMPLATE}  undelete: 1d\n`],
    ["a retained root", `${TEMPLATE}  rootVolumeDeleteOnTermination: false\n`],
  ])("refuses a manifest that would leave %s", async (_, manifest) => {
    expect(await drill({ manifest })).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("something that is billed"),
    });
  });

  test("has a workflow that passes actionlint", async () => {
    const { code, stdout } = await run(tool("actionlint"), [
      "-shellcheck",
      tool("shellcheck"),
      join(ROOT, "templates/github/drill.yml"),
    ]);
    expect({ code, stdout }).toEqual({ code: 0, stdout: "" });
  });
});

test("a lost region: three slots come up in the second, from the newest complete copies", async () => {
  const status = await db.run(["status", "--cluster", "prod"]);
  expect(status).toMatchObject({
    code: 0,
    backups: Array(6).fill({ copyRegion: "eu-west-1", latestCopyAt: LATE!.toISOString() }),
  });

  const standby = bed.stack("standby.yaml", {}, "eu-west-1");
  const { Subnets = [] } = await standby.client.send(new ec2.DescribeSubnetsCommand({}));
  standby.edit((spec) => (spec.slots = slotsIn(Subnets.map(({ SubnetId }) => SubnetId!))));
  // The region is lost while the last run's copies are still being made.
  await aws.runPolicies();
  const [list, restore, wait] = runbook("Fail over", { "30m": "20s" });
  for (const { snapshotIds } of (await standby.run(list!)).backups.slice(0, 3))
    await standby.client.send(new ec2.DeleteSnapshotCommand({ SnapshotId: snapshotIds[1] }));
  await aws.setOutages({ lostRegion: true });
  expect(await db.run(["status", "--cluster", "prod"])).toMatchObject({ code: 2, partial: true });

  const restored = await standby.run(restore!);
  expect(restored).toMatchObject({
    code: 0,
    kind: "copy",
    restorePoint: `${LATE!.toISOString().slice(0, 19)}Z`,
    notes: { length: 3 },
  });
  await standby.apply();
  expect(await standby.inUse({ cluster: "prod" })).toMatchObject(
    restored.snapshots.map(({ id }) => ({ SnapshotId: id })),
  );
  expect(await standby.run(wait!)).toMatchObject({ code: 0, instances: Array(3).fill({ state: "ready" }) });
  expect(aws.iam.refusals()).toEqual([]);
});
