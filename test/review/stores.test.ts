// Durable stores, keys, and Kubernetes objects that stand for data, in plans written by hand.
import { stringify } from "yaml";
import { usePagingServer } from "../testbed/paging";
import { briefsOf, casePlan, changed, jsonOf, planOf } from "./plans";

const aws = usePagingServer();
const exitOf = async (...changes: object[]) => (await jsonOf(planOf(...changes))).code;

test.each([
  ["aws_keyspaces_table", {}, 1],
  ["aws_glacier_vault", {}, 1],
  ["awscc_dynamodb_table", {}, 1],
  ["aws_s3_bucket", { force_destroy: true }, 1],
  ["aws_s3_bucket", { force_destroy: false }, 0],
  ["aws_sqs_queue", {}, 0],
  ["aws_cloudwatch_log_group", {}, 0],
  ["aws_ssm_parameter", {}, 0],
  ["aws_kms_key", { customer_master_key_spec: "RSA_2048", key_usage: "ENCRYPT_DECRYPT" }, 0],
  ["aws_kms_key", { key_usage: "SIGN_VERIFY" }, 0],
])("destroying an %s with %j exits %d", async (type, before, code) => {
  expect(await exitOf(changed(`${type}.a`, before, null))).toBe(code);
});

test.each([
  ["aws_efs_backup_policy", { backup_policy: [{ status: "ENABLED" }] }, { backup_policy: [{ status: "DISABLED" }] }],
  ["aws_fsx_windows_file_system", { skip_final_backup: false }, { skip_final_backup: true }],
  [
    "aws_dynamodb_table",
    { point_in_time_recovery: [{ enabled: true, recovery_period_in_days: 35 }] },
    { point_in_time_recovery: [{ enabled: true, recovery_period_in_days: 1 }] },
  ],
])("an %s that goes from %j to %j fails, and passes the other way", async (type, strong, weak) => {
  expect(await briefsOf(changed(`${type}.a`, strong, weak))).toEqual([
    `FAIL retention-removed ${type.slice(4)}.a - ?×?`,
  ]);
  expect(await briefsOf(changed(`${type}.a`, weak, strong))).toEqual([]);
});

describe("with --live,", () => {
  const plan = JSON.parse(JSON.stringify(casePlan("kms-key-alone")).replaceAll("111122223333", "123456789012"));
  const key = plan.resource_changes[0].change.before.arn;

  test("a key that encrypts nothing may go", async () => {
    aws.region().volume({}, { key: key.replace("mrk-1", "mrk-2") });
    const { code, json } = await jsonOf(plan, "--live");
    expect([code, json.findings]).toMatchObject([0, [{ kind: "change", subject: "key" }]]);
  });

  test("a key's volumes and snapshots outside the plan are lost with it", async () => {
    const volumeIds = [aws.region().snapshot("vol-gone", {}, { key }).id, aws.region().volume({}, { key }).id];
    const { code, json } = await jsonOf(plan, "--live");
    expect([code, json.findings]).toMatchObject([1, [{ kind: "data-loss", count: 2, volumeIds }]]);
  });

  test("a policy's backups that will never expire are counted, with their cost", async () => {
    for (const written of [40, 60, 50])
      aws.region().snapshot("vol-1", { "aws:dlm:lifecycle-policy-id": "policy-1" }, { written });
    aws.region().snapshot("vol-2", { "aws:dlm:lifecycle-policy-id": "policy-2" });
    const destroyed = (id: string) => planOf(changed("aws_dlm_lifecycle_policy.p", { id, state: "DISABLED" }, null));
    const { json } = await jsonOf(destroyed("policy-1"), "--live");
    expect(json.verdict).toBe("This plan leaves 3 snapshots behind, at least $3.00 a month.");
    expect(json.findings).toMatchObject([
      { kind: "orphan", message: expect.stringContaining("$3.00 to $7.50 a month") },
    ]);
    expect((await jsonOf(destroyed("policy-3"), "--live")).json.findings).toEqual([]);
  });
});

const manifest = (before: object, after: object | null) =>
  changed(
    "kubectl_manifest.a",
    { yaml_body_parsed: stringify(before) },
    after && { yaml_body_parsed: stringify(after) },
  );
const claim = (name: string) => ({
  kind: "PersistentVolumeClaim",
  metadata: { name },
  spec: { resources: { requests: { storage: "5Gi" } } },
});

test("a claim that leaves a List is deleted, and one that moves within it is not", async () => {
  const list = (...names: string[]) => ({ kind: "List", items: names.map(claim) });
  expect(await briefsOf(manifest(list("a", "b"), list("b")))).toEqual(["FAIL unknown kubectl_manifest.a - 1×5"]);
  expect(await briefsOf(manifest(list("a", "b"), list("b", "a")))).toEqual([]);
});

test.each([
  ["Delete", { template: { image: "new" } }, []],
  ["Delete", { madeUp: 1 }, ["FAIL unknown kubectl_manifest.a - 1×5"]],
  ["Retain", { madeUp: 1 }, []],
  ["Delete", { ordinals: { start: 5 } }, ["FAIL unknown kubectl_manifest.a - 1×5"]],
  ["Retain", { ordinals: { start: 5 } }, ["FAIL disruption kubectl_manifest.a - 1×5"]],
])("a StatefulSet with whenScaled %s that gains %j", async (whenScaled, more, expected) => {
  const spec = { persistentVolumeClaimRetentionPolicy: { whenScaled }, volumeClaimTemplates: [claim("data")] };
  const set = (added: object) => ({ kind: "StatefulSet", spec: { ...spec, ...added } });
  expect(await briefsOf(manifest(set({}), set(more)))).toEqual(expected);
});

describe("Helm values", () => {
  const values = (primary: object, replica: object = ON) => stringify({ primary, replica });
  const ON = { persistence: { enabled: true, size: "8Gi" } };
  const HOLDERS = {
    helm_release: (before: string, after: string) =>
      changed("helm_release.a", { values: [before] }, { values: [after] }),
    "an Argo CD Application": (before: string, after: string) => manifest(application(before), application(after)),
  };
  const application = (text: string) => ({
    apiVersion: "argoproj.io/v1alpha1",
    kind: "Application",
    spec: { source: { helm: { values: text } } },
  });

  describe.each(Object.entries(HOLDERS))("in %s", (_, changeOf) => {
    test.each([
      ["one store of two is switched off", { persistence: { enabled: false, size: "8Gi" } }, 1],
      ["a store is left to the chart's default", { persistence: { size: "8Gi" } }, 1],
      ["a store gives way to someone else's claim", { persistence: { ...ON.persistence, existingClaim: "x" } }, 1],
      ["a store grows", { persistence: { enabled: true, size: "9Gi" } }, 0],
    ])("where %s", async (_, primary, code) => {
      expect(await exitOf(changeOf(values(ON), values(primary)))).toBe(code);
    });

    const OFF = { persistence: { enabled: false } };
    test.each([
      ["the chart's default may have had it on", { replicas: 1 }, OFF, 1],
      ["it was off already", OFF, { ...OFF, replicas: 2 }, 0],
      ["its component was off", { enabled: false }, OFF, 0],
      ["its component is new", {}, { enabled: true, ...OFF }, 0],
      ["it is not storage", {}, { sessionPersistence: { enabled: false } }, 0],
    ])("where a store is stated to be off, and %s", async (_, before, after, code) => {
      expect(await exitOf(changeOf(values(before), values(after)))).toBe(code);
    });
  });

  describe("that are not known until apply", () => {
    const STORED = { values: [values(ON)] };
    const release = (before: object, after: object, after_unknown: object) =>
      planOf(changed("helm_release.a", before, after, { after_unknown }));
    const setting = (before: object, name: string) =>
      release(before, { ...before, set: [{ name }] }, { set: [{ value: true }] });
    const object = (before: object, after: object, manifest: unknown) =>
      planOf(
        changed("kubernetes_manifest.a", { manifest: before }, { manifest: after }, { after_unknown: { manifest } }),
      );
    const cluster = (spec: object) => ({ apiVersion: "db.example.com/v1", kind: "Cluster", spec });

    test.each([
      ["all the files", release(STORED, {}, { values: true })],
      ["one more file", release(STORED, { values: [values(ON), null] }, { values: [false, true] })],
      ["the list of settings", release(STORED, { ...STORED }, { set: true })],
      ["the name of a setting", release(STORED, { ...STORED, set: [{ value: "false" }] }, { set: [{ name: true }] })],
      ["a store's switch", setting(STORED, "primary.persistence.enabled")],
      ["the switch of a store's component", setting(STORED, "primary.enabled")],
      ["the switch of a store that the chart may have by default", setting({}, "persistence.enabled")],
      ["a store that is only a flag", setting({ values: ["persistent: true"] }, "persistent")],
      ["the whole of a store with a size", setting({ values: ["storage: { size: 10Gi }"] }, "storage")],
      ["someone else's claim", setting(STORED, "primary.persistence.existingClaim")],
      [
        "an Application's text",
        object(
          application(values(ON)),
          { ...application(""), spec: { source: { helm: {} } } },
          { spec: { source: { helm: { values: true } } } },
        ),
      ],
      [
        "a whole Application",
        planOf(
          changed(
            "kubectl_manifest.a",
            { yaml_body: stringify(application(values(ON))) },
            {},
            { after_unknown: { yaml_body: true } },
          ),
        ),
      ],
      ["a switch in an object", object(cluster({ db: ON }), cluster({ db: ON }), { spec: { db: { enabled: true } } })],
    ])("fail where they are %s", async (_, plan) => {
      expect((await jsonOf(plan)).json.findings).toMatchObject([
        { kind: "unknown", fails: true, message: expect.stringContaining("not known until apply") },
      ]);
    });

    test.each([
      ["a size", setting(STORED, "primary.persistence.size")],
      ["a size under storage", setting({ values: ["storage: { size: 10Gi }"] }, "storage.size")],
      ["a size of its own", setting({ values: ["storageSize: 10Gi"] }, "storageSize")],
      ["a class", setting({ values: ["global: { storageClass: gp3 }"] }, "global.storageClass")],
      ["a role", setting(STORED, "serviceAccount.annotations.role")],
      ["the switch of a component with no store", setting(STORED, "metrics.enabled")],
      [
        "the switch of a store that was off",
        setting({ values: ["persistence: { enabled: false }"] }, "persistence.enabled"),
      ],
    ])("pass where they are %s", async (_, plan) => {
      expect((await jsonOf(plan)).json.findings).toEqual([]);
    });

    test("are counted as not read where the old values show no store", async () => {
      const { json } = await jsonOf(release({ values: ["replicas: 2"] }, {}, { values: true }));
      expect(json).toMatchObject({ passed: true, unread: [{ address: "helm_release.a" }] });
    });
  });

  test("given as text ask for storage when their object is deleted", async () => {
    expect(await exitOf(manifest(application(values(ON)), null))).toBe(1);
    expect(await exitOf(manifest(application("replicas: 2"), null))).toBe(0);
  });
});

test("a VolumeSnapshotClass that stops retaining fails", async () => {
  const [kept, deleted] = ["Retain", "Delete"].map((deletionPolicy) => ({
    kind: "VolumeSnapshotClass",
    deletionPolicy,
  }));
  expect(await briefsOf(manifest(kept, deleted))).toEqual(["FAIL retention-removed kubectl_manifest.a - ?×?"]);
  expect(await briefsOf(manifest(deleted, kept))).toEqual([]);
});
