// Keys, snapshots, images and safeguards. The first step of each case is applied, and the second planned.
import { IMAGE } from "../testbed/emulator";
import {
  block,
  data,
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
  volume,
  ZONE,
} from "./hcl";

const key = (body = "") => resource("aws_kms_key", "db", body);
/** The volume keeps its key when the line that names the key goes. */
const encrypted = (namesKey: boolean) =>
  volume(`encrypted = true\n${namesKey ? "kms_key_id = aws_kms_key.db.arn" : ""}`);
const ALIAS = resource("aws_kms_alias", "db", `name = "alias/NAME"`, "target_key_id = aws_kms_key.db.key_id");
const BY_ALIAS =
  template(
    ROOT +
      mapping(
        "/dev/xvdd",
        500,
        false,
        "encrypted = true",
        `kms_key_id = "arn:aws:kms:us-east-1:123456789012:alias/NAME"`,
      ),
  ) + group();
const SNAPSHOT = resource("aws_ebs_snapshot", "db", "volume_id = aws_ebs_volume.db.id", `description = "db"`);
const KEPT_SNAPSHOT = resource(
  "aws_ebs_snapshot",
  "db",
  `volume_id = "vol-0"`,
  `description = "db"`,
  block("lifecycle", "ignore_changes = [volume_id]"),
);
const IMAGE_OF_SNAPSHOT = resource(
  "aws_ami",
  "db",
  `name = "NAME"`,
  `root_device_name = "/dev/sda1"`,
  block("ebs_block_device", `device_name = "/dev/sda1"`, "snapshot_id = aws_ebs_snapshot.db.id"),
);
const gp2 = (body = "") => volume(body).replace("gp3", "gp2");
const local = (body: string, image = IMAGE) =>
  instance(rootDevice(30, true) + body, image).replace("m5.large", "i3.large");
const DELETED = template(ROOT + data(true));
const weighted = (weight: number) =>
  group(
    block(
      "mixed_instances_policy",
      block(
        "launch_template",
        block("launch_template_specification", "launch_template_id = aws_launch_template.db.id", `version = "1"`),
        block("override", `instance_type = "m5.large"`, `weighted_capacity = "${weight}"`),
      ),
    ),
  );
const subnet = (team: string) =>
  resource("aws_vpc", "db", `cidr_block = "10.0.0.0/16"`) +
  resource(
    "aws_subnet",
    "db",
    "vpc_id = aws_vpc.db.id",
    `cidr_block = "10.0.1.0/24"`,
    `availability_zone = "${ZONE}"`,
    `tags = { team = "${team}" }`,
  );
const record = (name: string) =>
  resource("aws_route53_zone", "db", `name = "example.test"`) +
  resource(
    "aws_route53_record",
    "db",
    "zone_id = aws_route53_zone.db.id",
    `name = "${name}"`,
    `type = "A"`,
    "ttl = 60",
    `records = ["192.0.2.1"]`,
  );

/** Tags that only this case's safeguards select. */
const MARKED = volume(`tags = { keep = "NAME" }`);
const binRule = (selection = block("resource_tags", `resource_tag_key = "keep"`, `resource_tag_value = "NAME"`)) =>
  resource(
    "aws_rbin_rule",
    "db",
    `resource_type = "EBS_VOLUME"`,
    block("retention_period", "retention_period_value = 2", `retention_period_unit = "DAYS"`),
    selection,
  );
const policy = ({ state = "ENABLED", target = "NAME", count = 10 } = {}) =>
  resource(
    "aws_dlm_lifecycle_policy",
    "db",
    `description = "db"`,
    `execution_role_arn = "arn:aws:iam::123456789012:role/dlm"`,
    `state = "${state}"`,
    block(
      "policy_details",
      `resource_types = ["VOLUME"]`,
      `target_tags = { keep = "${target}" }`,
      block("schedule", `name = "db"`, block("create_rule", "interval = 12"), block("retain_rule", `count = ${count}`)),
    ),
  );

export const STORAGE_CASES: Record<string, Module[]> = {
  key_delete: [key() + encrypted(true), encrypted(false)],
  key_disable: [key() + encrypted(true), key("is_enabled = false") + encrypted(true)],
  key_by_alias: [key() + ALIAS + BY_ALIAS, BY_ALIAS],
  key_of_snapshot: [key() + encrypted(true) + SNAPSHOT, KEPT_SNAPSHOT],
  key_unused: [key(), ""],
  key_described: [key() + encrypted(true), key(`description = "disks"`) + encrypted(true)],

  snapshot_of_kept_volume: [volume() + SNAPSHOT, volume()],
  snapshot_and_volume: [volume() + SNAPSHOT, ""],
  image_delete: [volume() + SNAPSHOT + IMAGE_OF_SNAPSHOT, volume() + SNAPSHOT],

  final_snapshot_off: [volume("final_snapshot = true"), volume()],
  guarded_volume: [MARKED + binRule() + policy(), binRule() + policy()],
  unguarded_volume: [volume() + binRule() + policy(), binRule() + policy()],
  rule_with_volume: [MARKED + binRule(), ""],
  policy_disabled: [policy(), policy({ state: "DISABLED" })],
  policy_retargeted: [policy(), policy({ target: "NAME-2" })],
  policy_keeps_fewer: [policy(), policy({ count: 1 })],
  policy_keeps_more: [policy(), policy({ count: 20 })],
  gp2_delete: [gp2(), ""],
  gp2_final_snapshot: [gp2(), gp2("final_snapshot = true")],
  made_disposable: [DELETED + group(), DELETED + group(uses() + tag("ivol:disposable", "root xvdd"))],
  guard_of_root_removed: [DELETED + group(uses() + tag("ivol:disposable", "")), DELETED + group()],
  born_disposable: [template(ROOT) + group(), DELETED + group(uses() + tag("ivol:disposable", "root xvdd"))],
  retained_root: [template(mapping("/dev/sda1", 20, false)) + group(), template(ROOT) + group()],

  weights: [DELETED + weighted(1), DELETED + weighted(3)],
  resumed: [DELETED + group(`${uses()}suspended_processes = ["ReplaceUnhealthy"]`), DELETED + group()],
  root_shrinks: [instance(rootDevice(30, true)), instance(rootDevice(20, true))],
  stopped: [local(`user_data = "one"`), local(`user_data = "two"`)],
  local_refresh: [IMAGE, NEW_IMAGE].map(
    (image) => template(ROOT, { image }).replace("m5.large", "i3.large") + group(uses() + REFRESH),
  ),

  subnet_tag: [subnet("a"), subnet("b")],
  record_replaced: [record("a"), record("b")],
};
