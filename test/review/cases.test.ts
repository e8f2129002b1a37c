// Plans written by hand, each an example of a kind of fault that a gate must not have.
import { join } from "node:path";
import { ivol } from "../testbed/cli";
import { ROOT } from "../testbed/files";
import { brief } from "./plans";

const WEAKER_POLICY = "FAIL retention-removed dlm_lifecycle_policy.x - ?×?";
const MAY_END = ["FAIL unknown autoscaling_group.db /dev/xvdf ≤8×500", "pass unknown autoscaling_group.db root ≤8×?"];

test.each([
  ["claim-replaced", ["FAIL data-loss kubernetes_persistent_volume_claim_v1.pages - 1×200"], /reclaim policy deletes/],
  ["release-tainted", ["FAIL unknown helm_release.wiki - ?×?"], /it is tainted.*ask for storage/],
  ["emr-destroy", ["FAIL unknown emr_cluster.x - ?×?"], /does not read aws_emr_cluster/],
  ["cluster-destroyed", ["pass orphan eks_cluster.main - ?×?"], /`ivol audit --cluster shop`/],
  ["user-data-stops-nvme", ["pass data-loss instance.search - 1×?"], /stops the instance.*wipes the instance store/],
  ["weights-1-to-4", MAY_END, /weights change/],
  ["zones-to-subnets", MAY_END, /zones give way to subnets/],
  ["flag-line-removed", ["FAIL retention-removed launch_template.db /dev/xvdf 8×500"], /false is no longer stated/],
  ["reattach-skip-destroy", ["FAIL data-loss instance.db root 1×20"], /replaces the instance/],
  [
    "bottlerocket-upgrade",
    ["pass data-loss eks_node_group.web root 3×4", "pass data-loss eks_node_group.web /dev/xvdb 3×80"],
    /destroys 6 disposable volumes/,
  ],
  ["helm-persistence-off", ["FAIL unknown helm_release.x - ?×?"], /no longer ask for the storage of persistence,/],
  [
    "nodepool-replicas-3-to-0",
    ["FAIL data-loss kubernetes_manifest.x /dev/xvdd 3×500", "pass data-loss kubernetes_manifest.x root 3×50"],
    /scales in from 3 to 0/,
  ],
  ["sts-replicas-line-removed", ["FAIL unknown kubectl_manifest.x - 2×500"], /scales in, and deletes the claims/],
  ["pvc-in-list-destroyed", ["FAIL unknown kubectl_manifest.x - 1×500"], /destroys the claim/],
  ["dlm-cron-count-30-to-1", [WEAKER_POLICY], /keep 30 days -> 1 day/],
  ["dlm-hourly-cut-beside-monthly", [WEAKER_POLICY], /keep \(s\) 7 days -> 1 hour/],
  ["dlm-default-policy-disabled", [WEAKER_POLICY], /switches it off/],
  ["backup-plan-365-to-1", ["FAIL retention-removed backup_plan.x - ?×?"], /keep 365 days -> 1 day/],
  ["backup-tag-removed", ["FAIL retention-removed ebs_volume.data - 1×300"], /policy.nightly no longer selects it/],
  ["table-destroyed", ["FAIL unknown dynamodb_table.x - ?×?"], /does not read aws_dynamodb_table/],
  ["kms-key-alone", ["FAIL unknown kms_key.x - ?×?"], /Review with --live/],
  ["kms-replica-elsewhere-harmless", ["pass unknown kms_replica_key.x - ?×?"], /Nothing that these plans keep uses it/],
  ["httproute-session-persistence-harmless", [], /Not read: 1 kubernetes_manifest/],
  ["ok-warm-reuse", [], /touches no existing volume/],
])("%s gets its right answer", async (name, findings, said) => {
  const { code, json, stdout } = await ivol(["review", join(ROOT, `test/cases/${name}.json`), "--format", "json"]);
  expect(json.findings.map(brief)).toEqual(findings);
  expect(stdout).toMatch(said);
  expect(code).toBe(Number(findings.some((line) => line.startsWith("FAIL"))));
});
