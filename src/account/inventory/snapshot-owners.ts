import { TAG } from "../../aws/tags";
import type { Snapshot } from "../../cloud/records";
import { isSafetySnapshot } from "./safety-snapshots";

/** The tag by which each tool marks the snapshots that it keeps track of. */
const TOOLS = {
  "aws:backup:source-resource": "AWS Backup",
  "velero.io/backup": "Velero",
  CSIVolumeSnapshotName: "the EBS CSI driver",
  "aws:dlm:lifecycle-policy-id": "a Data Lifecycle Manager policy",
};

/** The other tool that manages a snapshot. Ours can inherit such a tag from a volume that the tool once restored. */
export function managingTool(snapshot: Snapshot): string | null {
  if (TAG.backup in snapshot.tags || isSafetySnapshot(snapshot)) return null;
  return Object.entries(TOOLS).find(([key]) => key in snapshot.tags)?.[1] ?? null;
}
