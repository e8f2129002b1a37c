import { isKubernetesVolume } from "../aws/ownership";
import type { Tags } from "../aws/tags";
import type { Catalog } from "./plan/catalog";
import { isDestroyed, type Resource } from "./plan/plan";

/** Whether Terraform or Kubernetes looks after a volume, so that the end of its instance does not orphan it. */
export function hasAnotherOwner(id: string, tags: Tags, catalog: Catalog): boolean {
  return (
    isKubernetesVolume(tags) ||
    catalog.all("aws_ebs_volume", "id", id).length > 0 ||
    catalog.all("aws_volume_attachment", "volume", id).some(isDetached)
  );
}

export function isDetached(attachment: Resource): boolean {
  return isDestroyed(attachment) && attachment.before.at("skip_destroy").flag !== true;
}
