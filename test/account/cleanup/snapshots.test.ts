import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { BIN, ivol } from "../../testbed/cli";
import { badReply, PROXY_PAGE, Refusal, type StoredRegion, usePagingServer } from "../../testbed/paging";
import { flowed, PROD } from "../clusters";

jest.mock("node:timers/promises", () => jest.requireActual("../clock"));

const aws = usePagingServer();
let region: StoredRegion;
beforeEach(() => void (region = aws.region()));

const COMMAND = ["cleanup", "--cluster", "prod", "--yes"];
const prod = (...args: string[]) => ivol([...COMMAND, "--format", "json", ...args]);
const leftover = () => region.volume({ ...PROD });
const attachment = { instanceId: "i-0other", device: "/dev/xvdf", deleted: false };

/** New snapshots stay pending, and `step` runs before each poll for them, with the poll's number. */
function whileWaiting(step: (poll: number) => unknown) {
  region.newSnapshots = { state: "pending", percent: 40 };
  aws.before("DescribeSnapshots", (_, count) => count > 1 && step(count - 1));
}

test("it waits until one shows and completes", async () => {
  leftover();
  const states = ["absent", "pending", "completed"];
  let snapshot;
  aws.before("DescribeSnapshots", () => {
    if (!(snapshot ??= region.snapshots[0])) return;
    expect(region.volumes).toHaveLength(1);
    snapshot.state = states.shift();
    region.snapshots = snapshot.state === "absent" ? [] : [snapshot];
  });
  expect([(await prod()).code, states, region.volumes]).toEqual([0, [], []]);
});

test("one that someone deletes keeps its volume", async () => {
  const volume = leftover();
  aws.before("DescribeSnapshots", () => (region.snapshots = []));
  const { code, stderr } = await prod();
  expect([code, region.volumes, stderr]).toEqual([2, [volume], expect.stringContaining("did not complete (gone)")]);
});

test("one that fails keeps its volume, and only its own", async () => {
  const [unlucky] = [leftover(), leftover()];
  aws.before("DescribeSnapshots", () => region.snapshots[0] && (region.snapshots[0].state = "error"));
  const { code, stderr } = await prod();
  expect([code, region.volumes, stderr]).toEqual([2, [unlucky], expect.stringContaining("did not complete (error)")]);
});

test.each(["CreateSnapshot", "DescribeSnapshots"])("a refusal of %s deletes nothing", async (action) => {
  leftover();
  aws.refuse(action, "UnauthorizedOperation", (_, count) => action === "CreateSnapshot" || count > 1);
  const { code, stderr, json } = await prod();
  expect(stderr).toContain(`us-east-1: ec2:${action} failed`);
  expect([code, json.partial, json.volumes[0].outcome, region.volumes.length]).toEqual([2, true, "failed", 1]);
});

test.each(["completed", "pending"])("an earlier run's %s snapshot never stands for the volume", async (state) => {
  const { id } = leftover();
  const earlier = region.snapshot(id, { "ivol:cleanup": id }, { state, description: `ivol cleanup of ${id}` });
  const { json } = await prod();
  expect(region.snapshots).toEqual([earlier, expect.objectContaining({ id: json.volumes[0].snapshotId })]);
  expect(earlier.tags).toEqual({ "ivol:cleanup": id });
});

test.each([
  ["its own is pending", 0],
  ["only another's is pending", 1],
])("a volume that is attached and detached again while %s is kept", async (_, slow) => {
  const [used, other] = [leftover(), leftover()];
  whileWaiting((poll) => {
    used.attachment = poll === 2 ? attachment : undefined;
    region.snapshots.forEach((snapshot, at) => (snapshot.state = poll > 4 || at !== slow ? "completed" : "pending"));
  });
  const { code, stdout } = await ivol(COMMAND);
  expect([code, region.volumes]).toEqual([1, [used]]);
  expect(flowed(stdout)).toMatch(
    `Other snapshots that this run created, and that are billed: snapshot volume size age a month state ${region.snapshots[0]!.id} ${used.id}`,
  );
  expect(region.snapshots.map(({ volumeId, tags }) => [volumeId, tags["ivol:volume-deleted"]])).toEqual([
    [used.id, "false"],
    [other.id, "true"],
  ]);
});

test.each([
  ["a broken connection", badReply()],
  ["a proxy's page", badReply(PROXY_PAGE)],
  ["a server's error", () => Promise.reject(new Refusal("InternalError", "Try again.", 500))],
])("one whose reply is lost to %s is found, named and not made twice", async (_, lose) => {
  leftover();
  aws.after("CreateSnapshot", lose);
  whileWaiting((poll) => Object.assign(region.snapshots[0]!, { unlisted: poll < 3, state: "completed" }));
  const { code, json, stderr } = await prod();
  const [{ id }] = region.snapshots;
  expect([code, region.snapshots.length, json.snapshots]).toMatchObject([0, 1, [{ id, outcome: "taken" }]]);
  expect(stderr).toContain(`started ${id}`);
});

test("one with no reply that never shows keeps its volume, and the error says how to know it", async () => {
  const volume = leftover();
  region.newSnapshots = { unlisted: true };
  aws.after("CreateSnapshot", badReply());
  const { code, stderr } = await prod();
  expect([code, region.volumes]).toEqual([2, [volume]]);
  expect(stderr).toContain(`its description is "${region.snapshots[0]!.description}"`);
});

test("a request for one that is throttled is repeated", async () => {
  leftover();
  aws.before(
    "CreateSnapshot",
    (_, count) => count === 1 && Promise.reject(new Refusal("RequestLimitExceeded", "Slow down.", 503)),
  );
  expect([(await prod()).code, region.snapshots.length, region.volumes]).toEqual([0, 1, []]);
});

test("a long wait says so each minute, ends at --timeout, names its snapshots and starts no more", async () => {
  const volumes = Array.from({ length: 21 }, leftover);
  whileWaiting(() => undefined);
  const { code, json, stderr } = await prod("--timeout", "5m");
  expect([code, region.volumes, region.snapshots.length]).toEqual([2, volumes, 20]);
  expect(json.snapshots).toMatchObject(region.snapshots.map(({ id }) => ({ id, outcome: "incomplete" })));
  expect(stderr.match(/Waiting for 20 snapshots in us-east-1, at 40% or more/g)).toHaveLength(5);
  expect(stderr).toMatch(/did not complete within --timeout[^]*--timeout ran out before every snapshot was started/);
});

test("interrupted while it waits, it has named its snapshots off a terminal, and the next run takes new ones", async () => {
  const volumes = [leftover(), leftover()];
  const child = spawn(process.execPath, [BIN, ...COMMAND], { env: process.env });
  whileWaiting((poll) => poll === 2 && child.kill("SIGINT"));
  const [stderr, ending] = await Promise.all([text(child.stderr), once(child, "close")]);
  expect([ending, region.volumes]).toEqual([[null, "SIGINT"], volumes]);
  expect(stderr).toMatch(new RegExp(`${region.snapshots.map(({ id }) => id).join("[^]*")}[^]*Waiting for 2 snapshots`));

  aws.forgetFaults();
  region.newSnapshots = {};
  expect([(await prod()).code, region.volumes, region.snapshots.length]).toEqual([0, [], 4]);
});
