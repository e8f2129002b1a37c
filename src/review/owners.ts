import { isEtcdVolume, isKubernetesVolume } from "../aws/ownership";
import type { Tags } from "../aws/tags";
import type { Catalog } from "./plan/catalog";
import { isDestroyed, type Resource } from "./plan/plan";

/** Whether Terraform, kops or Kubernetes looks after a volume, so that the end of its instance does not orphan it. */
export function hasAnotherOwner(id: string, tags: Tags, catalog: Catalog): boolean {
  return (
    isKubernetesVolume(tags) ||
    isEtcdVolume(tags) ||
    catalog.all("aws_ebs_volume", "id", id).length > 0 ||
    catalog.all("aws_volume_attachment", "volume", id).some(isDetached) ||
    isAttachedAgain(id, catalog)
  );
}

export function isAttachedAgain(id: string | undefined, catalog: Catalog): boolean {
  return catalog.all("aws_volume_attachment", "nextVolume", id).some(({ action }) => action !== "keep");
}

export function isDetached(attachment: Resource): boolean {
  return isDestroyed(attachment) && attachment.before.at("skip_destroy").flag !== true;
}
