import { ivol } from "../../testbed/cli";
import { type Disks, type StoredGroup, type StoredRegion, usePagingServer } from "../../testbed/paging";
import { flowed, PROD, slot } from "../clusters";

const aws = usePagingServer();
let region: StoredRegion;
const image = "ami-1";
const ROOT = { "/dev/xvda": { size: 100, type: "gp3", deleted: true } };
const data = (deleted: boolean) => ({ "/dev/xvdd": { size: 100, type: "gp3", deleted } });

beforeEach(() => {
  region = aws.region();
  region.images[image] = ROOT;
  region.templates["lt-1"] = [true, true, false].map((deleted) => ({ image, disks: data(deleted) }));
  region.configurations.retaining = { image, disks: data(false) };
});

const drift = (...args: string[]) => ivol(["drift", "--cluster", "prod", ...args]);
const differences = async () =>
  (await drift("--format", "json")).json.differences.map(({ device, field, declared, actual }) =>
    [device, field, declared, actual].join(" "),
  );

/** A group whose template has these disks, and one instance with those. */
function launched(declared: Disks, actual: Disks) {
  region.templates["lt-2"] = [{ image, disks: declared }];
  return region.instance(region.group("db.prod", PROD, { template: { id: "lt-2" } }), actual);
}

test.each<[Partial<StoredGroup>, boolean]>([
  [{ template: { id: "lt-1" } }, false],
  [{ template: { id: "lt-1", version: "$Default" } }, false],
  [{ template: { id: "lt-1", version: "2" } }, false],
  [{ template: { id: "lt-1", version: "3" } }, true],
  [{ template: { id: "lt-1", version: "$Latest" } }, true],
  [{ template: { id: "lt-1", version: "$Latest" }, overrides: { "m6i.large": undefined } }, true],
  [{ template: { id: "lt-1" }, overrides: { "m6i.large": { id: "lt-1", version: "3" } } }, true],
  [{ template: { id: "lt-1" }, overrides: { "c7g.large": { id: "lt-1", version: "3" } } }, false],
  [{ configuration: "retaining" }, true],
])("an instance that deletes its volume, in a group with %j, has drifted: %s", async (source, drifted) => {
  const instance = region.instance(region.group("db.prod", PROD, source), { ...ROOT, ...data(true) });
  const { code, json } = await drift("--format", "json");
  const flag = { device: "/dev/xvdd", field: "deleteOnTermination", declared: false, actual: true };
  expect(json.differences).toMatchObject(
    drifted ? [{ instanceId: instance.id, volumeId: instance.volumes[1]!.id, ...flag }] : [],
  );
  expect([code, aws.changes]).toEqual([Number(drifted), []]);
});

test("size, type, missing and extra devices are differences, and Kubernetes's own volumes are not", async () => {
  launched(
    { "/dev/xvdd": { size: 200, type: "io2", deleted: true }, "/dev/xvde": { size: 1, deleted: true } },
    { ...ROOT, ...data(false), "/dev/xvdf": {}, "/dev/xvdba": { tags: { "ebs.csi.aws.com/cluster": "true" } } },
  );
  expect(await differences()).toEqual([
    "/dev/xvdd deleteOnTermination true false",
    "/dev/xvdd size 200 100",
    "/dev/xvdd type io2 gp3",
    "/dev/xvde device present absent",
    "/dev/xvdf device absent present",
  ]);
});

test.each([
  [
    { type: "gp3", iops: 6000, throughput: 250 },
    { iops: 3000, throughput: 125 },
    ["iops 6000 3000", "throughput 250 125"],
  ],
  [{ type: "gp3" }, { iops: 6000, throughput: 125 }, ["iops 3000 6000"]],
  [{ type: "gp3" }, { iops: 3000, throughput: 125 }, []],
  [{ type: "io2", iops: 500 }, { type: "io2", iops: 100 }, ["iops 500 100"]],
  [{ type: "gp2", iops: 100 }, { type: "gp2", iops: 300 }, []],
  [{ type: "gp3" }, { type: "gp2", iops: 300 }, ["type gp3 gp2"]],
])("%j declared and %j running differ in %j", async (declared, actual, expected) => {
  launched({ "/dev/xvdd": declared }, { ...ROOT, "/dev/xvdd": actual });
  expect(await differences()).toEqual(expected.map((each) => `/dev/xvdd ${each}`));
});

test("IOPS that the image states hold, and no baseline is assumed where the image can't be seen", async () => {
  region.images[image] = { "/dev/xvda": { type: "gp3", iops: 5000 } };
  launched({ "/dev/xvda": { type: "gp3" } }, { "/dev/xvda": { iops: 4000 } });
  expect(await differences()).toEqual(["/dev/xvda iops 5000 4000"]);
  region.images = {};
  expect(await differences()).toEqual([]);
});

test("a volume that only its instance shows so far has its flag compared, and makes the comparison partial", async () => {
  launched(data(false), { ...ROOT, ...data(true) }).volumes[1]!.lag = "unlisted";
  expect([(await drift()).code, await differences()]).toEqual([2, ["/dev/xvdd deleteOnTermination false true"]]);
});

describe("an image given as resolve:ssm:", () => {
  const alias = "resolve:ssm:/images/db";
  beforeEach(() => {
    region.aliases[alias] = image;
    region.templates["lt-4"] = [{ image: alias, disks: data(false) }];
  });
  const start = () =>
    region.instance(region.group("db.prod", PROD, { template: { id: "lt-4" } }), {
      "/dev/xvda": { size: 8 },
      ...data(true),
    });

  test("has its volumes compared", async () => {
    start();
    expect(await differences()).toEqual(["/dev/xvda size 100 8", "/dev/xvdd deleteOnTermination false true"]);
  });

  test("that can't be read makes it partial, and the template's own volumes are still compared", async () => {
    start();
    aws.refuse("DescribeLaunchTemplateVersions", "SsmAccessDenied", ({ params }) => params.has("ResolveAlias"));
    expect(await drift()).toMatchObject({ code: 2, stderr: expect.stringContaining("ssm:GetParameters") });
    expect(await differences()).toEqual(["/dev/xvdd deleteOnTermination false true"]);
  });

  test.each([
    [image, []],
    ["ami-0", [" image ami-1 ami-0"]],
  ])("outdates a slot that runs %s by %j", async (running, expected) => {
    region.templates["lt-4"] = [{ image: alias, disks: {} }];
    const made = slot(region, "a");
    made.group.template = { id: "lt-4" };
    made.start({ "aws:ec2launchtemplate:id": "lt-4", "aws:ec2launchtemplate:version": "1" }).image = running;
    expect(await differences()).toEqual(expected);
    expect((await drift("--format", "json")).json.outdatedSlots).toHaveLength(expected.length);
  });
});

test("the etcd volumes that a kops control plane attaches are no extra devices", async () => {
  launched({}, { ...ROOT, "/dev/xvdu": { deleted: false, tags: { "k8s.io/etcd/main": "a/a" } } });
  expect(await differences()).toEqual([]);
});

test("a device is the same under its other name, and the root under another image's", async () => {
  launched({ "/dev/sdd": { deleted: true } }, { "/dev/sda1": { size: 8 }, ...data(true) });
  expect(await differences()).toEqual(["/dev/sda1 size 100 8"]);
});

test("a root mapping under the wrong name is a second volume, and protects no root", async () => {
  launched({ "/dev/sda1": { deleted: false } }, { ...ROOT, "/dev/sda1": { deleted: false } });
  expect(await differences()).toEqual([]);
});

test("the image's own volumes count, unless the template suppresses them", async () => {
  region.images[image] = { ...ROOT, "/dev/xvdb": { deleted: true }, "/dev/xvdc": { deleted: true } };
  launched({ "/dev/xvdc": { suppressed: true } }, { ...ROOT, "/dev/xvdb": {} });
  expect(await differences()).toEqual([]);
});

test("a flag that nothing states is unknown in a template, and true in a launch configuration", async () => {
  region.images = {};
  const instance = launched({ "/dev/xvdd": { size: 100 } }, { ...ROOT, ...data(false) });
  const { json } = await drift("--format", "json");
  expect(json.notes).toEqual(["/dev/xvdd", "/dev/xvda"].map((device) => expect.stringMatching(`^Unknown.*${device}`)));
  expect(json.differences).toEqual([]);

  region.terminate(instance);
  region.configurations.silent = { image, disks: { "/dev/xvdd": { size: 100 } } };
  region.instance(region.group("old.prod", PROD, { configuration: "silent" }), { ...ROOT, ...data(false) });
  expect(await differences()).toEqual(["/dev/xvdd deleteOnTermination true false"]);
});

test("the report leads with the verdict and the way to mend it", async () => {
  launched(data(false), { ...ROOT, ...data(true) });
  expect(flowed((await drift()).stdout)).toMatch(
    /^Drift: 1 difference on 1 of 1 instance. Termination would delete 1 volume that should be retained. Run `ivol protect`/,
  );
});

describe("slots", () => {
  const from = (version: string) => ({ "aws:ec2launchtemplate:id": "lt-3", "aws:ec2launchtemplate:version": version });
  beforeEach(() => void (region.templates["lt-3"] = [1, 2].map(() => ({ image, disks: {} }))));
  function templated(name: string, desired = 1) {
    const made = slot(region, name, desired);
    made.group.template = { id: "lt-3", version: "$Latest" };
    return made;
  }

  test("one launched from an older version is named, and its persistent volume is no extra device", async () => {
    const old = templated("a").start(from("1"));
    templated("b").start(from("2"));
    templated("c", 0);
    const { code, json } = await drift("--format", "json");
    expect(json.outdatedSlots).toEqual([{ region: "us-east-1", group: "db", slot: "a", instanceId: old.id }]);
    expect([code, await differences()]).toEqual([1, [" launch version 2 version 1"]]);
    expect(flowed((await drift()).stdout)).toContain(`one at a time: group slot instance db a ${old.id}`);
  });

  test.each([
    ["current", 0],
    ["earlier", 1],
    [undefined, 1],
  ])("one launched from the configuration %s counts as %i outdated", async (configuration, outdated) => {
    region.configurations.current = { image, disks: {} };
    const { group, start } = slot(region, "a");
    group.configuration = "current";
    start().configuration = configuration;
    expect((await drift("--format", "json")).json.outdatedSlots).toHaveLength(outdated);
  });

  test("a persistent volume that is not attached is a missing device", async () => {
    const { start, volume } = templated("a");
    start(from("2"));
    delete volume.attachment;
    expect(await differences()).toEqual(["/dev/xvdd device present absent"]);
  });
});

test("a template that can't be read makes it partial, and the other groups are still compared", async () => {
  region.instance(region.group("a.prod", PROD, { template: { id: "lt-gone" } }), ROOT);
  launched(data(false), { ...ROOT, ...data(true) });
  const { code, json, stderr } = await drift("--format", "json");
  expect([code, json.partial, json.differences.length]).toEqual([2, true, 1]);
  expect(stderr).toContain("us-east-1: ec2:DescribeLaunchTemplateVersions failed");
});

test("an instance that ends between two calls is said to be left out", async () => {
  const instance = launched(data(true), { ...ROOT, ...data(true) });
  aws.before("DescribeVolumes", () => region.terminate(instance));
  expect(await drift()).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^There is no instance to compare.\s+Not compared: 1 instance/),
  });
});

test("450 instances of one group take one look at its template, and filters of 200 values", async () => {
  const group = region.group("db.prod", PROD, { template: { id: "lt-1", version: "3" } });
  for (let count = 0; count < 450; count++) region.instance(group, { ...ROOT, ...data(true) });
  expect(await differences()).toHaveLength(450);
  expect(["DescribeLaunchTemplateVersions", "DescribeVolumes"].map((action) => aws.count(action))).toEqual([1, 3]);
});

test.each([
  [["--cluster", "prdo"], "matches the cluster prdo. Did you mean prod?"],
  [["--cluster", "prod", "--group", "web"], "The cluster prod has no group web. It has db"],
  [["--group", "db"], "is called db. Did you mean db.prod?"],
  [[], "Name a cluster with --cluster"],
])("%j is an error, not an absence of drift", async (args, message) => {
  launched({}, ROOT);
  expect(await ivol(["drift", ...args])).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining(message),
  });
});
