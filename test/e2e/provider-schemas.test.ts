// Holds the review to the providers' own schemas: nothing about disks may go without a decision.
import { READER_OF } from "../../src/review/resources";
import { HARMLESS_TYPES } from "../review/harmless-types";
import { REQUIREMENTS } from "../review/hcl";
import { jsonOf } from "../review/plans";
import { offlineEnvironment } from "../testbed/emulator";
import { KUBERNETES_REQUIREMENTS, withKubernetesProviders } from "../testbed/providers";
import { workspace } from "../testbed/terraform";

const ABOUT_DISKS = /(^|[._])(ebs|volumes?|disks?|block_devices?|storage|snapshots?|iops|persistent)(_|$)/;

/** Types that have disks, or decide about them, though no attribute says so. */
const HIDING = [
  ...[
    "aws_backup_vault",
    "aws_batch_compute_environment",
    "aws_cloud9_environment_ec2",
    "aws_elastic_beanstalk_environment",
  ],
  ...["aws_cloudcontrolapi_resource", "aws_cloudformation_stack", "aws_cloudformation_stack_instances"],
  ...[
    "aws_cloudformation_stack_set",
    "aws_cloudformation_stack_set_instance",
    "aws_servicecatalog_provisioned_product",
  ],
  ...[
    "aws_serverlessapplicationrepository_cloudformation_stack",
    "aws_gamelift_fleet",
    "aws_gamelift_game_server_group",
  ],
  ...[
    "aws_appstream_image_builder",
    "aws_kms_key",
    "aws_kms_external_key",
    "aws_kms_replica_key",
    "aws_kms_replica_external_key",
  ],
  ...["helm_release", "kubectl_manifest", "kubernetes_manifest", "kubernetes_namespace", "kubernetes_namespace_v1"],
];
const UPDATED_IN_PLACE = [
  ...["aws_autoscaling_group", "aws_eks_node_group", "aws_instance"],
  ...["aws_dlm_lifecycle_policy", "aws_rbin_rule"],
  ...["aws_backup_plan", "aws_backup_selection", "aws_backup_vault_lock_configuration", "aws_backup_region_settings"],
];

/** The dotted path of every attribute of each resource type. */
let schemas: Record<string, string[]>;

function pathsOf(block): string[] {
  const ofType = (type) =>
    !Array.isArray(type) ? [] : type[0] === "object" ? under(Object.entries(type[1]), ofType) : ofType(type[1]);
  const under = (entries, inner) =>
    entries.flatMap(([name, each]) => [name, ...inner(each).map((path) => `${name}.${path}`)]);
  return [
    ...under(Object.entries(block.attributes ?? {}), (each) =>
      each.nested_type ? pathsOf(each.nested_type) : ofType(each.type),
    ),
    ...under(Object.entries(block.block_types ?? {}), (each) => pathsOf(each.block)),
  ];
}

beforeAll(async () => {
  const terraform = workspace(withKubernetesProviders(offlineEnvironment()));
  terraform.write(
    "main.tf",
    KUBERNETES_REQUIREMENTS.replace(/(?<=providers \{\n)/, `${/aws = .*/.exec(REQUIREMENTS)}\n`),
  );
  const { provider_schemas } = (await terraform.call("providers", "schema", "-json")).json;
  const types = Object.values(provider_schemas).flatMap(({ resource_schemas }) => Object.entries(resource_schemas));
  schemas = Object.fromEntries(types.map(([type, { block }]) => [type, pathsOf(block)]));
}, 300_000);

const harmless = Object.values(HARMLESS_TYPES).flat();
const withDisks = (all: typeof schemas) =>
  Object.keys(all).filter(
    (type) => HIDING.includes(type) || [type, ...all[type]].some((name) => ABOUT_DISKS.test(name)),
  );
const undecidedTypes = (all: typeof schemas) =>
  withDisks(all).filter((type) => !READER_OF.has(type) && !harmless.includes(type));

function listedAttributes(type: string) {
  const { read, harmless, doubtful } = READER_OF.get(type)!.attributes!;
  return [...read, ...Object.values(harmless).flat(), ...doubtful];
}

function undecidedAttributes(type: string, paths: string[]) {
  const isWithin = (inner: string, outer: string) => `${inner}.`.startsWith(`${outer}.`);
  return paths.filter((path) => !listedAttributes(type).some((each) => isWithin(path, each) || isWithin(each, path)));
}

const planOf = (type: string, actions: string[], before: object, after: object | null) => ({
  format_version: "1.2",
  resource_changes: [{ address: `${type}.a`, mode: "managed", type, name: "a", change: { actions, before, after } }],
});

test("each type with disks has a reader, or is listed as harmless with a reason", () => {
  expect(undecidedTypes(schemas)).toEqual([]);
  expect(undecidedTypes({ ...schemas, aws_made_up: ["nodes", "nodes.ebs_config"] })).toEqual(["aws_made_up"]);
});

test("the lists name only types that the providers have, and none twice", () => {
  const ours = [...READER_OF.keys()].filter((type) => !type.startsWith("awscc_"));
  expect([...ours, ...HIDING].filter((type) => !(type in schemas))).toEqual([]);
  expect(harmless.filter((type) => READER_OF.has(type) || !withDisks(schemas).includes(type))).toEqual([]);
});

test("no type can be destroyed without a word, unless its reader sees that it held nothing", async () => {
  const resource_changes = Object.keys(schemas).flatMap((type) => planOf(type, ["delete"], {}, null).resource_changes);
  const { findings, unread } = (await jsonOf({ format_version: "1.2", resource_changes })).json;
  const mentioned = new Set([...findings, ...unread].map(({ address }) => address));
  expect(Object.keys(schemas).filter((type) => !mentioned.has(`${type}.a`))).toEqual([
    ...["aws_autoscaling_group_tag", "aws_backup_region_settings", "aws_ebs_default_kms_key", "aws_ec2_instance_state"],
    ...["aws_launch_configuration", "aws_launch_template"],
    ...[
      "kubernetes_stateful_set",
      "kubernetes_stateful_set_v1",
      "kubernetes_storage_class",
      "kubernetes_storage_class_v1",
    ],
  ]);
});

test.each(UPDATED_IN_PLACE)("each attribute of %s is read, harmless with a reason, or doubtful", (type) => {
  expect(undecidedAttributes(type, schemas[type])).toEqual([]);
  expect(undecidedAttributes(type, [...schemas[type], "made_up"])).toEqual(["made_up"]);
  const listed = listedAttributes(type);
  // A new attribute is noticed also within a block whose attributes are listed one by one.
  const nested = listed.filter((path) => path.includes(".")).map((path) => path.replace(/\w+$/, "made_up"));
  expect(undecidedAttributes(type, nested)).toEqual(nested);
  // An Auto Scaling group had these before version 5 of the provider.
  const former = ["tags", "tags_all"];
  expect(listed.filter((path) => ![...schemas[type], ...former].includes(path))).toEqual([]);
});
