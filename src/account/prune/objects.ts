/** The cluster's side: our PersistentVolumes, and the claims and pods around them, as plain records. */
import { type ClusterAccess, kubectlGet } from "../../kubernetes/kubectl";
import { listAt, textAt, type UnknownRecord, valueAt } from "../../text/parsed";

/** What the guest writes. See docs/kubernetes.md. */
const VOLUME_LABEL = "ivol.dev/volume";
const VOLUME_ID_LABEL = "ivol.dev/volume-id";
const ACCOUNT_LABEL = "ivol.dev/account";
/** On a PersistentVolume and on its Node: `INSTANCE.RANDOM`, drawn anew whenever the instance store is blank. */
export const GENERATION_LABEL = "ivol.dev/instance-store";
const NAME_PREFIX = "ivol-";
const NODE_LABEL_PREFIX = "volume.ivol.dev/";

export interface Identity {
  readonly name: string;
  readonly uid: string;
}

export interface Namespaced extends Identity {
  readonly namespace: string;
}

export interface PersistentVolume extends Identity {
  /** The label of the Node that has its disk. */
  readonly nodeLabel: string;
  readonly volumeId: string | undefined;
  /** The AWS account of its disk. Not every PersistentVolume names it. */
  readonly account: string | undefined;
  /** For a volume on instance store: the instance, and the generation of its disks. */
  readonly store: { readonly instanceId: string; readonly generation: string } | undefined;
  /** It outlives the claim, whose name a new one may have taken. Its `uid` is empty where it only reserves a name. */
  readonly claimRef: Namespaced | undefined;
}

export interface Pod extends Namespaced {
  readonly running: boolean;
  /** Whether a controller creates it again once it is deleted. */
  readonly controlled: boolean;
}

/** What stands on a PersistentVolume. */
export interface Dependents {
  readonly claim: Namespaced | undefined;
  readonly pods: readonly Pod[];
}

function identityOf(reference: unknown): Namespaced {
  const field = (key: string): string => textAt(reference, key) ?? "";
  return { name: field("name"), namespace: field("namespace"), uid: field("uid") };
}

/** All the PersistentVolumes that a guest registered, or the one of this name. One that only carries our label is somebody else's. */
export async function readVolumes(access: ClusterAccess, name?: string): Promise<PersistentVolume[]> {
  const only = name === undefined ? [] : [`--field-selector=metadata.name=${name}`];
  const objects = await kubectlGet(access, "persistentvolumes", `--selector=${VOLUME_LABEL}`, ...only);
  return objects.flatMap(({ metadata, spec }) => {
    const { name, uid } = identityOf(metadata);
    const nodeLabel = NODE_LABEL_PREFIX + name.slice(NAME_PREFIX.length);
    const [term, ...otherTerms] = listAt(spec, "nodeAffinity", "required", "nodeSelectorTerms");
    const followsLabel = otherTerms.length === 0 && valueAt(term, "matchExpressions", 0, "key") === nodeLabel;
    if (!name.startsWith(NAME_PREFIX) || !followsLabel || valueAt(spec, "local") === undefined) return [];
    const claimRef = valueAt(spec, "claimRef");
    const volumeId = textAt(metadata, "labels", VOLUME_ID_LABEL);
    const [generation = "", instanceId] =
      /^(i-[0-9a-f]+)\..+/.exec(textAt(metadata, "labels", GENERATION_LABEL) ?? "") ?? [];
    const store = instanceId === undefined ? undefined : { instanceId, generation };
    const account = textAt(metadata, "labels", ACCOUNT_LABEL);
    return { name, uid, nodeLabel, volumeId, account, store, claimRef: claimRef ? identityOf(claimRef) : undefined };
  });
}

/** Reads each namespace that these volumes' claims are in, once. */
export async function readDependents(
  access: ClusterAccess,
  volumes: readonly PersistentVolume[],
): Promise<(volume: PersistentVolume) => Dependents> {
  const byNamespace = new Map<string | undefined, UnknownRecord[]>();
  for (const namespace of new Set(volumes.flatMap(({ claimRef }) => claimRef?.namespace || []))) {
    byNamespace.set(namespace, await kubectlGet(access, "persistentvolumeclaims,pods", `--namespace=${namespace}`));
  }
  return (volume) => dependentsAmong(byNamespace.get(volume.claimRef?.namespace) ?? [], volume);
}

function dependentsAmong(objects: readonly UnknownRecord[], { name, claimRef }: PersistentVolume): Dependents {
  const claim = objects.find(
    ({ kind, metadata }) => kind === "PersistentVolumeClaim" && textAt(metadata, "name") === claimRef?.name,
  );
  // A claim of that name that has another volume, or waits for one, is not this volume's. Nor are its pods.
  if (!claimRef?.uid || (claim && textAt(claim, "spec", "volumeName") !== name)) return { claim: undefined, pods: [] };
  const pods = objects
    .filter((object) => object.kind === "Pod" && claimNames(object).includes(claimRef.name))
    .map(({ metadata, status }) => ({
      ...identityOf(metadata),
      running: textAt(status, "phase") === "Running",
      controlled: listAt(metadata, "ownerReferences").some((owner) => valueAt(owner, "controller") === true),
    }));
  return { claim: claim && identityOf(claim.metadata), pods };
}

/** The claim of an ephemeral volume is named after its pod. */
function claimNames({ metadata, spec }: UnknownRecord): (string | undefined)[] {
  return listAt(spec, "volumes").map((volume) =>
    valueAt(volume, "ephemeral")
      ? `${textAt(metadata, "name")}-${textAt(volume, "name")}`
      : textAt(volume, "persistentVolumeClaim", "claimName"),
  );
}
