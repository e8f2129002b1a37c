// Each case is a module's history. The last step is planned; the one or two before it are applied.
import { IMAGE } from "../testbed/emulator";
import {
  attachment,
  block,
  configuration,
  data,
  ebsDevice,
  group,
  instance,
  mapping,
  type Module,
  NEW_IMAGE,
  REFRESH,
  resource,
  ROOT,
  rootDevice,
  tag,
  template,
  uses,
  USES_CONFIGURATION,
  volume,
  ZONE,
} from "./hcl";

const DELETED = template(ROOT + data(true));
const RETAINED = template(ROOT + data(false));
const newImage = (body: string) => template(body, { image: NEW_IMAGE });
const REFRESHED = group(uses() + REFRESH);
const LATEST = uses(undefined, `"$Latest"`);
const LOGS = mapping("/dev/xvde", 100, true);

/** A value that is not known until apply. */
const later = (value: string) => resource("terraform_data", "later", `input = ${value}`);
const LATER = "terraform_data.later.output";
const forget = (address: string) => block("removed", `from = ${address}`, block("lifecycle", "destroy = false"));
const pair = (first: string, second: string) => template(first) + template(second, { label: "next" });
const specification = (label: string) =>
  block(
    "launch_template_specification",
    `launch_template_id = aws_launch_template.${label}.id`,
    `version = aws_launch_template.${label}.latest_version`,
  );
const mixed = (...overrides: string[]) =>
  block(
    "mixed_instances_policy",
    block(
      "launch_template",
      specification("db"),
      ...overrides.map((body, index) => block("override", `instance_type = "m5.${index + 2}xlarge"`, body)),
    ),
  );
const keyed = (keys: string, label: string, flag: string) =>
  template(`for_each = toset(${keys})\n${ROOT}${data(flag)}`, { label, name: `NAME-${label}-\${each.key}` });
const keyedGroups = (keys: string, label: string) =>
  group(`for_each = toset(${keys})\n${uses(`aws_launch_template.${label}[each.key]`)}`, {
    name: `"NAME-\${each.key}"`,
    desired: 1,
  });
const siblings = (label: string) => ({
  ".":
    block(`module "disks"`, `source = "./disks"`) +
    block(`module "nodes"`, `source = "./nodes"`, "template = module.disks.id"),
  disks:
    (label === "db" ? RETAINED : pair(ROOT + data(false), ROOT + data(true))) +
    block(`output "id"`, `value = aws_launch_template.${label}.id`),
  nodes: block(`variable "template"`) + group(block("launch_template", "id = var.template", `version = "$Latest"`)),
});
const byName = (label: string) => group(block("launch_template", `name = aws_launch_template.${label}.name`));
const byLocal = (label: string) =>
  block("locals", `id = aws_launch_template.${label}.id`) + group(block("launch_template", "id = local.id"));
const secrets = (flag: boolean, size: number) =>
  template(
    `user_data = base64encode("password=hunter2")\n${ROOT}` +
      mapping(
        `\${sensitive("/dev/xvdq")}`,
        `sensitive(${size})`,
        flag,
        "encrypted = true",
        `kms_key_id = sensitive("arn:aws:kms:us-east-1:123456789012:key/secret-${size}")`,
      ),
  ) + group(uses() + REFRESH, { name: `sensitive("secret-group")` });
const configured = (flag: boolean, image = IMAGE) =>
  configuration(rootDevice(20, true) + ebsDevice("/dev/xvdd", 500, flag), image);
const DISKS = rootDevice(30, true) + ebsDevice("/dev/sdg", 100, true) + ebsDevice("/dev/sdh", 50, false);
const triggered = (value: string) =>
  group(uses() + tag("release", value) + block("instance_refresh", `strategy = "Rolling"`, `triggers = ["tag"]`));
const OURS = tag("ivol:cluster", "prod") + tag("ivol:group", "db");
const HOSTILE = String.raw`["a|b\u001b[31m<img src=x>\n@team ${"`"}x${"`"}:y"]`;

export const HCL_CASES: Record<string, Module[]> = {
  // Instances terminate
  destroy: [DELETED + group(), ""],
  destroy_retained: [RETAINED + group(), ""],
  destroy_empty: [DELETED + group(uses(), { desired: 0 }), ""],
  destroy_no_flag: [template(data(null)) + group(), ""],
  rename: [DELETED + group(), DELETED + group(uses(), { name: `"NAME-2"` })],
  scale_in: [DELETED + group(), DELETED + group(uses(), { desired: 1 })],
  scale_in_by_max: [
    DELETED + group(uses(), { min: 3, desired: null }),
    DELETED + group(uses(), { min: 2, max: 2, desired: null }),
  ],
  scale_unknown: [DELETED + group(), DELETED + later("2") + group(uses(), { desired: LATER })],
  refresh: [DELETED + REFRESHED, newImage(ROOT + data(true)) + REFRESHED],
  refresh_and_retain: [DELETED + group(uses() + REFRESH + OURS), RETAINED + group(uses() + REFRESH + OURS)],
  refresh_by_trigger: [DELETED + triggered("1"), DELETED + triggered("2")],
  second_pull_request: [DELETED + group(), RETAINED + group(), newImage(ROOT + data(false)) + REFRESHED],
  zone_removed: [DELETED + group(uses(), { zones: [ZONE, "us-east-1b"] }), DELETED + group()],
  zone_added: [DELETED + group(), DELETED + group(uses(), { zones: [ZONE, "us-east-1b"] })],
  lifetime: [DELETED + group(), DELETED + group(`${uses()}max_instance_lifetime = 86400`)],
  deposed: [DELETED + group(), DELETED + group(uses(), { name: `"NAME-2"` })],
  pinned: [
    DELETED + group(uses(undefined, `"1"`)),
    RETAINED + group(uses(undefined, `"1"`)),
    RETAINED + group(uses(undefined, `"2"`) + REFRESH),
  ],
  default_version: [
    DELETED + group(uses(undefined, `"$Default"`)),
    RETAINED + group(uses(undefined, `"$Default"`)),
    "",
  ],
  mixed: [DELETED + group(mixed("", "") + REFRESH), newImage(ROOT + data(true)) + group(mixed("", "") + REFRESH)],
  mixed_override: [pair(ROOT, ROOT + data(true)) + group(mixed("", specification("next"))), ""],
  keyed: [
    keyed(`["a", "b"]`, "db", `each.key == "b"`) + keyedGroups(`["a", "b"]`, "db"),
    keyed(`["a"]`, "db", `each.key == "b"`) + keyedGroups(`["a"]`, "db"),
  ],
  forget_group: [RETAINED + group(), RETAINED + forget("aws_autoscaling_group.db")],

  // The gate
  image_update: [template(ROOT) + REFRESHED, newImage(ROOT) + REFRESHED],
  image_root: [template("") + REFRESHED, newImage("") + REFRESHED],
  disposable: [DELETED + group(uses() + tag("ivol:disposable", "root sdd")), ""],
  disposable_too_late: [
    DELETED + REFRESHED,
    newImage(ROOT + data(true)) + group(uses() + REFRESH + tag("ivol:disposable", "root xvdd")),
  ],
  precious_root: [template(ROOT) + group(uses() + tag("ivol:disposable", "")), ""],

  // Templates change
  unretain: [RETAINED + group(), DELETED + group()],
  retain: [DELETED + group(), RETAINED + group()],
  drop_retained: [RETAINED + group(), template(ROOT) + group()],
  drop_flag: [RETAINED + group(), template(ROOT + data(null)) + group()],
  // On a template that is kept, the provider takes an unknown flag for false, and plans no change.
  flag_unknown: [RETAINED + group(), later("true") + template(ROOT + data(LATER), { name: "NAME-2" }) + group()],
  flag_unknown_refresh: [
    RETAINED + REFRESHED,
    later("true") + template(ROOT + data(LATER), { name: "NAME-2" }) + REFRESHED,
  ],
  mappings_unknown: [
    RETAINED + group(),
    later(`["/dev/xvdd"]`) +
      template(
        block(
          `dynamic "block_device_mappings"`,
          `for_each = ${LATER}`,
          block("content", "device_name = block_device_mappings.value"),
        ),
      ) +
      group(),
  ],
  resize: [
    DELETED + group(),
    template(ROOT + LOGS + mapping("/dev/xvdd", 600, true, `volume_type = "io2"`, "iops = 5000", "encrypted = true")) +
      group(),
  ],
  switch_by_reference: [
    RETAINED + group(),
    pair(ROOT + data(false), ROOT + data(true)) + group(uses("aws_launch_template.next")),
  ],
  switch_by_name: [RETAINED + byName("db"), pair(ROOT + data(false), ROOT + data(true)) + byName("next")],
  switch_by_key: [
    keyed(`["a", "b"]`, "db", "false") + keyedGroups(`["a", "b"]`, "db"),
    keyed(`["a", "b"]`, "next", `each.key == "b"`) + keyedGroups(`["a", "b"]`, "next"),
  ],
  switch_across_modules: [siblings("db"), siblings("next")],
  switch_by_local: [RETAINED + byLocal("db"), pair(ROOT + data(false), ROOT + data(true)) + byLocal("next")],
  template_replaced: [RETAINED + byLocal("db"), template(ROOT + data(true), { name: "NAME-2" }) + byLocal("db")],
  shared: [
    DELETED + block(`output "template"`, "value = aws_launch_template.db"),
    newImage(ROOT + data(true)) + block(`output "template"`, "value = aws_launch_template.db"),
  ],
  secrets: [secrets(true, 777), secrets(false, 888)],

  // Launch configurations
  configuration_refresh: [
    configured(true) + group(USES_CONFIGURATION),
    configured(false) + group(`${USES_CONFIGURATION}\n${REFRESH}`),
  ],
  configuration_unretain: [configured(false) + group(USES_CONFIGURATION), configured(true) + group(USES_CONFIGURATION)],
  configuration_image: [
    configured(false) + group(USES_CONFIGURATION),
    configured(false, NEW_IMAGE) + group(USES_CONFIGURATION),
  ],
  configuration_drop: [
    configured(false) + group(USES_CONFIGURATION),
    configuration(rootDevice(20, true), NEW_IMAGE) + group(USES_CONFIGURATION),
  ],
  configuration_destroy: [configured(false) + group(USES_CONFIGURATION), ""],
  configuration_to_template: [configured(false) + group(USES_CONFIGURATION), DELETED + group()],

  // Instances and volumes
  instance_replace: [instance(DISKS), instance(DISKS, NEW_IMAGE)],
  instance_replace_and_retain: [instance(rootDevice(30, true)), instance(rootDevice(30, false), NEW_IMAGE)],
  instance_tainted: [instance(""), instance("")],
  instance_count: [instance("count = 2"), instance("count = 1")],
  instance_unretain: [instance(rootDevice(30, false)), instance(rootDevice(30, true))],
  instance_grow: [instance(rootDevice(30, true)), instance(rootDevice(40, false))],
  instance_forget: [instance(rootDevice(30, true)), forget("aws_instance.db")],
  reattach: [
    instance(rootDevice(30, true)) + volume() + attachment(),
    instance(rootDevice(30, true), NEW_IMAGE) + volume() + attachment(),
  ],
  attach: [instance("") + volume(), instance("") + volume() + attachment()],
  detach: [instance("") + volume() + attachment(), instance("") + volume()],
  volume_delete: [instance("") + volume() + attachment(), instance("")],
  volume_snapshot: [volume("final_snapshot = true"), ""],
  volume_zone: [volume(), volume("final_snapshot = true", { zone: "us-east-1b" })],
  volume_grow: [volume(), volume("iops = 4000", { size: 300 })],
  volume_shrink: [volume(), volume("", { size: 100 })],
  volume_forget: [volume(), forget("aws_ebs_volume.db")],
  hostile: [volume(`for_each = toset(${HOSTILE})`), ""],

  // Nothing happens to a volume
  quiet_create: ["", DELETED + group() + instance(DISKS) + volume() + attachment()],
  quiet_reorder: [template(ROOT + data(false) + LOGS) + group(), template(LOGS + ROOT + data(false)) + group()],
  quiet_alias: [RETAINED + group(), template(ROOT + mapping("/dev/sdd", 500, false)) + group()],
  quiet_image: [DELETED + group(), newImage(ROOT + data(true)) + group()],
  quiet_latest: [DELETED + group(LATEST + REFRESH), newImage(ROOT + data(true)) + group(LATEST + REFRESH)],
  quiet_scale_out: [DELETED + group(uses() + REFRESH, { desired: 1 }), DELETED + group(uses() + REFRESH, { max: 9 })],
  quiet_lower_limits: [
    DELETED + group(uses(), { min: 2, max: 9, desired: null }),
    DELETED + group(uses(), { min: 0, max: 2, desired: null }),
  ],
  quiet_tags: [
    DELETED + REFRESHED + volume(),
    DELETED + group(uses() + REFRESH + tag("team", "data")) + volume(`tags = { team = "data" }`),
  ],
  quiet_template_tags: [DELETED + REFRESHED, template(`${ROOT}${data(true)}tags = { team = "data" }`) + REFRESHED],
  quiet_move: [
    volume(),
    volume("", { label: "next" }) + block("moved", "from = aws_ebs_volume.db", "to = aws_ebs_volume.next"),
  ],
  quiet_import: [volume(), volume("", { label: "next" }) + forget("aws_ebs_volume.db")],
};

/** A second stack, whose groups launch from the template of the case `shared`. */
export const otherStack = (planned: boolean) => {
  const remote = "data.terraform_remote_state.main.outputs.template";
  const state = block(
    `data "terraform_remote_state" "main"`,
    `backend = "local"`,
    `config = { path = "../main/terraform.tfstate" }`,
  );
  return {
    outside: planned ? "" : state + group(uses(remote)),
    follower: state + group(uses(remote) + REFRESH),
  };
};

const nodeGroup = (body: string, size = 3) =>
  resource(
    "aws_eks_node_group",
    "db",
    `cluster_name = "prod"`,
    `node_group_name = "NAME"`,
    `node_role_arn = "arn:aws:iam::123456789012:role/node"`,
    `subnet_ids = ["subnet-0a1b2c3d"]`,
    block("scaling_config", "min_size = 0", "max_size = 3", `desired_size = ${size}`),
    body,
  );

export const EKS_CASES: Record<string, Module[]> = {
  destroy: [DELETED + nodeGroup(uses()), ""],
  roll: [DELETED + nodeGroup(uses()), RETAINED + nodeGroup(uses())],
  scale_in: [DELETED + nodeGroup(uses()), DELETED + nodeGroup(uses(), 2)],
  upgrade: [nodeGroup(`disk_size = 80\nversion = "1.33"`), nodeGroup(`disk_size = 80\nversion = "1.34"`)],
  quiet_labels: [DELETED + nodeGroup(uses()), DELETED + nodeGroup(`${uses()}labels = { team = "data" }`)],
};
