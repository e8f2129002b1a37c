import { isRecord, type UnknownRecord, valueAt } from "../../../text/parsed";
import { nonEmptyTextAt } from "../../envelope";

/** What a kops Cluster document gives to its groups. */
export interface KopsCluster {
  readonly name: unknown;
  /** `aws`, `gce` and so on. */
  readonly cloud: string;
  readonly region?: string;
  /** Each subnet's id, if it has one, by its name. */
  readonly subnets: ReadonlyMap<string, string | undefined>;
  readonly cloudLabels: UnknownRecord;
  readonly sshKeyName?: string;
  readonly permissionsBoundary?: string;
}

export function kopsCluster(document: UnknownRecord): KopsCluster {
  const listed = valueAt(document, "spec", "subnets") ?? valueAt(document, "spec", "networking", "subnets");
  const subnets: unknown[] = Array.isArray(listed) ? listed : [];
  const cloudLabels = valueAt(document, "spec", "cloudLabels");
  // v1alpha3 names the cloud by a key, with its settings beneath.
  const provider = valueAt(document, "spec", "cloudProvider");
  return {
    cloud: (isRecord(provider) ? Object.keys(provider)[0] : nonEmptyTextAt(provider)) ?? "aws",
    name: valueAt(document, "metadata", "name"),
    region: subnets
      .map((subnet) => regionOfZone(nonEmptyTextAt(subnet, "zone")))
      .find((region) => region !== undefined),
    subnets: new Map(subnets.map((subnet) => [nonEmptyTextAt(subnet, "name") ?? "", nonEmptyTextAt(subnet, "id")])),
    cloudLabels: isRecord(cloudLabels) ? cloudLabels : {},
    sshKeyName: nonEmptyTextAt(document, "spec", "sshKeyName"),
    permissionsBoundary: nonEmptyTextAt(document, "spec", "iam", "permissionsBoundary"),
  };
}

/** `us-east-1` from `us-east-1a`, and from a local zone such as `us-east-1-bos-1a`. */
function regionOfZone(zone = ""): string | undefined {
  return /^[a-z]+(-[a-z]+)+-\d+/.exec(zone)?.[0];
}
