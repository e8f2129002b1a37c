// What a program does with a group after it has constructed it.
import { NatGateway } from "@cdktf/provider-aws/lib/nat-gateway";
import { TerraformVariable, Token } from "cdktf";
import { InvalidGroupError } from "../../src";
import { addGroup, newStack, terraformOf } from "../testbed/synth";

const slots = ["b", "a"].map((name) => ({ name, subnet: `subnet-${name}` }));
const volumes = [{ device: "/dev/xvdd", size: 10, persistent: true }];
const WHOLE = { slots, volumes, stableAddress: {}, backup: { every: "6h", keep: "1d", weekly: "30d" }, undelete: "1d" };

function groupWith(props) {
  const stack = newStack();
  return { stack, group: addGroup(stack, "db", props), synthesised: () => terraformOf(stack) };
}

describe("addTags", () => {
  test("reaches every resource that takes tags, and the instances and volumes that are launched", () => {
    const { group, synthesised } = groupWith({ ...WHOLE, cloudLabels: { team: "old" } });
    group.addTags({ team: "data" });
    group.addTags({ centre: "${x}" });
    const added = { team: "data", centre: "$${x}" };
    const { resource } = synthesised();

    const types = [
      "ebs_volume",
      "launch_template",
      "network_interface",
      "dlm_lifecycle_policy",
      "rbin_rule",
      "iam_role",
    ];
    for (const type of [...types, "iam_instance_profile"]) {
      for (const each of Object.values(resource[`aws_${type}`])) expect(each).toMatchObject({ tags: added });
    }
    expect(resource.aws_launch_template.ivol_db__a.tag_specifications).toMatchObject([{ tags: added }]);
    expect(resource.aws_autoscaling_group.ivol_db__a.tag.filter(({ key }) => key in added)).toEqual([
      { key: "team", value: "data", propagate_at_launch: true },
      { key: "centre", value: "$${x}", propagate_at_launch: true },
    ]);
  });

  test("reaches a node group's instances, also beside cloudLabels that are a token", () => {
    const stack = newStack();
    const cloudLabels = Token.asStringMap(new TerraformVariable(stack, "labels", {}).value);
    addGroup(stack, "db", { launch: "EksNodeGroup", image: undefined, cloudLabels }).addTags({ team: "data" });
    const { resource, locals } = terraformOf(stack);
    expect(locals.ivol_db__added_tags_1).toEqual({ team: "data" });
    for (const { tags } of [
      resource.aws_eks_node_group.ivol_db,
      ...resource.aws_launch_template.ivol_db.tag_specifications,
    ]) {
      expect(tags).toMatch(/^\$\{merge\(.*var\.labels.*, local\.ivol_db__added_tags_1\)\}$/);
    }
  });

  const numbered = (length: number, prefix = "key") =>
    Object.fromEntries(Array.from({ length }, (_, index) => [`${prefix}${index}`, ""]));

  test("leaves out the guest program's object, on which S3 allows only 10 tags", () => {
    const { group, synthesised } = groupWith({ ...WHOLE, guest: { bucket: "mine" } });
    group.addTags(numbered(11));
    expect(synthesised().resource.aws_s3_object.ivol_db).not.toHaveProperty("tags");
  });

  test("warns once its tags and the cloudLabels together leave a backup no room for its own", () => {
    const { group } = groupWith({ ...WHOLE, cloudLabels: numbered(20, "label") });
    const warnings = () => group.node.metadata.filter(({ data }) => `${data}`.includes("limit of 50"));
    group.addTags(numbered(13));
    expect(warnings()).toHaveLength(0);
    group.addTags({ more: "" });
    expect(warnings()).toHaveLength(1);
  });

  test.each([
    [{ "ivol:slot": "b" }, "reserved"],
    [{ Name: "x" }, "Set Name in cloudLabels"],
    [{ team: 1 }, "addTags.team"],
    [numbered(42), "AWS allows 50 tags"],
  ])("refuses bad tags (%#)", (tags, message) => {
    expect(() => groupWith(WHOLE).group.addTags(tags as never)).toThrow(message);
  });
});

describe("addUserData", () => {
  test.each([
    ["LaunchTemplate", "aws_launch_template", "user_data"],
    ["LaunchConfiguration", "aws_launch_configuration", "user_data_base64"],
  ])("adds lines to one script, after the other parts, in a %s", (launch, type, attribute) => {
    const additionalUserData = [{ name: "mine.sh", type: "text/x-shellscript", content: "echo mine\n" }];
    const { group, synthesised } = groupWith({ launch, additionalUserData });
    group.addUserData("echo one", "echo ${two}");
    group.addUserData("echo three");
    const text = Buffer.from(synthesised().resource[type].ivol_db[attribute], "base64").toString();
    expect(text).toMatch(/echo mine[^]*zz-added\.sh[^]*#!\/bin\/bash\necho one\necho \$\{two\}\necho three\n/);
  });

  test("reaches every slot, and may hold a token", () => {
    const { group, synthesised } = groupWith(WHOLE);
    group.addUserData(`echo ${group.slot("a").address}`);
    const { locals } = synthesised();
    for (const slot of ["a", "b"]) {
      expect(locals[`ivol_db__${slot}__user_data`]).toContain(
        'echo ${join("", aws_network_interface.ivol_db__a[*].private_ip)}',
      );
    }
  });

  test("refuses more than EC2 takes", () => {
    expect(() => groupWith(WHOLE).group.addUserData("#".repeat(12_000))).toThrow("bytes of user data");
  });
});

describe("addToRolePolicy", () => {
  test("collects the statements in one policy, which every Auto Scaling group waits for", () => {
    const { group, synthesised } = groupWith(WHOLE);
    group.addToRolePolicy({ Action: "s3:GetObject", Resource: "arn:aws:s3:::b/${aws:userid}/*" });
    group.addToRolePolicy({ Effect: "Deny", Action: ["s3:DeleteObject"], Resource: "*" });
    const { resource, locals } = synthesised();
    expect(locals.ivol_db__added_policy.Statement).toEqual([
      { Effect: "Allow", Action: "s3:GetObject", Resource: "arn:aws:s3:::b/$${aws:userid}/*" },
      { Effect: "Deny", Action: ["s3:DeleteObject"], Resource: "*" },
    ]);
    expect(resource.aws_iam_role_policy.ivol_db__added_policy.policy).toBe(
      "${jsonencode(local.ivol_db__added_policy)}",
    );
    for (const slot of ["a", "b"]) {
      expect(resource.aws_autoscaling_group[`ivol_db__${slot}`].depends_on).toContain(
        "aws_iam_role_policy.ivol_db__added_policy",
      );
    }
  });

  test("throws where the role is the user's own, instead of doing nothing", () => {
    const { group } = groupWith({ iam: { profile: "mine" } });
    expect(() => group.addToRolePolicy({ Action: "s3:GetObject", Resource: "*" })).toThrow("a role of your own");
  });
});

test("dependsOn holds back the volumes and the instances", () => {
  const stack = newStack();
  addGroup(stack, "db", { slots, volumes, dependsOn: [new NatGateway(stack, "nat", { subnetId: "subnet-1" })] });
  const { resource } = terraformOf(stack);
  expect(resource.aws_ebs_volume.ivol_db__a__d.depends_on).toContain("aws_nat_gateway.nat");
  expect(resource.aws_autoscaling_group.ivol_db__b.depends_on).toContain("aws_nat_gateway.nat");
});

test("the accessors reach every resource, with slots and without", () => {
  const ids = (...resources) => resources.map((each) => each.friendlyUniqueId);
  const { group } = groupWith({ ...WHOLE, stableAddress: { dns: { zoneId: "Z1", name: "db.prod.internal" } } });
  expect(group.slots.map(({ name, dnsName }) => [name, dnsName])).toEqual([
    ["a", "a.db.prod.internal"],
    ["b", "b.db.prod.internal"],
  ]);
  expect(ids(...group.launchTemplates)).toEqual(["ivol_db__a", "ivol_db__b"]);
  expect(ids(...group.autoScalingGroups)).toEqual(["ivol_db__a", "ivol_db__b"]);
  expect(ids(group.backupPolicy, group.backupPolicies[1], group.backupRole, group.recycleBinRule)).toEqual([
    "ivol_db",
    "ivol_db__weekly",
    "ivol_db__backup_role",
    "ivol_db",
  ]);
  expect(() => group.launchTemplate).toThrow("Use slot(name), or launchTemplates");

  const plain = groupWith({}).group;
  expect([plain.slots, ids(...plain.launchTemplates), ids(...plain.autoScalingGroups)]).toEqual([
    [],
    ["ivol_db"],
    ["ivol_db"],
  ]);
});

test("an override of a slot's template's description is refused, since a restore would then leave the old instance running", () => {
  const [template] = groupWith({ slots, volumes }).group.launchTemplates;
  expect(template!.node.validate()).toEqual([]);
  template!.description = "mine";
  expect(template!.node.validate()).toEqual([expect.stringContaining("Remove your override")]);
});

test("the constructor's error is exported, and lists each problem", () => {
  expect(() => groupWith({ minSize: 2, maxSize: 1, rootVolumeSize: 0 })).toThrow(
    expect.objectContaining({ constructor: InvalidGroupError, problems: [expect.anything(), expect.anything()] }),
  );
});

test("load balancers, the health check and monitoring are set only where they are declared", () => {
  const externalLoadBalancers = [{ loadBalancerName: "old" }];
  const props = {
    externalLoadBalancers,
    healthCheck: { type: "ELB", gracePeriod: 60 },
    detailedInstanceMonitoring: true,
  };
  const { resource } = groupWith(props).synthesised();
  expect(resource.aws_autoscaling_group.ivol_db).toMatchObject({
    load_balancers: ["old"],
    target_group_arns: [],
    health_check_type: "ELB",
    health_check_grace_period: 60,
  });
  expect(resource.aws_launch_template.ivol_db.monitoring).toEqual({ enabled: true });
  // Stating an empty list would detach what the user has attached with a resource of their own.
  expect(groupWith({}).synthesised().resource.aws_autoscaling_group.ivol_db).not.toHaveProperty("target_group_arns");
});
