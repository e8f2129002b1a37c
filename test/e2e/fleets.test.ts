// One hand-written root takes every kind of Terraform that `ivol synth` writes, and has groups of its own to import.
import { cpSync } from "node:fs";
import { join } from "node:path";
import * as ec2 from "@aws-sdk/client-ec2";
import { parse, stringify } from "yaml";
import { adoptGuide } from "../docs/adopt-guide";
import { brief } from "../review/plans";
import { ivol, spawnIvol } from "../testbed/cli";
import { createEksCluster } from "../testbed/eks";
import { type Emulator, IMAGE, startEmulator } from "../testbed/emulator";
import { asEnvironment } from "../testbed/iam";
import { plannedActions, workspace } from "../testbed/terraform";

jest.setTimeout(480_000);

const AWKWARD = '#!/bin/sh\necho "${HOME} %{x} $${y}"\n';
const RETAINED = { device: "/dev/xvdd", size: 100, deleteOnTermination: false, persistentVolume: { mode: "Block" } };
const nodes = (log: object) => ({
  launch: "EksNodeGroup",
  machineType: "m5.large",
  minSize: 2,
  rootVolumeSize: 40,
  backup: { every: "6h", keep: "7d" },
  undelete: "1d",
  eks: { labels: { disks: "yes" }, taints: [{ key: "storage", value: "only", effect: "NoSchedule" }] },
  volumes: [
    RETAINED,
    { device: "/dev/xvde", size: 50, deleteOnTermination: true, ...log },
    { device: "/dev/xvdf", size: 10, disposable: true },
  ],
});

let aws: Emulator;
let terraform: ReturnType<typeof workspace>;
let clusterSecurityGroup: string;
let outputs;

async function synth(kind: string, folder: string, groups: Record<string, object>) {
  const labels = kind === "disks" ? undefined : { "ivol.dev/cluster": "prod" };
  const stdin = Object.entries(groups)
    .map(([name, spec]) =>
      stringify({ apiVersion: "ivol.dev/v1alpha1", kind: "InstanceGroup", metadata: { name, labels }, spec }),
    )
    .join("---\n");
  const { code, stderr } = await ivol(["synth", "-", "--as", kind, "--out", join(terraform.folder, folder)], { stdin });
  if (code !== 0) throw new Error(stderr);
}

const synthGroups = (log: object = {}) =>
  synth("module", "groups", {
    nodes: nodes(log),
    spot: {
      launch: "EksNodeGroup",
      mixedInstancesPolicy: { instances: ["m5.large", "m5a.large"] },
      maxSize: 3,
      eks: { amiType: "BOTTLEROCKET_x86_64", capacityType: "SPOT" },
    },
    open: { machineType: "m5.large", volumes: [RETAINED] },
    pg: {
      machineType: "m5.large",
      slots: [{ name: "a", subnet: aws.subnets[0] }],
      volumes: [{ device: "/dev/xvdd", size: 7, persistent: true }],
    },
  });

const run = (...args: string[]) => spawnIvol(args, { env: aws.env, cwd: terraform.folder });

async function instances(key: string, value: string) {
  const Filters = [
    { Name: `tag:${key}`, Values: [value] },
    { Name: "instance-state-name", Values: ["running"] },
  ];
  const { Reservations } = await aws.ec2.send(new ec2.DescribeInstancesCommand({ Filters }));
  return Reservations!.flatMap(({ Instances }) => Instances!);
}

/** The volumes of a group's running instances. */
async function volumes(key: string, value: string) {
  const Filters = [
    { Name: "attachment.instance-id", Values: (await instances(key, value)).map((each) => each.InstanceId!) },
  ];
  const { Volumes } = await aws.ec2.send(new ec2.DescribeVolumesCommand({ Filters }));
  return Volumes!
    .map(({ Attachments: [{ Device, DeleteOnTermination }] = [], ...volume }) => ({
      ...volume,
      line: `${Device} ${volume.Size} ${volume.VolumeType} ${DeleteOnTermination ? "deleted" : "retained"}`,
    }))
    .sort((a, b) => a.line.localeCompare(b.line));
}

const lines = async (key: string, value: string) => [...new Set((await volumes(key, value)).map(({ line }) => line))];

async function launchData(templateId: string) {
  const command = new ec2.DescribeLaunchTemplateVersionsCommand({
    LaunchTemplateId: templateId,
    Versions: ["$Latest"],
  });
  return (await aws.ec2.send(command)).LaunchTemplateVersions![0].LaunchTemplateData!;
}

beforeAll(async () => {
  aws = await startEmulator();
  clusterSecurityGroup = await createEksCluster(aws, "prod");
  terraform = workspace(aws.env);
  cpSync(join(__dirname, "fixtures/own-root"), terraform.folder, { recursive: true });
  terraform.write("terraform.tfvars.json", JSON.stringify({ subnet_ids: aws.subnets.slice(0, 2), image_id: IMAGE }));
  terraform.write("disks.tf", adoptGuide("Keep your own launch template").hcl[0]);
  await synthGroups();
  await synth("disks", "modules/disks", {
    db: {
      rootVolumeSize: 25,
      volumes: [RETAINED, { device: "/dev/xvde", size: 125, type: "st1", disposable: true }],
      additionalUserData: [{ name: "mine.sh", type: "text/x-shellscript", content: AWKWARD }],
    },
  });
  await synth("root", ".", { beside: { image: IMAGE, machineType: "m5.large", subnets: [aws.subnets[0]] } });
  await terraform.apply();
  outputs = (await terraform.call("output", "-json")).json;
});
afterAll(() => aws?.stop());

test("the next plan is empty", async () => {
  expect(plannedActions(await terraform.plan())).toEqual({});
});

test("a root module sits beside a provider of one's own", async () => {
  expect(await instances("ivol:group", "beside")).toHaveLength(1);
});

test("a child module takes what its manifests leave open, and tells what it made", async () => {
  const { autoscaling_group_names: names, launch_template_ids, role_name, volume_ids } = outputs.groups.value;
  expect(names).toMatchObject({
    open: ["open.prod"],
    pg: ["pg_a.prod"],
    nodes: [expect.stringMatching(/^eks-nodes-/)],
  });
  expect(volume_ids.pg).toEqual({ a: { "/dev/xvdd": expect.stringMatching(/^vol-/) } });
  expect(role_name.open).toMatch(/^open-/);
  const open = await instances("ivol:group", "open");
  expect(open).toMatchObject([{ ImageId: IMAGE }]);
  expect(aws.subnets.slice(0, 2)).toContain(open[0].SubnetId);
  expect((await launchData(launch_template_ids.open[0])).SecurityGroupIds).toEqual([outputs.security_group.value]);
});

test("in the guide's example, a module of disks gives a template of one's own its volumes, tags and user data", async () => {
  expect(await lines("ivol:group", "db")).toEqual([
    "/dev/sda1 25 gp3 deleted",
    "/dev/xvdd 100 gp3 retained",
    "/dev/xvde 125 st1 deleted",
  ]);
  const { json } = await run("audit", "--cluster", "prod", "--format", "json");
  expect(json.volumes).toContainEqual(expect.objectContaining({ group: "db", sizeGiB: 100, fate: "will-be-retained" }));

  const { mappings, parts } = outputs.eks.value;
  expect(Object.keys(mappings)).toEqual(["/dev/xvdd", "/dev/xvde", "root"]);
  expect(parts).toMatchObject([{ filename: "00-ivol.sh" }, { filename: "mine.sh", content: AWKWARD }]);
  const command = new ec2.DescribeLaunchTemplateVersionsCommand({ LaunchTemplateName: "db-prod" });
  const { UserData } = (await aws.ec2.send(command)).LaunchTemplateVersions![0].LaunchTemplateData!;
  for (const { content } of parts) expect(Buffer.from(UserData!, "base64").toString()).toContain(content);
});

describe("a node group", () => {
  test("has its volumes, our tags on its nodes, and the cluster's security group beside its own", async () => {
    expect(await instances("ivol:group", "nodes")).toHaveLength(2);
    expect(await lines("eks:nodegroup-name", "nodes")).toEqual([
      "/dev/xvda 40 gp3 deleted",
      "/dev/xvdd 100 gp3 retained",
      "/dev/xvde 50 gp3 deleted",
      "/dev/xvdf 10 gp3 deleted",
    ]);
    const { SecurityGroupIds } = await launchData(outputs.groups.value.launch_template_ids.nodes[0]);
    expect(SecurityGroupIds!.sort()).toEqual([clusterSecurityGroup, outputs.security_group.value].sort());
  });

  test.each([["drift"], ["status"], ["resize"]])("is found by its own name by %s", async (command) => {
    const { code, json } = await run(command, "--cluster", "prod", "--group", "nodes", "--format", "json");
    expect([code, json.instances.length ?? json.instances]).toEqual([0, 2]);
  });

  test("gets the right review of a new template, whose advice keeps the data", async () => {
    await synthGroups({ deleteOnTermination: false });
    terraform.write("plan.json", JSON.stringify(await terraform.plan()));
    const found = (await run("review", "plan.json", "--format", "json")).json.findings;
    expect(found.map(brief).sort()).toEqual([
      "FAIL data-loss eks_node_group.ivol_nodes /dev/xvde 2×50",
      "FAIL disruption eks_node_group.ivol_nodes /dev/xvdd 2×100",
      "pass change launch_template.ivol_nodes /dev/xvde 2×50",
      "pass data-loss eks_node_group.ivol_nodes /dev/xvdf 2×10",
      "pass data-loss eks_node_group.ivol_nodes root 2×40",
      "pass orphan eks_node_group.ivol_nodes /dev/xvdd 2×100",
    ]);
    const advice = /`ivol (protect .*)`/.exec(found[0].message)![1];
    expect(advice).toBe("protect --cluster prod --group nodes --device /dev/xvde --yes");
    expect((await run(...advice.split(" "))).code).toBe(0);
    // The new nodes still come up on blank disks, which is a disruption and no loss.
    expect(await run("review", "plan.json", "--live", "--fail-on", "data-loss,unknown")).toMatchObject({ code: 0 });

    const before = await volumes("eks:nodegroup-name", "nodes");
    await terraform.apply("tfplan");
    const { json } = await run("audit", "--cluster", "prod", "--format", "json");
    const left = json.volumes.filter(({ fate, group }) => fate === "retained" && group === "nodes").map(({ id }) => id);
    expect(left.sort()).toEqual(before.flatMap(({ VolumeId, line }) => (/xvd[de]/.test(line) ? VolumeId : [])).sort());
    expect(await lines("eks:nodegroup-name", "nodes")).toContain("/dev/xvde 50 gp3 retained");
  });
});

describe("`ivol import`, under its published policy", () => {
  let env: NodeJS.ProcessEnv;
  beforeAll(async () => {
    const policy = (await ivol(["schema", "iam", "import"])).json;
    env = { ...aws.env, ...asEnvironment(await aws.iam.assumeNewRole("import", policy)) };
  });

  async function imported(...args: string[]) {
    const { code, stdout, stderr } = await spawnIvol(["import", ...args], { env });
    expect({ code, stderr }).toMatchObject({ code: 0 });
    expect((await ivol(["synth", "-", "--out", workspace(env).folder], { stdin: stdout })).code).toBe(0);
    const [group] = (await ivol(["show", "-", "--format", "json"], { stdin: stdout })).json.groups;
    return { stdout, stderr: stderr.replace(/\s+/g, " "), group, spec: parse(stdout).spec };
  }

  const asShown = (volume, index: number) => ({
    device: index === 0 ? null : volume.line.split(" ")[0],
    size: volume.Size,
    type: volume.VolumeType,
    encrypted: volume.Encrypted,
    deleteOnTermination: volume.line.endsWith("deleted"),
    ...(volume.VolumeType === "gp3" && { iops: volume.Iops, throughput: volume.Throughput }),
  });

  test("gives a group of plain HCL the volumes that it has, and never its user data", async () => {
    const { stdout, stderr, group, spec } = await imported("--group", "legacy", "--cluster", "prod");
    const real = await volumes("aws:autoscaling:groupName", "legacy");
    expect(real).toHaveLength(3);
    expect(group).toMatchObject({
      name: "legacy",
      cluster: "prod",
      minSize: 1,
      maxSize: 2,
      volumes: real.map(asShown),
    });
    expect(spec).toMatchObject({ image: IMAGE, subnets: aws.subnets.slice(0, 2).sort(), cloudLabels: { team: "no" } });
    expect(stderr).toMatch(/for \/dev\/xvdg\. It is written as true.*user data is left out.*sends traffic/);
    expect(spec).toMatchObject({
      externalLoadBalancers: [{ targetGroupArn: expect.stringContaining(":targetgroup/legacy/") }],
      healthCheck: { type: "ELB", gracePeriod: 120 },
      detailedInstanceMonitoring: true,
    });
    expect(stdout + stderr).not.toMatch(/hunter2|IyEvYmlu/);
  });

  test("gives a node group of plain HCL its settings and its root", async () => {
    const { group, spec } = await imported("--group", "plain");
    expect(group).toMatchObject({
      cluster: "prod",
      volumes: (await volumes("eks:nodegroup-name", "plain")).map(asShown),
    });
    expect(spec).toMatchObject({
      launch: "EksNodeGroup",
      machineType: "m5.large",
      maxSize: 3,
      eks: {
        amiType: "AL2023_x86_64_STANDARD",
        labels: { tier: "web" },
        taints: [{ key: "web", effect: "NoSchedule" }],
      },
    });
  });
});
