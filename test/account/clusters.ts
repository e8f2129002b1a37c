/** Accounts that several suites start from. */
import { ownershipTags } from "../../src/aws/tags";
import { scratchFile } from "../testbed/files";
import type { StoredRegion } from "../testbed/paging";

export const PROD = ownershipTags("prod", "db");
export const AUTO_MODE = { "eks:eks-cluster-name": "prod" };
export const KOPS = { KubernetesCluster: "k.example.com", "kubernetes.io/cluster/k.example.com": "owned" };

/** A group `db` of one instance, whose root is deleted with it and whose 500 GiB are not. */
export function database(region: StoredRegion, { cluster = "prod", tagged = true } = {}) {
  const group = region.group(`db.${cluster}`, ownershipTags(cluster, "db"));
  const tags = tagged ? ownershipTags(cluster, "db") : {};
  const instance = region.instance(group, { "/dev/xvda": { tags }, "/dev/xvdd": { size: 500, deleted: false, tags } });
  return { group, instance, root: instance.volumes[0]!, data: instance.volumes[1]! };
}

/** A slot of `prod`, with its persistent volume detached. */
export function slot(region: StoredRegion, name: string, desired = 1) {
  const tags = { ...PROD, "ivol:slot": name };
  const group = region.group(`db-${name}.prod`, { ...tags, "ivol:persistent": "xvdd" }, { desired });
  const volume = region.volume({ ...tags, "ivol:device": "/dev/xvdd", "ivol:retain": "true" });
  const start = (instanceTags = {}) => {
    const instance = region.instance(group, { "/dev/xvda": {} }, { tags: instanceTags });
    volume.attachment = { instanceId: instance.id, device: "/dev/xvdd", deleted: false };
    return instance;
  };
  return { group, volume, start };
}

/** The tags by which EC2 says that an instance came from this version of the template `lt-1`. */
export const launchedFrom = (version: number) => ({
  "aws:ec2launchtemplate:id": "lt-1",
  "aws:ec2launchtemplate:version": String(version),
});

/** A file of PersistentVolumes of the CSI driver, from their names and volume ids. */
export function persistentVolumes(volumes: Record<string, string>, ...others: object[]) {
  const items = Object.entries(volumes).map(([name, volumeHandle]) => ({
    kind: "PersistentVolume",
    metadata: { name },
    spec: { csi: { driver: "ebs.csi.aws.com", volumeHandle } },
  }));
  return scratchFile("pv.json", JSON.stringify({ kind: "List", items: [...items, ...others] }));
}

/** One field of each volume of a report, by id. */
export const byId = (report, field: string) =>
  Object.fromEntries(report.volumes.map((volume) => [volume.id, volume[field]]));

/** Text with its line breaks undone. */
export const flowed = (text: string) => text.replace(/\s+/g, " ");
