import { UNSEEN } from "../disks/disk";
import { finding } from "../finding";
import { destructionOf } from "../plan/destruction";
import { isDestroyed } from "../plan/plan";
import type { Reader } from "../reader";

/** These types hold instances or volumes in a form that the review does not read, so their end is never safe. */
export const opaqueReader: Reader = {
  types: [
    "aws_ec2_fleet",
    "aws_spot_fleet_request",
    "aws_spot_instance_request",
    "awscc_autoscaling_auto_scaling_group",
    "awscc_ec2_instance",
    "awscc_ec2_volume",
    "awscc_eks_nodegroup",
  ],
  findings(resource) {
    if (!isDestroyed(resource)) return [];
    const explanation =
      `${destructionOf(resource, "resource")}. The review does not read ${resource.type}, ` +
      "so it can't tell which volumes are deleted. Check them by hand.";
    return [finding(resource, UNSEEN, { kind: "unknown", count: null, terminates: "these", explanation })];
  },
};
