// Plans written by hand, each an example of a kind of fault that a gate must not have.
import { join } from "node:path";
import { ivol } from "../testbed/cli";
import { ROOT } from "../testbed/files";
import { brief } from "./plans";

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
  ["ok-warm-reuse", [], /touches no existing volume/],
])("%s gets its right answer", async (name, findings, said) => {
  const { code, json, stdout } = await ivol(["review", join(ROOT, `test/cases/${name}.json`), "--format", "json"]);
  expect(json.findings.map(brief)).toEqual(findings);
  expect(stdout).toMatch(said);
  expect(code).toBe(Number(findings.some((line) => line.startsWith("FAIL"))));
});
