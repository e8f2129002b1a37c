// test/e2e/fleets.test.ts applies node groups. These are the rules, and what is synthesised.
import { checkSpec } from "../../src/spec/check";
import { formatPath } from "../../src/spec/problem";
import { manifest } from "../manifest/manifests";
import { ivol } from "../testbed/cli";
import { addGroup, newStack, synthesize } from "../testbed/synth";

const NODES = { launch: "EksNodeGroup", image: undefined } as const;
const VOLUME = { device: "/dev/xvdd", size: 1 };
const BOTTLEROCKET = { amiType: "BOTTLEROCKET_x86_64" };
const JOIN = [{ name: "join", type: "application/node.eks.aws", content: "kind: NodeConfig" }];

function made(props = {}) {
  const { resource, data } = synthesize({ db: { ...NODES, ...props } });
  return { resource, data, group: resource.aws_eks_node_group.ivol_db, template: resource.aws_launch_template.ivol_db };
}

test.each([
  [{ slots: [{ name: "a", subnet: "subnet-1" }] }, "error node-group-field slots"],
  [{ iam: { profile: "own" } }, "error node-group-field iam.profile"],
  [{ instanceRefresh: {} }, "error node-group-field instanceRefresh"],
  [{ maxPrice: "0.1" }, "error node-group-field maxPrice"],
  [{ suspendProcesses: ["Launch"] }, "error node-group-field suspendProcesses"],
  [{ mixedInstancesPolicy: { onDemandBase: 1 } }, "error node-group-field mixedInstancesPolicy.onDemandBase"],
  [{ image: "ami-1", additionalUserData: JOIN, eks: { amiType: "AL2_x86_64" } }, "error node-group-image eks.amiType"],
  [{ eks: { nodeRole: "arn" }, iam: { managedPolicyArns: [] } }, "error node-group-own-role iam.managedPolicyArns"],
  [{ minSize: 0 }, "error node-group-size maxSize"],
  [{ eks: { labels: { "kubernetes.io/role": "db" } } }, 'error node-group-label eks.labels["kubernetes.io/role"]'],
  [{ eks: BOTTLEROCKET, additionalUserData: JOIN }, "error node-group-bottlerocket eks.amiType"],
  [
    { eks: BOTTLEROCKET, volumes: [{ ...VOLUME, disposable: true, persistentVolume: {} }] },
    "error node-group-bottlerocket eks.amiType",
  ],
  [{ launch: "LaunchTemplate", eks: {} }, "error eks-without-node-group eks"],
  [{ image: "ami-1" }, "warning node-group-not-joined image"],
  [{ volumes: [VOLUME] }, "error volume-fate-unstated volumes[0]"],
  [{ volumes: [{ ...VOLUME, deleteOnTermination: true }] }, "warning node-group-deletes-data volumes[0]"],
  [
    { localVolumes: [{ name: "a", sparseLoopDevice: { size: "1Gi" } }] },
    "warning node-group-deletes-data localVolumes[0]",
  ],
  [{ eks: { capacityType: "SPOT" }, rootVolumeDeleteOnTermination: false }, "warning spot-with-data eks.capacityType"],
  [
    { image: "ssm:/a", additionalUserData: JOIN, rootVolumeDeleteOnTermination: false },
    "warning refresh-with-changing-image image",
  ],
  [
    {
      volumes: [
        { ...VOLUME, disposable: true },
        { device: "/dev/xvde", size: 1, deleteOnTermination: false },
      ],
    },
    "",
  ],
])("a node group with %j gives: %s", (spec, expected) => {
  const found = checkSpec({ ...NODES, ...spec }).map(
    ({ severity, rule, path }) => `${severity} ${rule} ${formatPath(path)}`,
  );
  expect(found.join()).toBe(expected);
});

test("a name that EKS refuses is an error in a manifest and in props", async () => {
  const { json } = await ivol(["validate", "-", "--format", "json"], {
    stdin: manifest("launch: EksNodeGroup", { name: "a.b" }),
  });
  expect(json.problems).toMatchObject([{ rule: "node-group-name", line: 4 }]);
  expect(() => made({ cluster: "k.example.com" })).toThrow("Write the name of the EKS cluster.");
});

test.each([
  ["m6i.large", "AL2023_x86_64_STANDARD"],
  ["g5.xlarge", "AL2023_x86_64_STANDARD"],
  ["im4gn.large", "AL2023_ARM_64_STANDARD"],
])("for %s, EKS chooses an image of the type %s, whose root the template maps", (machineType, amiType) => {
  const { group, template } = made({ machineType });
  expect([group.ami_type, template.image_id, template.block_device_mappings[0].device_name]).toEqual([
    amiType,
    undefined,
    "/dev/xvda",
  ]);
});

test("the instance type is in the template or in the group, and never in both or neither", () => {
  const types = (instances: string[]) => {
    const { group, template } = made({ mixedInstancesPolicy: { instances } });
    return [template.instance_type, group.instance_types];
  };
  expect([types([]), types(["c6g.large"])]).toEqual([
    ["m5.large", undefined],
    [undefined, ["c6g.large"]],
  ]);
});

test("with an image of one's own, there is no amiType", () => {
  const { group, template } = made({ image: "ami-1" });
  expect([group.ami_type, template.image_id]).toEqual([undefined, "ami-1"]);
});

test("the role can join, each policy is attached once, and a role of one's own is used as it is", () => {
  const { resource } = made({
    iam: { managedPolicyArns: ["arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy", "arn:aws:iam::1:policy/Mine"] },
  });
  const attached = Object.values<{ policy_arn: string }>(resource.aws_iam_role_policy_attachment).map(
    ({ policy_arn }) => policy_arn.split("/")[1],
  );
  expect(attached.sort()).toEqual([
    "AmazonEC2ContainerRegistryPullOnly",
    "AmazonEKSWorkerNodePolicy",
    "AmazonEKS_CNI_Policy",
    "Mine",
  ]);
  const own = made({ eks: { nodeRole: "arn:aws:iam::1:role/own" } });
  expect([own.group.node_role_arn, own.resource.aws_iam_role]).toEqual(["arn:aws:iam::1:role/own", undefined]);
});

test("the first nodes have the tag that a backup looks for, and wait for the guest's program and the Recycle Bin", () => {
  const volumes = [{ ...VOLUME, deleteOnTermination: false }];
  const { group, template, resource } = made({
    volumes,
    backup: { every: "6h", keep: "7d" },
    undelete: "1d",
    guest: { bucket: "mine" },
  });
  const [instances] = template.tag_specifications;
  expect(instances.tags).toMatchObject(resource.aws_dlm_lifecycle_policy.ivol_db.policy_details.target_tags);
  expect(made({ volumes }).template.tag_specifications).toEqual(template.tag_specifications);
  expect(group.depends_on).toEqual(expect.arrayContaining(["aws_s3_object.ivol_db", "aws_rbin_rule.ivol_db"]));
});

test("only a group that can scale leaves its size to an autoscaler", () => {
  expect(made({ minSize: 3 }).group.lifecycle).toBeUndefined();
  expect(made({ maxSize: 3 }).group.lifecycle).toEqual({ ignore_changes: ["scaling_config[0].desired_size"] });
});

test("Bottlerocket gets no script, and its containers' disk is disposable", () => {
  const { group, template } = made({ eks: BOTTLEROCKET, volumes: [{ ...VOLUME, deleteOnTermination: false }] });
  expect([template.user_data, group.tags["ivol:disposable"]]).toEqual([undefined, "root xvdb"]);
});

test("user data must leave room for what EKS adds, which is nothing with an image of one's own", () => {
  const additionalUserData = [{ ...JOIN[0], content: "x".repeat(15_000) }];
  expect(() => made({ additionalUserData })).toThrow("EKS or Karpenter adds");
  expect(made({ additionalUserData, image: "ami-1" }).template.user_data).toBeDefined();
});

test("the construct hands out the node group, and says that the Auto Scaling group is EKS's", () => {
  const group = addGroup(newStack(), "db", NODES);
  expect(group.nodeGroup?.nodeGroupNameInput).toBe("db");
  expect(() => group.autoScalingGroup).toThrow("Use nodeGroup.");
});
