// A plan from an empty state only creates resources. With --live, it fails if the account already has them.
import { join } from "node:path";
import { ivol } from "../testbed/cli";
import { scratch } from "../testbed/files";
import { usePagingServer } from "../testbed/paging";
import { brief, changed, jsonOf, planOf } from "./plans";

const aws = usePagingServer();

const SLOT = { "ivol:cluster": "prod", "ivol:group": "db", "ivol:slot": "a" };
const VOLUME = { ...SLOT, "ivol:device": "/dev/xvdd" };
const tag = Object.entries(SLOT).map(([key, value]) => ({ key, value }));
const newVolume = (tags = {}, more = {}) =>
  changed("aws_ebs_volume.a", null, { size: 500, tags: { ...VOLUME, ...tags }, ...more });
const newGroup = (more = {}) => changed("aws_autoscaling_group.a", null, { name: "db_a.prod", tag, ...more });
const running = (name: string, tags = SLOT, more = {}) =>
  aws.region().instance(aws.region().group(name), { "/dev/xvda": {} }, { tags, ...more });
const live = async (...changes: object[]) => (await jsonOf(planOf(...changes), "--live")).json;
const failing = async (...changes: object[]) =>
  (await live(...changes)).findings.filter(({ fails }) => fails).map(brief);

test("a slot that the account has is not created again on blank volumes", async () => {
  const [volume, instance] = [aws.region().volume(VOLUME), running("db_a.prod")];
  const { passed, verdict, findings } = await live(newVolume(), newGroup());
  expect([passed, verdict]).toEqual([
    false,
    "This plan creates 1 volume (500 GiB) that the account already has. It creates 1 group that the account already has.",
  ]);
  expect(findings).toMatchObject([
    { kind: "disruption", address: "aws_autoscaling_group.a", message: expect.stringContaining(instance.id) },
    { kind: "disruption", address: "aws_ebs_volume.a", device: "/dev/xvdd", volumeIds: [volume.id] },
  ]);
});

test("a first deploy passes", async () => {
  expect(await live(newVolume(), newGroup())).toMatchObject({ passed: true, findings: [], notes: [] });
});

test("another plan's state does not excuse a duplicate, unless that plan deletes the original", async () => {
  const stored = { id: aws.region().volume(VOLUME).id, size: 100 };
  const duplicatesBeside = async (after: object | null) => {
    const plans = { "a.json": planOf(changed("aws_ebs_volume.a", stored, after)), "b.json": planOf(newVolume()) };
    const folder = scratch(
      Object.fromEntries(Object.entries(plans).map(([name, plan]) => [name, JSON.stringify(plan)])),
    );
    const files = Object.keys(plans).map((name) => join(folder, name));
    const { json } = await ivol(["review", ...files, "--live", "--format", "json"]);
    return json.findings.filter(({ kind }) => kind === "disruption").length;
  };
  expect([await duplicatesBeside(stored), await duplicatesBeside(null)]).toEqual([1, 0]);
});

test("credentials for another account than the plan's can't clear it", async () => {
  const arn = "arn:aws:autoscaling:us-east-1:999999999999:autoScalingGroup:1:autoScalingGroupName/other";
  const plan = planOf(changed("aws_autoscaling_group.other", { name: "other", arn }), newVolume());
  expect(await jsonOf(plan, "--live")).toMatchObject({ code: 2, stderr: expect.stringContaining("999999999999") });
});

describe("a new volume", () => {
  test.each([
    ["the same device under its other name", { "ivol:device": "/dev/sdd" }, 1],
    ["a later generation", { "ivol:generation": "2" }, 1],
    ["another device", { "ivol:device": "/dev/xvde" }, 0],
    ["another slot", { "ivol:slot": "b" }, 0],
    ["another cluster", { "ivol:cluster": "staging" }, 0],
  ])("beside one of %s", async (_, tags, count) => {
    aws.region().volume({ ...VOLUME, ...tags });
    expect(await failing(newVolume())).toHaveLength(count);
  });

  test("of a later generation is a restore", async () => {
    aws.region().volume(VOLUME);
    expect(await failing(newVolume({ "ivol:generation": "2" }))).toEqual([]);
  });

  test("is looked for in its own region, so a standby passes", async () => {
    aws.region().volume(VOLUME);
    expect(await failing(newVolume({}, { region: "us-west-2" }))).toEqual([]);
    aws.region("us-west-2").volume(VOLUME);
    expect(await failing(newVolume({}, { region: "us-west-2" }))).toHaveLength(1);
  });

  test("leaves one that the state holds to its own findings, unless the plan forgets it", async () => {
    const stored = { id: aws.region().volume(VOLUME).id, size: 100 };
    const old = (actions: string[]) => changed("aws_ebs_volume.old", stored, null, { actions });
    expect(await failing(newVolume(), old(["delete"]))).toEqual(["FAIL data-loss ebs_volume.old - 1×100"]);
    expect(await failing(newVolume(), old(["forget"]))).toEqual(["FAIL disruption ebs_volume.a /dev/xvdd 1×500"]);
  });
});

describe("a new group", () => {
  test("is recognised by its tags under another name, and by its name without tags", async () => {
    running("older-name");
    expect(await failing(newGroup())).toHaveLength(1);
    expect(await failing(newGroup({ name: "older-name", tag: [] }))).toHaveLength(1);
    expect(await failing(changed("aws_eks_node_group.a", null, { tags: SLOT }))).toHaveLength(1);
    expect(await failing(newGroup({ tag: [] }))).toEqual([]);
  });

  test("may take the place of one that the state holds", async () => {
    running("older-name");
    expect(await failing(newGroup(), changed("aws_autoscaling_group.old", { name: "older-name" }))).toEqual([]);
  });

  test("is no duplicate of another slot, of an instance that is terminating, or of one in no group", async () => {
    running("db_b.prod", { ...SLOT, "ivol:slot": "b" });
    running("db_a.prod", SLOT, { state: "shutting-down" });
    aws.region().instance(null, { "/dev/xvda": {} }, { tags: SLOT });
    expect(await failing(newGroup())).toEqual([]);
  });
});
