// What audit and cleanup make of a slot's volumes and backups, and of the Recycle Bin.
import { ivol } from "../../testbed/cli";
import { usePagingServer } from "../../testbed/paging";
import { byId, flowed, PROD } from "../clusters";
import { world } from "../slots/world";

const aws = usePagingServer();
let db: ReturnType<typeof world>;
beforeEach(() => (db = world(aws.region())).apply());

const audit = (...args: string[]) => ivol(["audit", "--cluster", "prod", ...args]);
const json = async () => (await audit("--format", "json")).json;
const cleanup = (...args: string[]) => ivol(["cleanup", "--format", "json", "--yes", ...args]);

async function restore() {
  db.backUp(0);
  expect(await ivol(["restore", db.file, "--group", "db", "--slot", "a", "--yes"])).toMatchObject({ code: 0 });
  db.apply();
  return db.volumesOf("a", "1");
}

test("previous volumes are shown with their cost and the entry to remove, and cleanup never deletes them", async () => {
  const previous = await restore();
  for (const { code, stdout } of [await audit(), await ivol(["audit"])]) {
    expect(flowed(stdout)).toContain("Kept from before a restore: 2 volumes (200 GiB, $16.00 a month).");
    expect([code, stdout.match(new RegExp(`^  ${previous[0].id} .*`, "gm"))]).toEqual([
      0,
      [expect.stringMatching(/ a .*generation: 1/)],
    ]);
  }
  for (const instance of aws.region().instances) aws.region().terminate(instance);
  const ids = previous.map(({ id }) => id);
  expect(byId((await cleanup(...ids)).json, "hold")).toEqual({ [ids[0]]: "previous", [ids[1]]: "previous" });
  await cleanup("--cluster", "prod");
  expect(aws.changes).toEqual([]);
});

test("an old volume that comes back from the Recycle Bin is a retained volume, and its slot is still up", async () => {
  const { id } = aws.region().volume({ ...db.volumesOf("a")[0].tags });
  const report = await audit("--format", "json");
  expect([report.code, byId(report.json, "fate")[id], byId(report.json, "reason")[id]]).toEqual([
    1,
    "retained",
    "stray",
  ]);
  expect(report.json.slots[0]).toMatchObject({ slot: "a", state: "running", slotState: "up" });
  expect(byId((await cleanup(id)).json, "outcome")).toEqual({ [id]: "deleted" });
});

test("while its slot is not up, a cleanup of the cluster deletes neither of two volumes for one device", async () => {
  aws.region().volume({ ...db.volumesOf("a")[0].tags });
  for (const instance of aws.region().instances) aws.region().terminate(instance);
  const holds = Object.values(byId((await cleanup("--cluster", "prod")).json, "hold"));
  expect([new Set(holds), aws.changes]).toEqual([new Set(["slot", "slot-not-up"]), []]);
});

test("a slot that has volumes but no Auto Scaling group is down, and its volumes are held", async () => {
  db.removeGroup("a");
  expect((await json()).slots).toMatchObject([{ slotState: "down", reason: "it has no Auto Scaling group" }, {}, {}]);
  const holds = byId((await cleanup("--cluster", "prod")).json, "hold");
  expect([Object.values(holds), aws.changes]).toEqual([["slot-without-group", "slot-without-group"], []]);
});

test("a long list of backups is one row for each slot, priced by what the snapshots hold", async () => {
  for (let at = 0; at < 168; at++) db.backUp(at, "ab", { written: at === 167 ? 50 : 40 });
  const { stdout } = await audit();
  expect(stdout.match(/^ {2}db .* to .*/gm)).toEqual(
    ["a", "b"].map((slot) => expect.stringMatching(`db +${slot} +168 +2026-03-01 to 2026-03-07 +\\$5.00 to \\$673.00`)),
  );
  expect(stdout).not.toContain("snap-");
  expect(flowed(stdout)).toContain(
    "After it, prod would cost at least $10.00 a month. Its 336 backups would never expire. It would also pay for the " +
      "final snapshots of 2 volumes",
  );
  const { snapshotCost, totals, snapshots } = await json();
  expect([snapshots.length, snapshotCost]).toEqual([672, { minMonthlyUsd: 10, maxMonthlyUsd: 1346 }]);
  expect(totals.snapshotsMonthlyUsd).toBe(672 * 5);
});

test("after a teardown, every slot's backups are listed in the same way, however many it has", async () => {
  for (const at of [0, 1, 2, 3]) db.backUp(at, at === 0 ? "ab" : "a");
  for (const slot of "abc") {
    db.destroy(db.volumesOf(slot), 30);
    db.removeGroup(slot);
  }
  for (const { stdout } of [await audit(), await ivol(["audit"])]) {
    expect(stdout.match(/(?<=\n)\S.*: \d+ snapshots/g)).toEqual(["Backups that never expire: 16 snapshots"]);
    expect(stdout.match(/(?<= db +)[abc] .*/g)).toEqual(
      [/a +4 .* policy is deleted/, /a +1 .* final/, /b +1 .* policy is deleted/, /b +1 .* final/, /c +1 .* final/].map(
        (row) => expect.stringMatching(row),
      ),
    );
  }
  expect(flowed((await audit()).stdout)).toContain(
    "The cluster still has 16 snapshots ($30.00 to $80.00 a month). In all, it costs at least $30.00 a month.",
  );
});

test("a teardown's preview names the volumes that leave no final snapshot, and does not price one", async () => {
  for (const { tags } of db.volumesOf("a")) tags["ivol:final-snapshot"] = "false";
  expect((await json()).teardown).toMatchObject({
    volumesWithoutFinalSnapshot: 2,
    unmeasuredVolumes: 4,
    maxMonthlyUsd: 20,
  });
  expect(flowed((await audit()).stdout)).toContain("2 volumes would leave no final snapshot.");
});

describe("the Recycle Bin", () => {
  function binned(snapshotTags?: Record<string, string>) {
    const volume = aws.region().volume({}, { size: 300 });
    aws.region().remove(volume);
    aws.region().recycleBin.push(volume);
    if (snapshotTags) aws.region().snapshot(volume.id, snapshotTags);
    return volume.id;
  }

  test.each([
    ["text", /300 GiB +\$24\.00 +\d{4}-\d\d-\d\d/],
    ["markdown", /\$24\.00 \| \d{4}-/],
    ["csv", /^recycle-bin,.*,24\.00,.*,\d{4}-[^,]*Z$/m],
    ["html", /\$24\.00[^]*in the Recycle Bin until \d{4}-/],
    ["prometheus", /recycle_bin_monthly_usd\{.*\} 24\n[^]*recycle_bin_expiry_timestamp_seconds\{.*\} \d{10}/],
  ])("is listed in %s with each volume's cost and expiry", async (format, pattern) => {
    const id = binned();
    const { code, stdout } = await ivol(["audit", "--format", format]);
    expect([code, stdout.includes(id), stdout]).toEqual([0, true, expect.stringMatching(pattern)]);
  });

  test("of a cluster's audit leaves out only the volumes that are known to be another's", async () => {
    const [own, unknown] = [binned(PROD), binned(), binned({ "ivol:cluster": "dev" })];
    expect((await json()).recycleBin).toMatchObject([
      { id: own, cluster: "prod", sizeGiB: 300, monthlyUsd: 24, expiresAt: expect.any(String) },
      { id: unknown, cluster: null },
    ]);
  });

  test("makes the audit partial if it can't be listed", async () => {
    aws.refuse("ListVolumesInRecycleBin", "UnauthorizedOperation");
    expect(await audit()).toMatchObject({ code: 2, stderr: expect.stringContaining("ivol schema iam audit") });
  });
});
