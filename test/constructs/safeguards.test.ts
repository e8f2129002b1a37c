import { synthesize } from "../testbed/synth";

const volumes = [{ device: "/dev/xvdd", size: 10, deleteOnTermination: false }];
const SAFEGUARDS = { backup: { every: "6h", keep: "14d" }, undelete: "3d" };
const SLOTS = {
  slots: ["b", "a"].map((name) => ({ name, subnet: "subnet-1" })),
  volumes: [{ device: "/dev/xvdd", size: 10, persistent: true }],
};
const NODE_GROUP = { launch: "EksNodeGroup", image: undefined };
const stackOf = (props) => synthesize({ db: { volumes, ...props } });
const resources = (props) => stackOf({ ...SAFEGUARDS, ...props }).resource;

test.each([{}, { launch: "LaunchConfiguration" }, SLOTS, NODE_GROUP])(
  "with %j, neither changes what is launched",
  (props) => {
    const launched = ({ resource, locals }) => [
      resource.aws_launch_template,
      resource.aws_launch_configuration,
      locals,
    ];
    expect(launched(stackOf({ ...props, ...SAFEGUARDS }))).toEqual(launched(stackOf(props)));
  },
);

test("the policy targets one tag, which the group gives its instances", () => {
  const { aws_dlm_lifecycle_policy, aws_autoscaling_group } = resources({});
  expect(aws_dlm_lifecycle_policy.ivol_db.policy_details).toMatchObject({
    target_tags: { "ivol:backup-target": "prod/db" },
    schedule: [{ create_rule: { interval: 6 }, retain_rule: { interval: 14, interval_unit: "DAYS" } }],
  });
  const tag = { key: "ivol:backup-target", value: "prod/db", propagate_at_launch: true };
  expect(aws_autoscaling_group.ivol_db.tag).toContainEqual(tag);
  expect(resources(NODE_GROUP).aws_autoscaling_group_tag.ivol_db__backup_target.tag).toEqual(tag);
});

test("with a role of your own, none is made", () => {
  const role = "arn:aws:iam::111122223333:role/backups";
  const { aws_dlm_lifecycle_policy, aws_iam_role } = resources({ backup: { ...SAFEGUARDS.backup, role } });
  expect([aws_dlm_lifecycle_policy.ivol_db.execution_role_arn, Object.keys(aws_iam_role)]).toEqual([role, ["ivol_db"]]);
});

test.each([
  [{}, ["Name=db.prod"]],
  [SLOTS, ["Name=db_a.prod", "Name=db_b.prod"]],
  [{ cloudLabels: { Name: "mine" } }, ["ivol:group=db"]],
  [{ launch: "LaunchConfiguration" }, ["ivol:group=db"]],
])("with %j, the rule finds volumes by %j", (props, marks) => {
  const { resource_tags } = resources(props).aws_rbin_rule.ivol_db;
  expect(resource_tags.map((tag) => `${tag.resource_tag_key}=${tag.resource_tag_value}`)).toEqual(marks);
});

test("the rule comes before every instance and volume", () => {
  const { aws_autoscaling_group, aws_ebs_volume } = resources(SLOTS);
  const all = [
    aws_autoscaling_group.ivol_db__b,
    aws_ebs_volume.ivol_db__b__d,
    resources(NODE_GROUP).aws_eks_node_group.ivol_db,
  ];
  for (const { depends_on } of all) expect(depends_on).toContain("aws_rbin_rule.ivol_db");
});

test.each([
  [{ backup: { every: "5h", keep: "14d" } }, "backup.every"],
  [{ backup: { every: "6h", keep: "0d" } }, "1 to 9999 days"],
  [{ backup: { every: "6h" } }, "keep"],
  [{ backup: { every: "6h", keep: "1d", role: "backups" } }, "a role's ARN"],
  [{ undelete: "8d" }, "7d"],
])("%j is refused", (props, message) => expect(() => stackOf(props)).toThrow(message));

test("weekly and monthly are policies of their own, each with a target tag that new instances get", () => {
  const backup = { every: "6h", keep: "14d", weekly: "84d", monthly: "365d" } as const;
  const { resource } = synthesize({ db: { volumes: [{ device: "/dev/xvdd", size: 1 }], backup } });
  const policies = Object.values<{ policy_details }>(resource.aws_dlm_lifecycle_policy).map(
    (each) => each.policy_details,
  );
  expect(policies.map(({ schedule }) => schedule.map(({ retain_rule }) => retain_rule.interval))).toEqual([
    [14],
    [84],
    [365],
  ]);
  const targets = policies.flatMap(({ target_tags }) => Object.keys(target_tags));
  expect(new Set(targets).size).toBe(3);
  for (const key of targets) {
    expect(resource.aws_autoscaling_group.ivol_db.tag).toContainEqual({
      key,
      value: "prod/db",
      propagate_at_launch: true,
    });
  }
});

test("copies keep their tags and have their own retention and key, and only then may the role copy", () => {
  const copy = { region: "us-west-2", keep: "30d", key: "arn:aws:kms:us-west-2:111122223333:key/a" };
  const resourcesWith = (more) => synthesize({ db: { backup: { every: "6h", keep: "14d", ...more } } }).resource;
  const resource = resourcesWith({ copy });
  expect(resource.aws_dlm_lifecycle_policy.ivol_db.policy_details.schedule[0].cross_region_copy_rule).toEqual([
    {
      target: copy.region,
      cmk_arn: copy.key,
      encrypted: true,
      copy_tags: true,
      retain_rule: { interval: 30, interval_unit: "DAYS" },
    },
  ]);
  expect(resource.aws_iam_role_policy.ivol_db__backup_role.policy).toContain("ec2:CopySnapshot");
  expect(resourcesWith({}).aws_iam_role_policy.ivol_db__backup_role.policy).not.toMatch(/Copy|kms/);
  expect(() => resourcesWith({ copy: { ...copy, region: "eu-west-1" } })).toThrow("not in eu-west-1");
});
