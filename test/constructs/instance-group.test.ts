import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { Construct } from "constructs";
import { TerraformVariable } from "cdktf";
import { join } from "node:path";
import { InstanceGroup } from "../../src";
import { DEPLOYABLE, manifest } from "../manifest/manifests";
import { scratchFile } from "../testbed/files";
import { addGroup, BASE_PROPS, newStack, synthesize, terraformOf, userDataOf } from "../testbed/synth";

const RETAINED = { device: "/dev/xvdd", size: 500, deleteOnTermination: false };
const PLAIN = { device: "/dev/xvde", size: 100 };
const LC = { launch: "LaunchConfiguration" } as const;

const resources = (props) => synthesize({ db: props }).resource;
const template = (props) => resources(props).aws_launch_template.ivol_db;
const configuration = (props) => resources({ ...LC, ...props }).aws_launch_configuration.ivol_db;
const scalingGroup = (props) => resources(props).aws_autoscaling_group.ivol_db;
const tags = (props) => Object.fromEntries(scalingGroup(props).tag.map(({ key, value }) => [key, value]));
const warnings = (construct) =>
  construct.node.metadata.filter(({ type }) => type === "@cdktf/warn").map(({ data }) => data);

describe("termination flags", () => {
  test.each([
    [undefined, true],
    [true, true],
    [false, false],
  ])("given as %s, are written out as %s by both launch kinds", (given, written) => {
    const props = { rootVolumeDeleteOnTermination: given, volumes: [{ ...PLAIN, deleteOnTermination: given }] };
    expect(template(props).block_device_mappings.map(({ ebs }) => ebs.delete_on_termination)).toEqual([
      `${written}`,
      `${written}`,
    ]);
    expect(configuration(props)).toMatchObject({
      root_block_device: { delete_on_termination: written },
      ebs_block_device: [{ device_name: "/dev/xvde", delete_on_termination: written }],
    });
  });

  test("given as a token, count as possibly retained", () => {
    const stack = newStack();
    addGroup(stack, "db", { rootVolumeDeleteOnTermination: new TerraformVariable(stack, "keep", {}).booleanValue });
    const { resource } = terraformOf(stack);
    expect(resource.aws_launch_template.ivol_db.block_device_mappings[0].ebs.delete_on_termination).toBe("${var.keep}");
    expect(resource.aws_autoscaling_group.ivol_db.suspended_processes).toEqual(["AZRebalance"]);
  });
});

test("by default volumes are encrypted gp3, metadata needs a token, and nothing is refreshed or run", () => {
  expect(template({})).toMatchObject({
    block_device_mappings: [
      {
        device_name: "${data.aws_ami.ivol_db.root_device_name}",
        ebs: { encrypted: "true", volume_type: "gp3", volume_size: 128, iops: 3000, throughput: 125 },
      },
    ],
    metadata_options: { http_tokens: "required" },
  });
  expect(configuration({}).metadata_options).toMatchObject({ http_tokens: "required", http_endpoint: "enabled" });
  expect(scalingGroup({})).not.toHaveProperty("instance_refresh");
  expect(scalingGroup({})).not.toHaveProperty("suspended_processes");
  expect(userDataOf({})).toBeUndefined();
  expect(resources({})).not.toHaveProperty("aws_iam_role_policy");
});

test.each([
  ["ami-0abc", { filter: [{ name: "image-id", values: ["ami-0abc"] }] }],
  [
    "ubuntu/images/noble-*",
    { owners: ["099720109477"], most_recent: true, filter: [{ name: "name", values: ["images/noble-*"] }] },
  ],
  ["golden", { owners: ["self"], filter: [{ name: "name", values: ["golden"] }] }],
  ["ssm:/a/b", { filter: [{ name: "image-id", values: ["${data.aws_ssm_parameter.ivol_db.insecure_value}"] }] }],
])("the image %s is looked up for its root's name", (image, lookup) => {
  expect(synthesize({ db: { image } }).data.aws_ami.ivol_db).toMatchObject(lookup);
});

test("a template tags its volumes with their owner, and the user's tags stay text", () => {
  expect(template({ cloudLabels: { "a${b}": "%{c}" } }).tag_specifications).toEqual([
    {
      resource_type: "volume",
      tags: {
        Name: "db.prod",
        "ivol:cluster": "prod",
        "ivol:group": "db",
        "kubernetes.io/cluster/prod": "owned",
        "a$${b}": "%%{c}",
      },
    },
  ]);
});

test.each([
  [{}, "root"],
  [{ volumes: [RETAINED, { ...PLAIN, disposable: true }] }, "root xvde"],
  [{ rootVolumeDeleteOnTermination: false }, ""],
  [{ localVolumes: [{ name: "a", sparseLoopDevice: { size: "1Gi" } }] }, ""],
])("with %j the disposable devices are %j", (props, devices) => {
  expect(tags(props)["ivol:disposable"]).toBe(devices);
});

test.each([{ volumes: [RETAINED] }, { volumes: [{ ...PLAIN, deleteOnTermination: true, persistentVolume: {} }] }])(
  "%j suspends rebalancing",
  (props) => {
    expect(scalingGroup({ ...props, suspendProcesses: ["Terminate"] }).suspended_processes).toEqual([
      "AZRebalance",
      "Terminate",
    ]);
  },
);

test("a refresh follows the template's latest version, with mixed instances too", () => {
  const version = "${aws_launch_template.ivol_db.latest_version}";
  expect(scalingGroup({ instanceRefresh: {} })).toMatchObject({
    launch_template: { version },
    instance_refresh: { strategy: "Rolling" },
  });
  expect(
    scalingGroup({ maxPrice: "0.1", mixedInstancesPolicy: { instances: ["m5.large"] } }).mixed_instances_policy,
  ).toEqual({
    instances_distribution: {
      on_demand_base_capacity: 0,
      on_demand_percentage_above_base_capacity: 100,
      spot_max_price: "0.1",
    },
    launch_template: {
      launch_template_specification: { launch_template_id: "${aws_launch_template.ivol_db.id}", version },
      override: [{ instance_type: "m5.large" }],
    },
  });
});

test("spot, key pair, security groups and a given profile reach both launch kinds", () => {
  const props = {
    maxPrice: "0.1",
    sshKeyName: "k",
    additionalSecurityGroups: ["sg-1"],
    iam: { profile: "arn:aws:iam::1:instance-profile/a/b" },
  };
  expect(template(props)).toMatchObject({
    instance_market_options: { market_type: "spot", spot_options: { max_price: "0.1" } },
    key_name: "k",
    vpc_security_group_ids: ["sg-1"],
    iam_instance_profile: { name: "b" },
  });
  expect(template({ ...props, associatePublicIp: false }).network_interfaces).toMatchObject([
    { security_groups: ["sg-1"] },
  ]);
  expect(configuration(props)).toMatchObject({
    spot_price: "0.1",
    key_name: "k",
    security_groups: ["sg-1"],
    iam_instance_profile: "b",
  });
  expect(resources(props)).not.toHaveProperty("aws_iam_role");
});

test("removing a launch configuration's last volume changes its name, so that it is replaced", () => {
  expect(configuration({ volumes: [PLAIN] }).name_prefix).not.toBe(configuration({}).name_prefix);
  expect(configuration({}).lifecycle).toEqual({ create_before_destroy: true });
});

test.each([{}, LC])("reordering volumes and mounts changes nothing, with %j", (launch) => {
  const volumes = [
    RETAINED,
    { ...PLAIN, disposable: true },
    { device: "/dev/xvdba", size: 1, deleteOnTermination: true, persistentVolume: {} },
  ];
  const volumeMounts = [RETAINED, PLAIN].map(({ device }, index) => ({ device, path: `/data${index}` }));
  const output = (props) => JSON.stringify(synthesize({ db: { ...launch, ...props } }));
  expect(output({ volumes: volumes.toReversed(), volumeMounts: volumeMounts.toReversed() })).toBe(
    output({ volumes, volumeMounts }),
  );
});

test("a size or IOPS does not reach the user data, whose change can replace instances", () => {
  const sized = (size, iops) => userDataOf({ volumes: [{ ...RETAINED, size, iops, persistentVolume: {} }] });
  expect(sized(100, 3000)).toBe(sized(200, 6000));
});

test("names that differ only in punctuation get different, valid addresses", () => {
  const names = ["a.b", "a-b", "a_b", "ab", "1st", "a"];
  const { resource } = synthesize(Object.fromEntries(names.map((name) => [name, {}])));
  expect(Object.keys(resource.aws_autoscaling_group).filter((address) => /^[a-z_][\w-]*$/.test(address))).toHaveLength(
    names.length,
  );
  for (const each of Object.values(resource.aws_launch_template))
    expect(each).toMatchObject({ name_prefix: expect.stringMatching(/^[\w().\-/]{3,}$/) });
});

test("an address does not depend on where the construct sits, so two groups can't share a name", () => {
  const stack = newStack();
  new InstanceGroup(new Construct(stack, "deep"), "any-id", { ...BASE_PROPS, name: "db" });
  expect(Object.keys(terraformOf(stack).resource.aws_autoscaling_group)).toEqual(["ivol_db"]);
  expect(() => addGroup(stack, "db")).toThrow("test/deep/any-id is also a group called db");
});

test("an untyped token works in any field, and a name that holds a token is looked up", () => {
  const stack = newStack();
  const { value, stringValue } = new TerraformVariable(stack, "v", {});
  const volumes = [{ device: value, size: value, key: `alias/${stringValue}` }];
  addGroup(stack, "db", {
    cluster: value,
    image: value,
    sshKeyName: value,
    cloudLabels: { a: value },
    subnets: [`private-${stringValue}`],
    volumes,
  });
  const { resource, data } = terraformOf(stack);
  expect(resource.aws_launch_template.ivol_db).toMatchObject({
    key_name: "${var.v}",
    tags: { a: "${var.v}", "ivol:cluster": "${var.v}" },
  });
  expect(Object.keys(data).sort()).toEqual(["aws_ami", "aws_kms_key", "aws_subnet"]);
});

test("the Kubernetes tag can be replaced, also when the cluster's name is a token", () => {
  expect(tags({ cloudLabels: { "kubernetes.io/cluster/prod": "shared" } })["kubernetes.io/cluster/prod"]).toBe(
    "shared",
  );
  const stack = newStack();
  const name = new TerraformVariable(stack, "v", {});
  addGroup(stack, "db", {
    cluster: name.stringValue,
    cloudLabels: { [`kubernetes.io/cluster/${name.stringValue}`]: "shared" },
  });
  const { tag } = terraformOf(stack).resource.aws_autoscaling_group.ivol_db;
  expect(tag.filter(({ key }) => key.startsWith("kubernetes"))).toMatchObject([{ value: "shared" }]);
});

test("the resources can be overridden, and all use the given provider", () => {
  const stack = newStack();
  const group = addGroup(stack, "db", { provider: new AwsProvider(stack, "eu", { alias: "eu" }) });
  group.autoScalingGroup.healthCheckType = "ELB";
  group.launchTemplate!.putMonitoring({ enabled: true });
  const { resource, data } = terraformOf(stack);
  expect(resource.aws_autoscaling_group.ivol_db.health_check_type).toBe("ELB");
  expect(resource.aws_launch_template.ivol_db.monitoring).toEqual({ enabled: true });
  for (const kind of [...Object.values(resource), ...Object.values(data)])
    expect(kind).toMatchObject({ ivol_db: { provider: "aws.eu" } });
});

test("all errors are thrown at once, and warnings become annotations", () => {
  const bad = { image: undefined, cluster: undefined, volumes: [{ ...PLAIN, size: 0, retainOnTermination: true }] };
  expect(() => addGroup(newStack(), "db", bad)).toThrow(
    /retainOnTermination[^]*volumes\[0\]\.size[^]*cluster[^]*image/,
  );
  expect(warnings(addGroup(newStack(), "db", { ...LC, volumes: [RETAINED] }))).toEqual([
    expect.stringContaining("can't tag volumes"),
  ]);
});

describe("fromManifest", () => {
  const SHOP = join(__dirname, "../manifest/fixtures/kops.yaml");

  test("gives what the same props give", () => {
    const stack = newStack();
    InstanceGroup.fromManifest(
      stack,
      "db",
      scratchFile("db.yaml", manifest(`${DEPLOYABLE}\nvolumes: [${JSON.stringify(RETAINED)}]`)),
    );
    expect(terraformOf(stack)).toEqual(synthesize({ db: { subnets: ["subnet-1"], volumes: [RETAINED] } }));
  });

  test("picks a group by its id, applies overrides, and keeps kops's leniency", () => {
    const stack = newStack();
    const group = InstanceGroup.fromManifest(stack, "1.orders", SHOP, {
      subnets: new TerraformVariable(stack, "subnets", {}).listValue,
    });
    expect(Object.values(terraformOf(stack).resource.aws_autoscaling_group)).toMatchObject([
      { vpc_zone_identifier: "${var.subnets}" },
    ]);
    expect(warnings(group)).toEqual([expect.stringMatching(/kops\.yaml:\d+:\d+ {2}spec\.volumeMounts\[1\]\.device/)]);
    expect(() => InstanceGroup.fromManifest(newStack(), "other", SHOP)).toThrow("has the groups 1.orders and cp");
    expect(InstanceGroup.allFromManifest(newStack(), SHOP).map(({ name }) => name)).toEqual(["1.orders", "cp"]);
  });

  test("names the file and line of what is missing", () => {
    const path = scratchFile("db.yaml", manifest("minSize: 1"));
    expect(() => InstanceGroup.fromManifest(newStack(), "db", path)).toThrow(`${path}:6:1  spec.image`);
  });
});
