import { ivol } from "../../testbed/cli";
import { type Disks, type StoredRegion, type Tags, usePagingServer } from "../../testbed/paging";
import { AUTO_MODE, flowed, KOPS, PROD } from "../clusters";

jest.mock("node:timers/promises", () => jest.requireActual("../clock"));

const aws = usePagingServer();
let region: StoredRegion;
beforeEach(() => {
  region = aws.region();
  region.configurations.db = { disks: { "/dev/xvda": {}, "/dev/xvdd": { deleted: false }, "/dev/xvde": {} } };
});

const protect = (...args: string[]) => ivol(["protect", ...args]);
const prod = (...args: string[]) => protect("--cluster", "prod", "--yes", ...args);
const flags = (instance) => instance.volumes.map(({ attachment }) => attachment.deleted);

/** An instance that deletes all three volumes, of a group that now retains /dev/xvdd. */
function outdated(disks: Disks = {}, { name = "db.prod", tags = PROD as Tags } = {}) {
  const group = region.groups.find((each) => each.name === name) ?? region.group(name, tags, { configuration: "db" });
  return region.instance(group, { "/dev/xvda": {}, "/dev/xvdd": {}, "/dev/xvde": {}, ...disks });
}

test("without --yes it prints its plan and changes nothing", async () => {
  outdated();
  const { code, stdout } = await protect("--cluster", "prod");
  expect([code, aws.changes]).toEqual([1, []]);
  expect(stdout).toMatch(/^This would protect 1 volume and tag 3 volumes/);
});

test("it retains what the group says to, tags the volumes, and then has nothing to change", async () => {
  const instance = outdated({ "/dev/xvdd": { tags: { "ivol:retain": "false" } } });
  const other = outdated({}, { name: "db.prod-2", tags: { "ivol:cluster": "prod-2" } });
  const [root, data] = instance.volumes;
  const { code, json } = await prod("--format", "json");
  expect(json.differences).toMatchObject([
    { instanceId: instance.id, volumeId: data!.id, declared: false, actual: true, outcome: "changed" },
  ]);
  expect([code, flags(instance), flags(other)]).toEqual([0, [true, false, true], [true, true, true]]);
  expect(data!.tags).toEqual({ ...PROD, "ivol:device": "/dev/xvdd", "ivol:retain": "true" });
  expect(root!.tags).toEqual({ ...PROD, "ivol:device": "/dev/xvda", "ivol:retain": "false" });

  aws.calls = [];
  expect(await prod()).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Nothing was changed/) });
  expect(aws.changes).toEqual([]);
});

test("it never sets a flag to true, though the group says so", async () => {
  const instance = outdated({ "/dev/xvde": { deleted: false } });
  await prod();
  expect(flags(instance)).toEqual([true, false, false]);
});

test.each([
  [
    ["--cluster", "prod", "--group", "db", "--device", "/dev/xvde"],
    [true, true, false],
  ],
  [
    ["--cluster", "prod", "--group", "db.prod", "--device", "sde"],
    [true, true, false],
  ],
  [
    ["--group", "db.prod", "--device", "root", "--device", "/dev/xvde"],
    [false, true, false],
  ],
  [
    ["--group", "db.prod", "--device", "/dev/sda1"],
    [false, true, true],
  ],
])("%j retains just those devices, before the template says so", async (args, expected) => {
  const instance = outdated();
  const web = outdated({}, { name: "web.prod", tags: { ...PROD, "ivol:group": "web" } });
  expect([(await protect("--yes", ...args)).code, flags(instance), flags(web)]).toEqual([
    0,
    expected,
    [true, true, true],
  ]);
});

test("a group of no cluster is protected by its own name", async () => {
  const instance = outdated({}, { name: "plain", tags: {} });
  await protect("--group", "plain", "--yes");
  expect(instance.volumes[1]!.tags).toEqual({
    "ivol:group": "plain",
    "ivol:device": "/dev/xvdd",
    "ivol:retain": "true",
  });
});

test("an instance of two clusters has its volumes tagged for the one that was named", async () => {
  const tags = { "kubernetes.io/cluster/dev": "owned", "kubernetes.io/cluster/prod": "owned" };
  const instance = outdated({}, { tags });
  await prod();
  expect(instance.volumes[1]!.tags["ivol:cluster"]).toBe("prod");
  expect(Object.keys(instance.volumes[1]!.tags)).not.toContain("kubernetes.io/cluster/dev");
});

test.each([
  ["no-group", "in no Auto Scaling group", () => region.instance(null, { "/dev/xvda": {} }, { tags: PROD })],
  ["managed", "that AWS manages", () => region.instance(null, { "/dev/xvda": {} }, { tags: AUTO_MODE, managed: true })],
  ["in-transition", "starting or terminating", () => Object.assign(outdated(), { state: "shutting-down" })],
  ["in-transition", "starting or terminating", () => Object.assign(outdated(), { unlisted: true })],
])("an instance that is skipped as %s is named, and is never exit 0", async (reason, phrase, make) => {
  const [other, { id }] = [outdated(), make()];
  const { code, stdout } = await prod();
  expect([code, flags(other)]).toEqual([1, [true, false, true]]);
  expect(flowed(stdout)).toContain(`Not protected or tagged: 1 instance ${phrase}`);
  expect((await prod("--format", "json")).json.skipped).toEqual([{ region: "us-east-1", instanceId: id, reason }]);
});

test("the advice for an instance in no group ends in exit 0", async () => {
  outdated();
  const alone = region.instance(null, { "/dev/xvda": {} }, { tags: PROD });
  expect([(await prod("--group", "db.prod")).code, flags(alone)]).toEqual([0, [true]]);
  expect([(await prod("--device", "root")).code, flags(alone)]).toEqual([0, [false]]);
});

test("a volume that only its instance shows so far gets its flag, and its tags from the next run", async () => {
  const instance = outdated();
  const data = Object.assign(instance.volumes[1]!, { lag: "unlisted" });
  const { code, stderr } = await prod();
  expect([code, flags(instance), data.tags]).toEqual([2, [true, false, true], {}]);
  expect(stderr).toContain(`${data.id}, which EC2 does not describe yet`);
  delete data.lag;
  expect([(await prod()).code, data.tags["ivol:retain"]]).toEqual([0, "true"]);
});

test("a volume that is gone before it is tagged is named, and is never exit 0", async () => {
  const instance = outdated({ "/dev/xvdd": { deleted: false } });
  aws.before("CreateTags", () => region.terminate(instance));
  const { code, stdout } = await prod();
  expect([code, stdout]).toEqual([1, expect.stringMatching(`Not tagged[^]*${instance.volumes[0]!.id}`)]);
});

test("a device that no instance has is an error, and the others are still protected", async () => {
  const instance = outdated();
  const { code, stderr } = await prod("--device", "/dev/xvdz", "--device", "root");
  expect(stderr).toContain("No instance has a volume at /dev/xvdz. They have /dev/xvda, /dev/xvdd and /dev/xvde.");
  expect([code, flags(instance)]).toEqual([2, [false, true, true]]);
});

test("an instance that shows no volumes yet does not pass for protected", async () => {
  const { id } = region.instance(region.group("db.prod", PROD), {}, { state: "pending" });
  expect(await prod("--device", "root")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(`${id} has no volumes yet`),
  });
});

test("in a kops cluster it adds no tag that would let kops delete the volume, and says which kops will", async () => {
  const tags = { ...KOPS, "kops.k8s.io/instancegroup": "nodes" };
  const bare = outdated({}, { name: "nodes.k", tags });
  outdated({ "/dev/xvdd": { tags: { ...KOPS } } }, { name: "nodes.k" });
  const { stdout } = await protect("--cluster", "k.example.com", "--group", "nodes", "--yes");
  expect(Object.keys(bare.volumes[1]!.tags).sort()).toEqual([
    "ivol:cluster",
    "ivol:device",
    "ivol:group",
    "ivol:retain",
  ]);
  expect(flowed(stdout)).toContain("`kops delete cluster` would still delete 1 volume");
});

test("it claims no volume that someone else attached or owns", async () => {
  const foreign = { KubernetesCluster: "dev" };
  const { volumes } = outdated({ "/dev/xvdd": { tags: foreign }, "/dev/xvdf": { deleted: false } });
  await prod();
  expect([volumes[1]!.tags, volumes[3]!.tags]).toEqual([foreign, {}]);
});

test("it reads the flag back until AWS shows it", async () => {
  const { attachment } = outdated().volumes[1]!;
  aws.before("DescribeInstances", (_, count) => (attachment!.deleted = count < 3));
  expect([(await prod()).code, aws.count("DescribeInstances")]).toEqual([0, 3]);
});

test("a flag that AWS accepts and never shows is a failure", async () => {
  const { attachment, id } = outdated().volumes[1]!;
  aws.before("DescribeInstances", () => (attachment!.deleted = true));
  expect(await prod()).toMatchObject({ code: 2, stderr: expect.stringContaining(`${id}, but does not show it`) });
});

test("a refusal is named, its volume is not tagged as retained, and other instances are protected", async () => {
  const [refused, other] = [outdated(), outdated()];
  aws.refuse(
    "ModifyInstanceAttribute",
    "UnauthorizedOperation",
    ({ params }) => params.get("InstanceId") === refused.id,
  );
  const { code, stdout, stderr } = await prod();
  expect(stderr).toContain("us-east-1: ec2:ModifyInstanceAttribute failed");
  expect(stdout).toMatch(new RegExp(`^This result is partial[^]*Not protected:[^]*${refused.id}`));
  expect([code, refused.volumes[1]!.tags, flags(other)]).toEqual([2, {}, [true, false, true]]);
});

test("an instance that ends first is reported as unprotected, and is no failure for the rest", async () => {
  const [ending, other] = [outdated(), outdated()];
  aws.before("ModifyInstanceAttribute", () => region.terminate(ending));
  const { code, json } = await prod("--format", "json");
  expect(json.differences.map(({ outcome }) => outcome)).toEqual(["gone", "changed"]);
  expect([code, json.partial, other.volumes[0]!.tags]).toEqual([1, false, expect.objectContaining(PROD)]);
});

test("an instance from before its group had a backup gets the policy's tag, once", async () => {
  const instance = outdated({}, { tags: { ...PROD, "ivol:backup-target": "prod/db" } });
  expect(flowed((await protect("--cluster", "prod")).stdout)).toContain("and schedule backups of 1 instance.");
  expect(await prod()).toMatchObject({ code: 0 });
  expect(instance.tags["ivol:backup-target"]).toBe("prod/db");
  expect((await prod("--format", "json")).json.enrolled).toEqual([]);
});
