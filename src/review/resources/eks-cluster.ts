import { UNSEEN } from "../disks/disk";
import { finding } from "../finding";
import { changesAny } from "../groups/termination";
import { destructionOf } from "../plan/destruction";
import { isDestroyed } from "../plan/plan";
import type { Reader } from "../reader";
import { auditCluster } from "../remedy";

/** The volumes of a cluster's claims are in no Terraform state, and nothing deletes them once the cluster is gone. */
export const eksClusterReader: Reader = {
  types: ["aws_eks_cluster"],
  // Auto Mode runs nodes and volumes that no plan shows.
  isUnread: (cluster) =>
    cluster.action === "update" &&
    cluster.before.block("compute_config").at("enabled").flag === true &&
    changesAny(cluster, ["compute_config", "storage_config"], []) !== false,
  findings(cluster, { namesRegion }) {
    if (!isDestroyed(cluster)) return [];
    const explanation = `${destructionOf(cluster, "cluster")}. The volumes of the claims that are still in it stay behind and keep costing.`;
    return [
      finding(cluster, UNSEEN, {
        kind: "orphan",
        count: null,
        explanation,
        remedy: auditCluster(cluster, namesRegion),
      }),
    ];
  },
};
