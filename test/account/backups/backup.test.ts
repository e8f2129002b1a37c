import { ivol } from "../../testbed/cli";
import { usePagingServer } from "../../testbed/paging";
import { database, flowed, slot } from "../clusters";

jest.mock("node:timers/promises", () => jest.requireActual("../clock"));

const aws = usePagingServer();
const backup = (...flags: string[]) =>
  ivol(["backup", "--cluster", "prod", "--group", "db", "--format", "json", ...flags]);

test("the plan names each volume but the root, and changes nothing", async () => {
  const { data, instance } = database(aws.region());
  const { code, json } = await backup();
  expect([code, aws.changes]).toEqual([1, []]);
  expect(json.snapshots).toMatchObject([{ id: null, volumeId: data.id, instanceId: instance.id, device: "/dev/xvdd" }]);
});

test("a paused slot is backed up only once its instance has ended, and the command waits for the snapshot", async () => {
  const { group, volume, start } = slot(aws.region(), "a");
  const instance = start();
  [group.desired, instance.state] = [0, "shutting-down"];
  aws.region().newSnapshots = { state: "pending" };
  aws.before("DescribeInstances", (_, count) => count === 5 && aws.region().terminate(instance));
  aws.before("DescribeSnapshots", (_, count) => count === 3 && (aws.region().snapshots[0]!.state = "completed"));
  const holders: unknown[] = [];
  aws.before("CreateSnapshot", () => holders.push(volume.attachment));

  const { code, json } = await backup("--yes");
  expect([code, holders]).toEqual([0, [undefined]]);
  expect(json.snapshots).toMatchObject([{ slot: "a", instanceId: null, state: "completed" }]);
  expect(aws.region().snapshots[0]!.tags).toMatchObject({ ...volume.tags, "ivol:backup-of": "prod/db" });
});

test("a slot whose volume stays attached is not backed up, and holds up no other", async () => {
  const stuck = slot(aws.region(), "a");
  stuck.start();
  stuck.group.desired = 0;
  slot(aws.region(), "b", 0);
  const { code, json, stderr } = await backup("--yes", "--timeout", "10m");
  expect([code, json.snapshots.map(({ state }) => state)]).toEqual([2, ["not-started", "completed"]]);
  expect(stderr).toContain("may still write to it");
});

test("a slot whose next instance takes the volumes during the wait says so, and does not wait for that one to end", async () => {
  const { start } = slot(aws.region(), "a");
  const instance = start();
  instance.state = "shutting-down";
  aws.before("DescribeVolumes", (_, count) => count === 5 && [aws.region().terminate(instance), start()]);
  const { code, stderr } = await backup("--yes", "--timeout", "10m");
  expect([code, aws.changes, flowed(stderr)]).toEqual([2, [], expect.stringContaining("has started. Run this again")]);
});

test.each([
  ["error", "failed"],
  ["pending", "Stopped waiting for 1 snapshot"],
])("a snapshot that stays in the state %s fails the backup", async (state, reason) => {
  slot(aws.region(), "a", 0);
  aws.region().newSnapshots = { state };
  expect(await backup("--yes", "--timeout", "5m")).toMatchObject({ code: 2, stderr: expect.stringContaining(reason) });
});

test.each([
  ["a slot that the group lacks", ["--slot", "c"], () => undefined, "no slot c. It has a"],
  ["a listing that breaks off", [], () => aws.refuse("DescribeVolumes", "UnauthorizedOperation"), "DescribeVolumes"],
])("with %s, nothing is taken", async (_, flags, arrange, reason) => {
  arrange(slot(aws.region(), "a", 0));
  const { code, stderr } = await backup("--yes", ...flags);
  expect([code, aws.changes]).toEqual([2, []]);
  expect(flowed(stderr)).toContain(reason);
});

test("a slot that has lost a volume fails the backup and names the device, and what is left is still backed up", async () => {
  const { group, volume, start } = slot(aws.region(), "a");
  start({ "ivol:status": "ready" });
  group.tags["ivol:persistent"] = "xvdd xvde";
  const { code, json, stderr } = await backup("--yes");
  expect([code, json.snapshots]).toMatchObject([2, [{ volumeId: volume.id, state: "completed" }]]);
  expect(stderr).toContain("The backup of slot a can't be restored: no volume exists for /dev/xvde.");
});

test("an old volume that came back from the Recycle Bin is not backed up, and holds up nothing", async () => {
  const { volume, start } = slot(aws.region(), "a");
  start();
  aws.region().volume(volume.tags, { created: new Date() });
  expect(await backup("--yes")).toMatchObject({ code: 0, json: { snapshots: [{ volumeId: volume.id }] } });
});

test("--list shows the backups newest first, and why one can't be used", async () => {
  slot(aws.region(), "a").start();
  expect(await backup("--list")).toMatchObject({ code: 1, json: { backups: [] } });
  await backup("--yes");
  aws.region().newSnapshots = { archived: true, started: new Date(Date.now() + 60_000) };
  await backup("--yes");
  const [older, newer] = aws.region().snapshots;
  const { code, json } = await backup("--list");
  expect([code, json.backups]).toMatchObject([
    0,
    [
      { slot: "a", restorable: false, reason: expect.stringContaining("is archived"), snapshotIds: [newer!.id] },
      { kind: "on-demand", region: "us-east-1", restorable: true, reason: null, takenAt: older!.started.toISOString() },
    ],
  ]);
});

test("a slot with two generations and no Auto Scaling group fails the backup, since either may be the one in use", async () => {
  const { volume } = slot(aws.region(), "a");
  aws.region().volume({ ...volume.tags, "ivol:generation": "2" });
  aws.region().groups = [];
  expect(await backup("--yes")).toMatchObject({ code: 2, stderr: expect.stringContaining("Finish the apply") });
});
