// test/e2e/fleets.test.ts imports groups that real Terraform made.
import { parse } from "yaml";
import { importGroup } from "../../../src/account/import/group";
import { ivol } from "../../testbed/cli";
import { usePagingServer } from "../../testbed/paging";
import { flowed, PROD, slot } from "../clusters";

const aws = usePagingServer();

function group(name: string, disks: object, tags = {}) {
  const region = aws.region();
  region.images["ami-1"] = { "/dev/xvda": { size: 8, type: "gp3", deleted: true } };
  region.templates[`lt-${name}`] = [{ image: "ami-1", disks: { ...disks } }];
  return region.group(name, tags, { template: { id: `lt-${name}` } });
}

async function imported(...args: string[]) {
  const { code, stdout, stderr } = await ivol(["import", ...args]);
  return { code, manifest: parse(stdout), stderr: flowed(stderr) };
}

test("what the template leaves to the image and to EC2 is written out, since a manifest's defaults differ", async () => {
  group("db.prod", { sdf: { size: 50, deleted: false } }, { ...PROD, "ivol:disposable": "root sdf" });
  const { code, manifest } = await imported("--cluster", "prod", "--group", "db");
  expect([code, manifest.metadata]).toEqual([0, { name: "db", labels: { "ivol.dev/cluster": "prod" } }]);
  expect(manifest.spec).toMatchObject({ image: "ami-1", rootVolumeSize: 8, rootVolumeEncryption: false });
  expect(manifest.spec.volumes).toEqual([
    { device: "/dev/sdf", size: 50, type: "gp2", encrypted: false, deleteOnTermination: false, disposable: true },
  ]);
});

test.each([
  [[], false],
  [[true, true], true],
  [[true, false], false],
])("a flag that nothing states, with %j on the instances, is written as %j", async (flags, written) => {
  const db = group("db", { "/dev/xvdd": { size: 5 } });
  for (const deleted of flags) aws.region().instance(db, { "/dev/xvda": {}, "/dev/xvdd": { deleted } });
  const { manifest, stderr } = await imported("--group", "db");
  expect(manifest.spec.volumes[0].deleteOnTermination).toBe(written);
  expect(stderr).toContain(`does not state deleteOnTermination for /dev/xvdd. It is written as ${written}`);
});

test.each([
  [[true, false], true],
  [[true], false],
])("a volume that the template deletes, with %j on the instances, gets a note: %j", async (flags, isNoted) => {
  const db = group("db", { "/dev/xvdd": { size: 5, deleted: true } });
  for (const deleted of flags) aws.region().instance(db, { "/dev/xvda": {}, "/dev/xvdd": { deleted } });
  const { manifest, stderr } = await imported("--group", "db");
  expect(manifest.spec.volumes[0].deleteOnTermination).toBe(true);
  expect(stderr.includes("/dev/xvdd is retained on 1 running instance, but")).toBe(isNoted);
});

test("it says that a new group would lack the group's own tags, its size, and what a manifest of ours declared", async () => {
  group("db", {}, { ...PROD, team: "data" }).desired = 5;
  const { stderr } = await imported("--group", "db");
  expect(stderr).toContain("Mounts, PersistentVolumes, backup and undelete can't be read back");
  expect(stderr).toContain("don't reach its instances are left out: team.");
  expect(stderr).toContain("is set to 5 instances, and a new one starts with its minSize, 0.");
  group("plain", {}).desired = 0;
  expect((await imported("--group", "plain")).stderr).not.toMatch(/read back|left out|minSize/);
});

test("of a node group it names the tags that stay behind, and says that the name is taken", () => {
  const reaching = { "eks:nodegroup-name": "db", env: "prod" };
  const { spec, notes } = importGroup({
    name: "db",
    cluster: "prod",
    scalingGroup: { tags: reaching, desiredCapacity: 1 },
    definition: {
      subnets: [],
      targetGroupArns: [],
      loadBalancerNames: [],
      propagatedTags: reaching,
      launch: { tags: {}, others: [] },
    },
    launch: { mappings: [], rootDevice: "/dev/xvda" },
    nodeGroup: { amiType: "CUSTOM", tags: { env: "prod", team: "data" }, taints: [], others: [], minSize: 1 },
    instances: [],
  } as never);
  expect(spec).toMatchObject({ cloudLabels: { env: "prod" } });
  expect(notes.join(" ")).toMatch(/left out: team\..* EKS refuses a second node group called db\./);
});

test("a launch configuration stays one, and a name that a manifest can't have is mended", async () => {
  aws.region().configurations.old = { image: "ami-1", disks: { "/dev/xvdd": { size: 5 } } };
  aws.region().group("My old group!", {}, { configuration: "old" });
  const { manifest, stderr } = await imported("--group", "My old group!");
  expect(manifest).toMatchObject({ metadata: { name: "My-old-group-" }, spec: { launch: "LaunchConfiguration" } });
  expect(stderr).toMatch(/is called My-old-group-\..*Run this again with --cluster\..*The image can't be seen/);
});

test("a node group of eksctl's is found by its name", async () => {
  const tags = { "alpha.eksctl.io/nodegroup-name": "db", "kubernetes.io/cluster/prod": "owned" };
  group("eksctl-prod-nodegroup-db-NodeGroup-1", {}, tags);
  expect((await imported("--group", "db")).manifest.metadata).toEqual({
    name: "db",
    labels: { "ivol.dev/cluster": "prod" },
  });
});

test("a group that breaks a rule is printed, with the rule, and exits 1", async () => {
  group("db", { "/dev/xvdd": { size: 5, type: "gp9", deleted: true } });
  expect(await imported("--group", "db")).toMatchObject({
    code: 1,
    manifest: { spec: { volumes: [{ type: "gp9" }] } },
    stderr: expect.stringContaining("spec.volumes[0].type"),
  });
});

test.each([
  ["a slip", () => group("database", {}), "Did you mean database?"],
  [
    "two clusters' groups",
    () => ["a", "b"].map((name) => group(name, {}, { "ivol:cluster": name, "ivol:group": "databse" })),
    "could be a in us-east-1 or b in us-east-1",
  ],
  ["slots", () => (slot(aws.region(), "a").group.tags["ivol:group"] = "databse"), "has slots"],
])("for %s it prints nothing", async (_, arrange, message) => {
  arrange();
  expect(await imported("--group", "databse")).toEqual({
    code: 2,
    manifest: null,
    stderr: expect.stringContaining(message),
  });
});
