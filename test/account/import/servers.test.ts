// test/e2e/adopt.test.ts moves servers that real Terraform created, by the runbook's commands.
import { parse } from "yaml";
import { ivol } from "../../testbed/cli";
import { type StoredVolume, usePagingServer } from "../../testbed/paging";
import { flowed } from "../clusters";

const aws = usePagingServer();
const KEY = "arn:aws:kms:us-east-1:123456789012:key/11111111-2222-3333-4444-555555555555";
const NAMES = ["--cluster", "prod", "--group", "db"];

function server(
  n: number,
  data: Partial<StoredVolume> & { deleted?: boolean } = {},
  { device = "/dev/sdf", tags = {}, described = {} } = {},
) {
  const disk = { size: 200, iops: 6000, throughput: 250, key: KEY, deleted: false, ...data };
  const network = { vpcId: "vpc-1", subnetId: `subnet-0000000${n}`, privateIpAddress: `10.0.${n}.10` };
  return aws.region().instance(
    null,
    { "/dev/xvda": { size: 30 }, [device]: disk },
    {
      image: "ami-1e749f67",
      tags: { Name: `db-${n}`, team: "data", ...tags },
      described: { ...network, groupSet: [{ groupId: "sg-0000000a" }], ...described },
    },
  );
}

async function imported(servers: { id: string }[], more = NAMES, stdin = "") {
  const { code, stdout, stderr } = await ivol(["import", "--instance", ...servers.map(({ id }) => id), ...more], {
    stdin,
  });
  return { code, stdout, stderr, notes: flowed(stderr) };
}

test("each server becomes a paused slot that takes over its data volume as it is", async () => {
  const servers = [1, 2].map((n) => server(n, { tags: { Name: `data-${n}`, team: "data", "aws:x": "y" } }));
  const { code, stdout, notes } = await imported(servers);
  expect({ code, notes }).toEqual({ code: 0, notes: expect.stringContaining("not carried over: Name.") });
  expect(parse(stdout).spec).toEqual({
    image: "ami-1e749f67",
    machineType: "m6i.large",
    additionalSecurityGroups: ["sg-0000000a"],
    rootVolumeSize: 30,
    cloudLabels: { team: "data" },
    stableAddress: {},
    slots: servers.map(({ volumes }, at) => ({
      name: "ab"[at],
      subnet: `subnet-0000000${at + 1}`,
      paused: true,
      volumes: [{ device: "/dev/sdf", volumeId: volumes[1].id, tags: { Name: `data-${at + 1}` } }],
    })),
    volumes: [
      {
        ...{ device: "/dev/sdf", size: 200, type: "gp3", iops: 6000, throughput: 250 },
        ...{ encrypted: true, key: KEY, persistent: true, adopt: true },
      },
    ],
  });
  const uncommented = parse(stdout.replaceAll("# privateIp", "privateIp"));
  expect(uncommented.spec.slots.map(({ privateIp }) => privateIp)).toEqual(["10.0.1.10", "10.0.2.10"]);
  expect(aws.changes).toEqual([]);
});

test("no figure is lowered where the volumes differ, and each one that is raised is named", async () => {
  const [small, large] = [server(1), server(2, { size: 300, iops: 4000 }, { device: "/dev/xvdf" })];
  const { stdout, notes } = await imported([small, large]);
  expect(parse(stdout).spec.volumes).toMatchObject([{ device: "/dev/sdf", size: 300, iops: 6000 }]);
  expect(notes).toContain(`raises ${small.volumes[1].id} from 200 to 300 GiB`);
  expect(notes).toContain(`raises ${large.volumes[1].id} from 4000 to 6000 IOPS`);
});

test("the IOPS that EC2 reports for gp2 are not declared", async () => {
  const { code, stdout } = await imported([server(1, { type: "gp2", iops: 600, throughput: undefined })]);
  expect([code, parse(stdout).spec.volumes[0].iops]).toEqual([0, undefined]);
});

test("it names what it leaves behind, and opens no slot to another server's security group", async () => {
  const described = {
    instanceType: "m5.large",
    groupSet: [{ groupId: "sg-0000000a" }, { groupId: "sg-0000000b" }],
    ipAddress: "203.0.113.9",
    iamInstanceProfile: { arn: "arn:aws:iam::123456789012:instance-profile/old" },
  };
  const { code, stdout, notes } = await imported([server(1, {}, { described }), server(2)]);
  const { spec } = parse(stdout);
  expect([code, spec.additionalSecurityGroups, spec.stableAddress]).toEqual([0, ["sg-0000000a"], undefined]);
  expect(notes).toMatch(/user data are not carried.*left out: sg-0000000b.*profile\/old.*has a public IP/);
});

test("for a data volume that is deleted on termination, it prints the command that retains it", async () => {
  const [doomed, safe] = [server(1, { deleted: true }), server(2)];
  const commands = (await imported([doomed, safe])).stderr.match(/aws ec2 .*/g);
  expect(commands).toEqual([
    `aws ec2 modify-instance-attribute --region us-east-1 --instance-id ${doomed.id} --block-device-mappings ` +
      `'[{"DeviceName":"/dev/sdf","Ebs":{"DeleteOnTermination":false}}]'`,
  ]);
});

test.each<[string, () => { id: string }[], string]>([
  ["another device", () => [server(1), server(2, {}, { device: "/dev/sdg" })], "has /dev/sdg (gp3). Import them as"],
  ["another type", () => [server(1), server(2, { type: "io2" })], "has /dev/sdf (io2)"],
  ["another VPC", () => [server(1), server(2, {}, { described: { vpcId: "vpc-2" } })], "different VPCs"],
  ["no data volume", () => [aws.region().instance(null, { "/dev/xvda": {} })], "has only a root volume"],
  ["a group", () => [server(1, {}, { tags: { "aws:autoscaling:groupName": "old" } })], "Auto Scaling group old"],
  ["Multi-Attach", () => [server(1, { multiAttach: true })], "Multi-Attach"],
  ["a slot's volume", () => [server(1, { tags: { "ivol:slot": "a" } })], "already belongs to slot a"],
  ["a volume that EC2 does not list yet", () => [server(1, { lag: "unlisted" })], "does not describe yet"],
  ["no such instance", () => [{ id: "i-0123" }], "Found no instance i-0123 in us-east-1"],
  ["no id", () => [{ id: "db-1" }], "Expected an instance id"],
])("with %s it prints no manifest", async (_, arrange, message) => {
  expect(await imported(arrange())).toMatchObject({ code: 2, stdout: "", notes: expect.stringContaining(message) });
});

test("tags stay text, for both versions of YAML and for a terminal", async () => {
  const values = [
    "no",
    "0o17",
    "1e3",
    "1_000",
    "12:30",
    "2026-01-01",
    "~",
    "=",
    "a\u009b2Jb",
    "a\u202eb",
    "a\nb",
    "<<",
  ];
  const tags = Object.fromEntries(values.flatMap((value, at) => [[`k${at}`, value] as const, [value, "v"] as const]));
  const { stdout, stderr } = await imported([server(1, {}, { tags })]);
  for (const version of ["1.1", "1.2"] as const) {
    expect(parse(stdout, { version }).spec.cloudLabels).toEqual({ team: "data", ...tags });
  }
  expect(stdout + stderr).not.toMatch(/[\u009b\u202e]/);
});

describe("--removed-blocks", () => {
  const block = (from: string) => `removed {\n  from = ${from}\n  lifecycle {\n    destroy = false\n  }\n}`;
  const blocksFor = (servers, state: object) => imported(servers, ["--removed-blocks", "-"], JSON.stringify(state));
  const MODULE = 'module.old["a.b]"]';

  function states(servers: ReturnType<typeof server>[]) {
    const resources = [
      { type: "aws_instance", name: "db", all: servers.map(({ id }) => ({ id })) },
      { type: "aws_ebs_volume", name: "data", all: servers.map(({ volumes }) => ({ id: volumes[1].id })) },
      {
        type: "aws_volume_attachment",
        name: "data",
        all: servers.map(({ volumes }) => ({ volume_id: volumes[1].id })),
      },
      { type: "aws_ebs_volume", name: "other", all: [{ id: "vol-0fff" }] },
      { type: "aws_ebs_volume", name: "looked_up", mode: "data", all: [{ id: servers[0].volumes[1].id }] },
    ].map((resource) => ({ mode: "managed", ...resource }));
    const shown = resources.flatMap(({ type, name, mode, all }) =>
      all.map((values, at) => ({ address: `${MODULE}.${type}.${name}[${at}]`, type, mode, values })),
    );
    const values = { root_module: { child_modules: [{ resources: shown }] } };
    const stored = resources.map(({ all, ...resource }) => ({
      ...resource,
      module: MODULE,
      instances: all.map((attributes, index_key) => ({ index_key, attributes })),
    }));
    return { shown: { values }, plan: { prior_state: { values } }, stored: { lineage: "x", resources: stored } };
  }

  test.each(["shown", "plan", "stored"])(
    "forgets the moving volumes and attachments, given the %s state",
    async (form) => {
      const servers = [server(1), server(2)];
      const { code, stdout, notes } = await blocksFor(servers, states(servers)[form]);
      const blocks = ["aws_ebs_volume.data", "aws_volume_attachment.data"].map((each) => block(`module.old.${each}`));
      expect([code, stdout]).toEqual([0, `${blocks.join("\n\n")}\n`]);
      expect(notes).toContain("volume_tags] }` to module.old.aws_instance.db");
    },
  );

  test("refuses a block that would also forget the volume of a server that stays", async () => {
    const servers = [server(1), server(2)];
    expect(await blocksFor(servers.slice(0, 1), states(servers).shown)).toMatchObject({
      code: 2,
      stdout: "",
      notes: expect.stringContaining("aws_ebs_volume.data[1] are not moving"),
    });
  });

  test.each([
    [{ values: { root_module: {} } }, "has none of these instances"],
    [{ kind: "List" }, "is not a Terraform state or plan"],
  ])("refuses %j", async (state, message) => {
    expect(await blocksFor([server(1)], state)).toMatchObject({ code: 2, notes: expect.stringContaining(message) });
  });
});
