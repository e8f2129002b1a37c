import { controllerOf } from "../../src/aws/ownership";
import { ownershipTags } from "../../src/aws/tags";

const AUTO_MODE = { "eks:eks-cluster-name": "prod" };

test.each([
  [{ "k8s.io/etcd/main": "a/a" }, "kops"],
  [{ "kops.k8s.io/instancegroup": "nodes" }, "kops"],
  [{ "ebs.csi.aws.com/cluster": "true" }, "the EBS CSI driver"],
  [{ ...AUTO_MODE, "kubernetes.io/created-for/pvc/name": "data" }, "the EBS CSI driver"],
  [{ ...AUTO_MODE, "karpenter.sh/nodepool": "spot" }, "Karpenter"],
  [AUTO_MODE, "EKS Auto Mode"],
  [{ ...ownershipTags("prod", "db"), "kops.k8s.io/instancegroup": "db" }, undefined],
  [{ "eks:cluster-name": "prod", "eks:nodegroup-name": "web" }, undefined],
])("a volume tagged %j is looked after by %s", (tags, controller) => {
  expect(controllerOf(tags)).toBe(controller);
});
