// Keys, snapshots, safeguards and Kubernetes objects, in plans that real Terraform made.
import { KUBE_CASES } from "./kube-cases";
import { changeOf, expectFindings, hclPlan, jsonOf } from "./plans";
import { STORAGE_CASES } from "./storage-cases";

/** For each case, every finding in its order, and then what the first one's message says. */
type Expected = Record<string, [string[], ...RegExp[]]>;

const GROUP = "autoscaling_group.db";
const LOCKED = ["FAIL data-loss kms_key.db - 1×200"];
const LOST = "FAIL data-loss ebs_volume.db - 1×200";
const unguarded = (type: string) => `FAIL retention-removed ${type}.db - ?×?`;
const MAY_END = [`FAIL unknown ${GROUP} /dev/xvdd ≤3×500`, `pass unknown ${GROUP} root ≤3×20`];

const STORAGE: Expected = {
  key_delete: [LOCKED, /destroys the key, so what .*aws_ebs_volume.db has encrypted/],
  key_disable: [LOCKED, /disables the key/],
  key_by_alias: [["FAIL data-loss kms_key.db /dev/xvdd 3×500"], /aws_launch_template.db/],
  key_of_snapshot: [["FAIL data-loss ebs_volume.db - 1×200", ...LOCKED]],
  key_unused: [["FAIL unknown kms_key.db - ?×?"], /outside them may/],
  key_described: [[]],
  snapshot_of_kept_volume: [["pass change ebs_snapshot.db - 1×200"], /What it was made from stays/],
  snapshot_and_volume: [
    ["FAIL data-loss ebs_snapshot.db - 1×200", "FAIL data-loss ebs_volume.db - 1×200"],
    /only copy/,
  ],
  image_delete: [["pass orphan ami.db /dev/sda1 1×8"], /snapshot stays behind/],
  final_snapshot_off: [["FAIL retention-removed ebs_volume.db - 1×200"], /finalSnapshot true -> false/],
  guarded_volume: [
    [LOST],
    /`ivol undelete` can bring .* for 2 days\. .*lifecycle_policy.db is set to take snapshots every 12 hours/,
  ],
  unguarded_volume: [[LOST], /^(?!.*(undelete|is set to take))/],
  rule_with_volume: [[LOST, unguarded("rbin_rule")], /^(?!.*undelete)/],
  policy_disabled: [[unguarded("dlm_lifecycle_policy")], /switches it off/],
  policy_retargeted: [[unguarded("dlm_lifecycle_policy")], /no longer selects/],
  policy_keeps_fewer: [[unguarded("dlm_lifecycle_policy")], /keep 5 days -> 12 hours/],
  policy_keeps_more: [[]],
  gp2_delete: [
    ["FAIL data-loss ebs_volume.db - 1×200"],
    /^(?!.*final_snapshot).*`aws ec2 create-snapshot --volume-id vol-\w+`/,
  ],
  gp2_final_snapshot: [["pass change ebs_volume.db - 1×200"], /the apply will fail/],
  made_disposable: [[`FAIL retention-removed ${GROUP} /dev/xvdd 3×500`], /becomes disposable/],
  guard_of_root_removed: [[`FAIL retention-removed ${GROUP} root 3×20`], /\(empty\) -> \(not set\)/],
  born_disposable: [["pass change launch_template.db /dev/xvdd 3×500"]],
  retained_root: [["FAIL retention-removed launch_template.db root 3×20"]],
  weights: [MAY_END, /weights change/],
  resumed: [MAY_END, /Resuming ReplaceUnhealthy/],
  root_shrinks: [["pass change instance.db root 1×20"], /can't shrink, so the apply will fail/],
  stopped: [["pass data-loss instance.db - 1×?"], /wipes the instance store of i3.large/],
  local_refresh: [[`pass data-loss ${GROUP} root 3×20`, `pass data-loss ${GROUP} - 3×?`]],
  subnet_tag: [[]],
  record_replaced: [[]],
};

const CLAIM = "kubernetes_persistent_volume_claim_v1.db - 1×200";
const VOLUME = "kubernetes_persistent_volume_v1.db - 1×200";
const SET = "kubernetes_stateful_set_v1.db - 3×100";

const KUBE: Expected = {
  claim_deleted: [[`FAIL data-loss ${CLAIM}`], /class's reclaim policy deletes/],
  claim_shrunk: [[`FAIL data-loss ${CLAIM}`], /replaces the claim/],
  claim_retained: [[`FAIL disruption ${CLAIM}`, `pass orphan ${CLAIM}`]],
  claim_without_class: [[`FAIL unknown ${CLAIM}`], /does not show the reclaim policy/],
  claim_grown: [[`pass change ${CLAIM.replace("200", "300")}`], /size 200 -> 300/],
  claim_of_volume: [[`FAIL data-loss ${CLAIM}`], /PersistentVolume's reclaim policy deletes/],
  volume_deleted: [[`FAIL data-loss ${VOLUME}`]],
  volume_retained: [[`pass orphan ${VOLUME}`]],
  volume_unretained: [[`FAIL retention-removed ${VOLUME}`], /Retain -> Delete/],
  class_unretained: [["FAIL retention-removed kubernetes_storage_class_v1.db - ?×?"]],
  set_deleted: [[`pass orphan ${SET}`]],
  set_deletes_claims: [[`FAIL data-loss ${SET}`]],
  set_scaled_in: [[`FAIL data-loss ${SET.replace("3×", "2×")}`], /scales in/],
  set_scaled_out: [[]],
  set_replaced: [[]],
  set_renamed: [[`FAIL disruption ${SET}`, `pass orphan ${SET}`], /blank claims/],
  set_unretained: [[`FAIL retention-removed ${SET}`], /whenDeleted Retain -> Delete/],
  namespace_deleted: [
    ["FAIL data-loss kubernetes_namespace_v1.db - 1×200", "FAIL unknown kubernetes_namespace_v1.db - ?×?"],
  ],
  manifest_claim: [["FAIL data-loss kubernetes_manifest.db - 1×1536"]],
  manifest_other: [[]],
  kubectl_claim: [["FAIL data-loss kubectl_manifest.db - 1×1536"]],
  release_deleted: [["FAIL unknown helm_release.db - ?×?"], /values ask for storage/],
  release_switched_off: [[]],
  release_upgraded: [[]],
  release_drops_storage: [
    ["FAIL unknown helm_release.db - ?×?"],
    /no longer ask for the storage of primary.persistence,/,
  ],
};

test.each(Object.keys(STORAGE_CASES))("in AWS, %s has just its findings", (name) => {
  const plan = hclPlan(`storage_${name}`);
  // The emulator does not tell a snapshot's key, which is its volume's.
  if (name === "key_of_snapshot")
    changeOf(plan, "aws_ebs_snapshot").before.kms_key_id = changeOf(plan, "aws_kms_key").before.arn;
  return expectFindings(plan, STORAGE[name]);
});

test.each(Object.keys(KUBE_CASES))("in Kubernetes, %s has just its findings", (name) =>
  expectFindings(hclPlan(`kube_${name}`), KUBE[name]),
);

test.each([
  ["storage_key_delete", "key"],
  ["storage_image_delete", "snapshot"],
  ["storage_stopped", "instance-store"],
  ["storage_gp2_delete", "volume"],
  ["kube_claim_deleted", "claim"],
])("the subject of %s is %s", async (name, subject) => {
  expect((await jsonOf(hclPlan(name))).json.findings[0].subject).toBe(subject);
});

test.each([
  ["storage_record_replaced", "aws_route53_record", "replace"],
  ["kube_manifest_other", "kubernetes_manifest", "delete"],
  ["kube_release_switched_off", "helm_release", "delete"],
  ["kube_release_upgraded", "helm_release", "update"],
])("%s is listed as unread, and gets no all-clear", async (name, type, action) => {
  const { unread, verdict } = (await jsonOf(hclPlan(name))).json;
  expect(unread).toEqual([{ plan: "(standard input)", address: `module.${name}.${type}.db`, type, action }]);
  expect(verdict).not.toContain("no existing volume");
});

test.each([
  [
    "an operator's object that asks for storage",
    "apiVersion: postgresql.cnpg.io/v1\nkind: Cluster\nspec: {storage: {size: 1Gi}}",
    1,
  ],
  [
    "a definition",
    "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nspec: {versions: [storage: true]}",
    0,
  ],
  [
    "a database with a sized volume",
    "apiVersion: acid.zalan.do/v1\nkind: postgresql\nspec: {volume: {size: 500Gi}}",
    1,
  ],
  ["a pool of Rook's", "apiVersion: ceph.rook.io/v1\nkind: CephBlockPool\nspec: {}", 1],
  ["a snapshot", "apiVersion: snapshot.storage.k8s.io/v1\nkind: VolumeSnapshotContent\nspec: {}", 1],
  ["a node class", "apiVersion: karpenter.k8s.aws/v1\nkind: EC2NodeClass\nspec: {ebs: {volumeSize: 50Gi}}", 0],
  ["a manifest that can't be read", "kind: [", 1],
  ["an operator's object with no storage", "apiVersion: cert-manager.io/v1\nkind: Issuer\nspec: {}", 0],
])("deleting %s fails only if it may hold data", async (_, yaml, code) => {
  const plan = hclPlan("kube_kubectl_claim");
  changeOf(plan, "kubectl_manifest").before.yaml_body_parsed = yaml;
  expect((await jsonOf(plan)).code).toBe(code);
});

test.each([
  ["volume: {size: 200Gi}", 1],
  ["server: {dataStorage: {enabled: true}}", 1],
  ["replicas: 1\n---\npersistence: {enabled: true}", 1],
  ["a: 1\na: 2", 1],
  ["a: &a {b: *a}", 1],
  ["replicas: 1\n---\n", 0],
  ["storage: {type: s3}", 0],
  ["rules: {storage: true}", 0],
  ["resources: {limits: {ephemeral-storage: 1Gi}}", 0],
  ["persistence: {enabled: true, existingClaim: mine}", 0],
])("destroying a release with the values %j exits %d", async (values, code) => {
  const plan = hclPlan("kube_release_deleted");
  changeOf(plan, "helm_release").before.values = [values];
  expect((await jsonOf(plan)).code).toBe(code);
});

test("an imported release shows its storage in what Helm reports", () => {
  const plan = hclPlan("kube_release_deleted");
  changeOf(plan, "helm_release").before.values = null;
  return expectFindings(plan, KUBE.release_deleted);
});

test("a StatefulSet that was scaled to zero still has its claims", () => {
  const plan = hclPlan("kube_set_deletes_claims");
  changeOf(plan, "kubernetes_stateful_set_v1").before.spec[0].replicas = "0";
  return expectFindings(plan, [[`FAIL data-loss ${SET.replace("3×", "?×")}`]]);
});

test("a claim that is forgotten is an orphan", () => {
  const plan = hclPlan("kube_claim_deleted");
  changeOf(plan, "kubernetes_persistent_volume_claim_v1").actions = ["forget"];
  return expectFindings(plan, [[`pass orphan ${CLAIM}`]]);
});

test("a claim is not called retained while its volume's policy changes", async () => {
  const plan = hclPlan("kube_claim_of_volume");
  const volume = changeOf(plan, "kubernetes_persistent_volume_v1");
  volume.actions = ["update"];
  volume.before.spec[0].persistent_volume_reclaim_policy = "Retain";
  await expectFindings(plan, [[`FAIL retention-removed ${VOLUME}`, `FAIL unknown ${CLAIM}`]]);
});

describe("beside a real plan,", () => {
  const withResource = (name: string, type: string, actions: string[], before: object, after: object | null) => {
    const plan = hclPlan(name);
    plan.resource_changes.push({ address: `${type}.other`, mode: "managed", type, change: { actions, before, after } });
    return plan;
  };
  const CLUSTER = {
    manifest: { apiVersion: "postgresql.cnpg.io/v1", kind: "Cluster", spec: { storage: { size: "1Gi" } } },
  };

  test("a database that stays is locked with its key", async () => {
    const database = {
      encryption: [{ kms_key_id: changeOf(hclPlan("storage_key_unused"), "aws_kms_key").before.arn }],
    };
    await expectFindings(withResource("storage_key_unused", "aws_db_instance", ["no-op"], database, database), [
      ["FAIL data-loss kms_key.db - ?×?"],
    ]);
  });

  test("a database's final snapshot is a safeguard", async () => {
    const plan = withResource(
      "storage_subnet_tag",
      "aws_db_instance",
      ["update"],
      { skip_final_snapshot: false },
      { skip_final_snapshot: true },
    );
    await expectFindings(plan, [["FAIL retention-removed db_instance.other - ?×?"]]);
  });

  test("a definition takes the objects of its kind along", async () => {
    const plan = withResource("kube_manifest_other", "kubernetes_manifest", ["no-op"], CLUSTER, CLUSTER);
    changeOf(plan, "kubernetes_manifest").before.object = {
      kind: "CustomResourceDefinition",
      spec: { names: { kind: "Cluster" } },
    };
    await expectFindings(plan, [["FAIL unknown kubernetes_manifest.db - ?×?"]]);
  });

  test.each([
    ["kubernetes_manifest", CLUSTER, CLUSTER],
    ["aws_eks_cluster", { compute_config: [{ enabled: true }] }, { compute_config: [{ enabled: false }] }],
  ])("an update of a %s that runs volumes of its own is unread", async (type, before, after) => {
    const { unread } = (await jsonOf(withResource("storage_subnet_tag", type, ["update"], before, after))).json;
    expect(unread).toMatchObject([{ type, action: "update" }]);
  });
});

test("a key locks none of the roots that go with their template", async () => {
  const plan = hclPlan("storage_key_by_alias");
  for (const { change } of plan.resource_changes) Object.assign(change, { actions: ["delete"], after: null });
  const { before } = changeOf(plan, "aws_launch_template");
  before.block_device_mappings = [
    { device_name: "/dev/xvda", ebs: [{ ...before.block_device_mappings[1].ebs[0], delete_on_termination: "" }] },
  ];
  expect((await jsonOf(plan)).json.findings.filter(({ subject }) => subject === "key")).toMatchObject([
    { kind: "unknown" },
  ]);
});

test("an image whose snapshots go with it is a loss, unless what it was made from stays", async () => {
  const deleted = async (type: string) => {
    const plan = hclPlan("storage_image_delete");
    changeOf(plan, "aws_ami").before.manage_ebs_snapshots = true;
    plan.resource_changes.find((each) => each.type === "aws_ami").type = type;
    return (await jsonOf(plan)).json.findings[0].kind;
  };
  expect([await deleted("aws_ami_from_instance"), await deleted("aws_ami_copy")]).toEqual(["data-loss", "change"]);
});

test("objects that are sensitive throughout get the same verdicts, and show no size", async () => {
  const plan = hclPlan(...Object.keys(KUBE_CASES).map((name) => `kube_${name}`));
  const open = await jsonOf(plan);
  for (const { change } of plan.resource_changes) change.before_sensitive = true;
  const hidden = await jsonOf(plan);
  const verdicts = ({ json }) => json.findings.map(({ kind, address, fails }) => `${kind} ${address} ${fails}`);
  expect(verdicts(hidden)).toEqual(verdicts(open));
  expect(hidden.stdout).not.toMatch(/[123]00|1536|vol-0123/);
});
