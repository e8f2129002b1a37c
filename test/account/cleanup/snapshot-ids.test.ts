import { ivol } from "../../testbed/cli";
import { daysAgo, type StoredRegion, type StoredSnapshot, usePagingServer } from "../../testbed/paging";
import { flowed, PROD, slot } from "../clusters";

const aws = usePagingServer();
let region: StoredRegion;
beforeEach(() => void (region = aws.region()));

const cleanup = (...args: string[]) => ivol(["cleanup", "--format", "json", "--yes", ...args]);
const byAge = () => cleanup("--cluster", "prod", "--snapshots", "--older-than", "1d");
const ours = () => region.snapshot("vol-1", { ...PROD, "ivol:cleanup": "vol-1" }, { started: daysAgo(2) });
const from = ({ id }: StoredSnapshot) => ({ "/dev/xvdd": { snapshot: id } });

test("a snapshot is deleted by its id, only with --yes, and no other", async () => {
  const [named, other] = [region.snapshot("vol-1"), region.snapshot("vol-1")];
  const plan = await ivol(["cleanup", named.id]);
  expect(flowed(plan.stdout)).toMatch(/would delete 1 snapshot .* That data can't be recovered/);
  expect([plan.code, aws.changes]).toEqual([1, []]);
  expect([(await cleanup(named.id)).code, region.snapshots]).toEqual([0, [other]]);
  expect(await cleanup(named.id)).toMatchObject({
    code: 0,
    json: { notes: [expect.stringContaining("Already deleted")] },
  });
});

test.each<[string, number, (snapshot: StoredSnapshot) => unknown]>([
  ["keep", 0, ({ tags }) => (tags["Ivol:Keep"] = "")],
  ["shared", 0, ({ tags }) => (tags["kubernetes.io/cluster/prod"] = "shared")],
  ["slot", 0, ({ id }) => (slot(region, "a").volume.snapshot = id)],
  ["unavailable", 1, (snapshot) => (snapshot.state = "pending")],
  ["other-account", 1, (snapshot) => (snapshot.sharedWith = ["444455556666"])],
  ["other-account", 1, (snapshot) => (snapshot.sharedWith = ["all"])],
  ["image", 1, (snapshot) => (region.images["ami-1"] = from(snapshot))],
  ["template", 1, (snapshot) => (region.configurations.old = { disks: from(snapshot) })],
  [
    "template",
    1,
    (snapshot) => {
      // Neither the default version nor the latest, and on a later page.
      const versions = Array.from({ length: 250 }, (_, at) => ({ disks: at === 220 ? from(snapshot) : {} }));
      region.templates = { "lt-1": [{ disks: {} }], "lt-2": versions };
    },
  ],
])("%s holds a snapshot, named by id or chosen by age", async (hold, code, arrange) => {
  const snapshot = ours();
  arrange(snapshot);
  const held = { snapshots: [{ outcome: "skipped", hold }] };
  expect(await cleanup(snapshot.id)).toMatchObject({ code, json: held });
  expect(await byAge()).toMatchObject({ code: 0, json: held });
  expect(aws.changes).toEqual([]);
});

test("the text names what uses it", async () => {
  const snapshot = ours();
  region.templates["lt-1"] = [{ disks: from(snapshot) }];
  expect((await ivol(["cleanup", snapshot.id])).stdout).toMatch(
    /launch configuration uses it.\n.*\n.*lt-1 version 1\n/,
  );
});

test("it looks at the tags again before it deletes", async () => {
  const snapshot = ours();
  aws.after("DescribeImages", () => (snapshot.tags["ivol:keep"] = "true"));
  expect([(await cleanup(snapshot.id)).json.snapshots[0].hold, aws.changes]).toEqual(["keep", []]);
});

test("snapshots whose sharing can't be read are held, and not each of them is asked about", async () => {
  const snapshots = Array.from({ length: 30 }, ours);
  aws.refuse("DescribeSnapshotAttribute", "UnauthorizedOperation");
  const held = snapshots.map(() => ({ outcome: "skipped", hold: "sharing-unknown" }));
  expect(await byAge()).toMatchObject({ code: 2, json: { snapshots: held } });
  expect(aws.count("DescribeSnapshotAttribute")).toBeLessThanOrEqual(10);
  expect(aws.changes).toEqual([]);
});

const LISTINGS = ["DescribeImages", "DescribeLaunchTemplates", "DescribeLaunchConfigurations"];

test.each([...LISTINGS, "DescribeVolumes"])("without %s no snapshot is deleted by id", async (action) => {
  aws.refuse(action, "UnauthorizedOperation");
  expect([(await cleanup(ours().id)).code, aws.changes]).toEqual([2, []]);
});

test.each(LISTINGS)(
  "without %s, --snapshots deletes nothing and names the command that prints its policy",
  async (action) => {
    ours();
    aws.refuse(action, "UnauthorizedOperation");
    expect(await byAge()).toMatchObject({ code: 2, stderr: expect.stringContaining("ivol schema iam cleanup") });
    expect(aws.changes).toEqual([]);
  },
);

test.each([
  [["vol-1"], "not both"],
  [["--cluster", "dev"], "to the cluster dev"],
])("with %j it is refused", async (args, message) => {
  const { code, stderr } = await cleanup(ours().id, ...args);
  expect([code, aws.changes, stderr]).toEqual([2, [], expect.stringContaining(message)]);
});
