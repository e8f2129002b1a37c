import { ivol } from "../../testbed/cli";
import { daysAgo, usePagingServer } from "../../testbed/paging";
import { secondsWaited } from "../clock";
import { flowed } from "../clusters";
import { world } from "../slots/world";

jest.mock("node:timers/promises", () => jest.requireActual("../clock"));

const aws = usePagingServer();
const KEY = "arn:aws:kms:us-east-1:123456789012:key/data";
const GROUP = ["--cluster", "prod", "--group", "db"];
let db: ReturnType<typeof world>;

beforeEach(() => {
  db = world(aws.region());
  db.apply();
  db.volumesOf("b")[0]!.key = KEY;
});

const status = (...flags: string[]) => ivol(["status", ...GROUP, ...flags]);
const tag = (key: string) => (value: string) => (db.instanceOf("b").tags[key] = value);
const keyState = (state: string) => (aws.keyStates[KEY] = state);

test.each([
  ["/dev/xvdd of slot b (db): it is 90% full", tag("ivol:usage"), "xvdd=90 xvde=3", "xvdd=89 xvde=3"],
  ["store of slot b (db): it is 97% full", tag("ivol:usage"), "store=97", "store=5"],
  [
    "/dev/xvde of slot b (db): its filesystem has gone read-only",
    tag("ivol:usage"),
    "xvdd=1 xvde=3,ro",
    "xvdd=1 xvde=3",
  ],
  ["readyCheck: no response", tag("ivol:status"), "failed: readyCheck: no response", "ready"],
  ["AWS reports it as impaired", (health) => (db.volumesOf("b")[1]!.health = health), "impaired", "warning"],
  [
    `its key is disabled: run \`aws kms enable-key --key-id ${KEY} --region us-east-1\``,
    keyState,
    "Disabled",
    "Enabled",
  ],
  ["is due for deletion", keyState, "PendingDeletion", "Enabled"],
])("it fails with `%s`, and passes once that is mended", async (reason, set, broken, mended) => {
  set(broken);
  const { code, stdout } = await status();
  expect([code, flowed(stdout)]).toEqual([1, expect.stringContaining(reason)]);
  set(mended);
  expect((await status()).code).toBe(0);
});

test("each volume has its health, its use and its progress in loading, and --full-at sets the threshold", async () => {
  tag("ivol:usage")("xvdd=42");
  const [data, log] = db.volumesOf("b");
  [data!.loaded, log!.health] = [35, "insufficient-data"];
  const { code, json } = await status("--format", "json");
  expect([code, json.volumes.filter(({ slot }) => slot === "b")]).toMatchObject([
    0,
    [
      { volumeId: data!.id, device: "/dev/xvdd", health: "ok", usedPercent: 42, initializedPercent: 35 },
      { volumeId: log!.id, health: "unknown", usedPercent: null },
    ],
  ]);
  expect([(await status("--full-at", "42")).code, (await status("--full-at", "0")).code]).toEqual([1, 2]);
});

test("a slot's zone is shown when it has no instance, as in a zone that is lost", async () => {
  const [data] = db.volumesOf("b");
  aws.region().terminate(db.instanceOf("b"));
  expect((await status()).stdout).toMatch(new RegExp(`${data!.id} +ok +us-east-1a\\n`));
});

test("a roll does not start while a key is disabled, since the volume could not be attached again", async () => {
  keyState("Disabled");
  aws.region().templates["lt-1"] = [{ disks: {} }];
  for (const group of aws.region().groups) group.template = { id: "lt-1", version: "1" };
  const { code, json } = await ivol(["roll", ...GROUP, "--yes", "--format", "json"]);
  expect([code, json.holds, aws.changes]).toEqual([1, [expect.stringContaining("would not get /dev/xvdd back")], []]);
});

test("an instance that never reported points to the log that names the missing route", async () => {
  delete db.instanceOf("b").tags["ivol:status"];
  db.instanceOf("b").launched = daysAgo(1);
  for (const volume of db.volumesOf("b")) delete volume.attachment;
  const { code, stdout } = await status();
  expect([code, flowed(stdout)]).toEqual([1, expect.stringMatching(/EC2 API.*journalctl.*VPC endpoint/)]);
});

test("previous volumes are shown with their cost and the entry to remove, and are no fault", async () => {
  db.backUp(6);
  await ivol(["restore", db.file, "--group", "db", "--slot", "a", "--yes"]);
  db.apply();
  const { code, stdout } = await status();
  expect([code, flowed(stdout)]).toEqual([
    0,
    expect.stringMatching(/2 volumes \(200 GiB, \$16.00 a month\).*slot a of db, remove the entry `generation: 1`/),
  ]);
});

describe("--wait", () => {
  test("returns when every slot is ready, also after a failure that passed", async () => {
    const states = ["starting", "failed: readyCheck: starting up", "starting", "ready"];
    aws.before("DescribeAutoScalingGroups", () => states.length > 0 && tag("ivol:status")(states.shift()!));
    expect([(await status("--wait", "10m")).code, states]).toEqual([0, []]);
  });

  test.each(["starting", undefined])("fails at its deadline for a slot whose tag is %s", async (state) => {
    if (state) tag("ivol:status")(state);
    else delete db.instanceOf("b").tags["ivol:status"];
    const before = secondsWaited();
    const { code, stdout } = await status("--wait", "2m");
    expect([code, stdout, secondsWaited() - before > 60]).toEqual([
      1,
      expect.stringContaining("Stopped waiting for slot b"),
      true,
    ]);
  });
});
