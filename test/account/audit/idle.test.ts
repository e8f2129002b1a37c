import fc from "fast-check";
import { ivol } from "../../testbed/cli";
import { ACCOUNT, type StoredRegion, usePagingServer } from "../../testbed/paging";
import { database, flowed, PROD, slot } from "../clusters";

const aws = usePagingServer();
let region: StoredRegion;
beforeEach(() => void (region = aws.region()));

const audit = (...args: string[]) => ivol(["audit", "--format", "json", ...args]);
const rowsOf = (report) => [...report.volumes, ...report.snapshots];
const field = (report, name: string) => Object.fromEntries(rowsOf(report).map((row) => [row.id, row[name]]));
const forImage = (image: string) => ({ description: `Created by CreateImage(i-0123) for ${image}` });
const FINAL = { ...PROD, "ivol:slot": "a", "ivol:device": "/dev/xvdd" };

test("with no cluster, all that serves no running instance is listed, with its owner and why", async () => {
  const running = database(region);
  const stopped = database(region, { cluster: "dev", tagged: false });
  stopped.instance.state = "stopped";
  const [retained, paused] = [region.volume(PROD), slot(region, "p", 0).volume];
  const expected = [
    [retained, "retained", "prod"],
    [paused, "reserved", "prod"],
    [stopped.root, "stopped", "dev"],
    [stopped.data, "stopped", "dev"],
    [region.snapshot("vol-1", FINAL), "final", "prod"],
    [region.snapshot("vol-2", { ...PROD, "ivol:cleanup": "vol-2" }), "final", "prod"],
    [region.snapshot(running.data.id, { "ivol:backup": "1", "ivol:backup-of": "prod/db" }), "abandoned-backup", "prod"],
    [region.snapshot("vol-3"), "volume-gone", null],
    [region.snapshot(running.root.id, {}, forImage("ami-dead")), "image-gone", null],
    [region.snapshot(retained.id), "volume-idle", "prod"],
    [region.snapshot(stopped.data.id), "volume-idle", "dev"],
  ] as const;
  region.snapshot(running.data.id, PROD);
  region.images["ami-1"] = { "/dev/xvda": { snapshot: region.snapshot("vol-4").id } };
  region.images["ami-2"] = {};
  region.snapshot("vol-5", {}, { ...forImage("ami-2"), state: "pending" });

  const { json } = await audit();
  expect(
    rowsOf(json)
      .map(({ id, idle, cluster, account }) => [id, idle, cluster, account])
      .sort(),
  ).toEqual(expected.map(([{ id }, ...rest]) => [id, ...rest, ACCOUNT]).sort());
  expect(json.totals).toEqual({
    ...{ retainedGiB: 100, monthlyUsd: 8, snapshotsMonthlyUsd: 10 },
    ...{ stoppedMonthlyUsd: 48, otherSnapshotsMonthlyUsd: 25, listedMonthlyUsd: 99, gp2SavingMonthlyUsd: 0 },
    ...{ minListedMonthlyUsd: 99, recycleBinMonthlyUsd: 0 },
  });
  const text = (await ivol(["audit"])).stdout;
  expect(flowed(text)).toMatch(/^Idle: 4 volumes and 7 snapshots, at least \$99.00 a month. Retained: 1 volume/);
  const backups = [expected[4], expected[6]];
  for (const [{ id }] of expected.filter((row) => !backups.includes(row)))
    expect(text.match(new RegExp(`^  ${id} `, "gm"))).toHaveLength(1);
  expect(text).toMatch(
    /^Backups that never expire: 2 snapshots.*\n.*\n.* final snapshots\n.* taken by `ivol backup`$/m,
  );
});

test("the page offers no command for a newest backup, a copy or another tool's snapshot, and names that tool", async () => {
  const commands = async () => (await ivol(["audit", "--format", "html"])).stdout.match(/ivol cleanup .*? --region/g);
  const backUp = (id: string) => region.snapshot(id, { "ivol:backup": id, "ivol:backup-of": "prod/db" });
  backUp(database(region).data.id);
  region.snapshot("vol-1", FINAL);
  region.snapshot("vol-ffffffff");
  for (const key of ["velero.io/backup", "CSIVolumeSnapshotName", "aws:backup:source-resource"]) {
    region.snapshot("vol-2", { ...PROD, [key]: "x" });
  }
  expect(await commands()).toBeNull();
  for (const format of ["html", "text", "csv", "json"]) {
    const { stdout } = await ivol(["audit", "--format", format]);
    for (const tool of ["Velero", "the EBS CSI driver", "AWS Backup"]) expect(stdout).toContain(tool);
  }
  backUp("vol-3");
  expect(await commands()).toBeNull();
  region.snapshot("vol-3", { "ivol:backup": "another", "ivol:backup-of": "prod/db" });
  const { id } = region.snapshot("vol-4", PROD);
  expect(await commands()).toEqual(["ivol cleanup --cluster prod --backups --region", `ivol cleanup ${id} --region`]);
});

test("snapshots and stopped instances alone are nothing to act on", async () => {
  database(region).instance.state = "stopped";
  region.snapshot("vol-1", FINAL);
  expect(await audit()).toMatchObject({ code: 0, json: { totals: { monthlyUsd: 0, listedMonthlyUsd: 53 } } });
});

test("every retained volume and sourceless snapshot of a cluster's audit is in the audit of none, once", async () => {
  const tags = fc.constantFrom({}, PROD, FINAL, { KubernetesCluster: "dev" }, { ...PROD, KubernetesCluster: "dev" });
  const item = fc.record({
    tags,
    state: fc.constantFrom("detached", "running", "stopped", "gone"),
    image: fc.boolean(),
  });
  const property = fc.asyncProperty(fc.array(item, { minLength: 6 }), async (items) => {
    aws.reset();
    const region = aws.region();
    for (const { tags, state, image } of items) {
      const attached = () => region.instance(null, { "/dev/xvda": { tags } }, { state }).volumes[0]!;
      const id = state === "gone" ? "vol-0" : (state === "detached" ? region.volume(tags) : attached()).id;
      const snapshot = region.snapshot(id, tags).id;
      if (image) region.images[`ami-${snapshot}`] = { "/dev/xvda": { snapshot } };
    }
    const all = rowsOf((await audit()).json).map(({ id }) => id);
    expect(new Set(all).size).toBe(all.length);
    for (const cluster of ["prod", "dev"]) {
      const due = rowsOf((await audit("--cluster", cluster)).json).filter(
        ({ fate, volumeId }) => fate === "retained" || volumeId === "vol-0",
      );
      expect(all).toEqual(expect.arrayContaining(due.map(({ id }) => id)));
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 12 });
});

test.each(["UnauthorizedOperation", "Unsupported"])("%s for the images makes the audit partial", async (code) => {
  region.snapshot("vol-1");
  aws.refuse("DescribeImages", code);
  expect(await audit()).toMatchObject({ code: 2, stderr: expect.stringContaining("ec2:DescribeImages failed") });
});

test("no snapshot's volume is called gone when the volumes were not listed", async () => {
  region.snapshot(database(region).data.id);
  aws.refuse("DescribeVolumes", "UnauthorizedOperation");
  expect(await audit()).toMatchObject({ code: 2, json: { snapshots: [] } });
});

describe("--by-tag", () => {
  test("sums by each key, with the tag of the instance or the volume where a row has none", async () => {
    const volume = region.volume({ team: "data", centre: "42" });
    const inherited = region.snapshot(volume.id);
    const own = region.snapshot(volume.id, { team: "web" });
    const [root] = region.instance(null, { "/dev/xvda": {} }, { state: "stopped", tags: { team: "data" } }).volumes;
    const untagged = region.volume();
    const { json } = await audit("--by-tag", "team", "--by-tag", "centre", "--by-tag", "team");
    // Two snapshots of one volume may share all their blocks.
    expect(json.byTag).toEqual([
      { key: "team", value: "data", count: 3, monthlyUsd: 21, minMonthlyUsd: 16 },
      { key: "team", value: null, count: 1, monthlyUsd: 8, minMonthlyUsd: 8 },
      { key: "team", value: "web", count: 1, monthlyUsd: 5, minMonthlyUsd: 5 },
      { key: "centre", value: null, count: 2, monthlyUsd: 16, minMonthlyUsd: 16 },
      { key: "centre", value: "42", count: 3, monthlyUsd: 18, minMonthlyUsd: 13 },
    ]);
    expect(field(json, "tags")).toMatchObject({
      ...{ [inherited.id]: { team: "data" }, [own.id]: { team: "web", centre: "42" } },
      ...{ [root!.id]: { team: "data" }, [untagged.id]: { team: null } },
    });
    expect((await ivol(["audit", "--by-tag", "team"])).stdout).toMatch(/By team:\n.*\n {2}data +\$16.00 +3\n/);
  });

  test("adds a column for each key to the CSV, in a position that never moves and never under one's title", async () => {
    region.volume({ team: "=data", region: "emea" });
    const args = ["team", "region", "constructor"].flatMap((key) => ["--by-tag", key]);
    const [head, row] = (await ivol(["audit", "--format", "csv", ...args])).stdout.split("\n");
    expect(head).toMatch(
      /,monthlyUsd,prices,partial,account,accountName,idle,team,tag:region,constructor,minMonthlyUsd,/,
    );
    expect(row).toMatch(new RegExp(`,false,${ACCOUNT},,retained,'=data,emea,,,,,$`));
  });

  test("says when nothing has the key, and offers a near one", async () => {
    region.volume({ Team: "data" });
    expect((await audit("--by-tag", "team")).json.notes).toEqual([
      "No volume or snapshot has the tag team. Did you mean Team?",
    ]);
  });
});
