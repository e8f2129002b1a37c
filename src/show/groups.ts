import { ROOT } from "../aws/tags";
import type { Column } from "../report/document";
import { styled, tableWidth, type Terminal, wrapped } from "../report/terminal";
import { textTable } from "../report/text-table";
import { dataVolumes, type ResolvedRoot, rootVolume } from "../spec/disks/defaults";
import type { Group } from "../spec/group";
import { groupSize } from "../spec/instances/defaults";
import { DEFAULT_LAUNCH, launchKindOf } from "../spec/instances/launch-kinds";
import type { StatedGroup, StatedVolume } from "../spec/stated-group";
import { gib } from "../text/units";
import { counted, listed, thousands } from "../text/wording";
import { type ClaimLimit, claimLimits } from "./claims";

/** In a group that another tool deploys, any value that its file leaves open is `null`. */
export interface VolumeSummary {
  /** `null` for the root, which the image names. */
  readonly device: string | null;
  readonly root: boolean;
  /** `null` where the snapshot decides. */
  readonly size: number | null;
  readonly type: string | null;
  readonly iops: number | null;
  readonly throughput: number | null;
  readonly encrypted: boolean | null;
  readonly kmsKeyId: string | null;
  readonly deleteOnTermination: boolean | null;
  readonly snapshotId: string | null;
  readonly persistent: boolean;
  readonly disposable: boolean;
}

/** What `ivol show` says of a group. */
export interface GroupSummary {
  readonly name: string;
  readonly cluster: string | null;
  readonly launch: StatedGroup["launch"];
  /** `null` for Karpenter, which has no fixed size. */
  readonly minSize: number | null;
  readonly maxSize: number | null;
  readonly slots: readonly { readonly name: string; readonly paused: boolean }[];
  readonly volumes: readonly VolumeSummary[];
  readonly localVolumes: readonly string[];
  /** The one of those that is on instance store. */
  readonly instanceStore: { readonly name: string; readonly raid0: boolean } | null;
  readonly persistentVolumes: readonly ClaimLimit[];
  readonly caveat?: string;
}

export function summarise({ name, cluster, spec }: Group): GroupSummary {
  const store = spec.localVolumes?.find((volume) => volume.instanceStore);
  return {
    name,
    cluster: cluster ?? null,
    launch: spec.launch ?? DEFAULT_LAUNCH,
    ...groupSize(spec),
    slots: (spec.slots ?? []).map((slot) => ({ name: slot.name, paused: slot.paused ?? false })),
    volumes: [{ ...rootVolume(spec), root: true }, ...dataVolumes(spec).map((each) => ({ ...each, root: false }))].map(
      volumeSummary,
    ),
    localVolumes: (spec.localVolumes ?? []).map((volume) => volume.name),
    instanceStore: store ? { name: store.name, raid0: store.instanceStore?.raid0 ?? false } : null,
    persistentVolumes: claimLimits(spec),
  };
}

export function summariseStated({ name, cluster, launch, size, volumes, caveat }: StatedGroup): GroupSummary {
  return {
    name,
    cluster: cluster ?? null,
    launch,
    minSize: size?.minSize ?? null,
    maxSize: size?.maxSize ?? null,
    slots: [],
    volumes: volumes.map(volumeSummary),
    localVolumes: [],
    instanceStore: null,
    persistentVolumes: [],
    caveat,
  };
}

function volumeSummary(volume: Partial<ResolvedRoot> & Pick<StatedVolume, "device" | "root">): VolumeSummary {
  const flag = (value: unknown): boolean | null => (value === undefined ? null : value === true);
  return {
    device: volume.device ?? null,
    root: volume.root,
    size: volume.size ?? null,
    type: volume.type ?? null,
    iops: volume.iops ?? null,
    throughput: volume.throughput ?? null,
    encrypted: flag(volume.encrypted),
    kmsKeyId: volume.key ?? null,
    deleteOnTermination: flag(volume.deleteOnTermination),
    snapshotId: volume.snapshotId ?? null,
    persistent: volume.persistent ?? false,
    disposable: volume.disposable ?? false,
  };
}

const UNKNOWN = "unknown";

const COLUMNS: readonly Column[] = [
  { title: "DEVICE" },
  { title: "SIZE", align: "right" },
  { title: "TYPE" },
  { title: "IOPS", align: "right" },
  { title: "MIB/S", align: "right" },
  { title: "ENCRYPTED" },
  { title: "ON TERMINATION", essential: true },
];

const CLAIM_COLUMNS: readonly Column[] = ["PERSISTENTVOLUME", "MODE", "CLASS", "LARGEST CLAIM"].map((title) => ({
  title,
}));

export function groupsText(groups: readonly GroupSummary[], terminal: Terminal): string {
  const volumes = groups.flatMap((group) => group.volumes);
  const notes = [
    volumes.some((volume) => volume.deleteOnTermination === false && !volume.persistent) &&
      "A retained volume survives `cdktf destroy` and keeps costing. A replacement instance starts with a blank one.",
    volumes.some((volume) => volume.persistent) &&
      "A persistent volume goes to its slot's next instance, and is deleted with the slot.",
    volumes.some((volume) => volume.deleteOnTermination === null) &&
      "What is unknown is not stated in the file, so the image or the account decides. `ivol audit` shows what termination does to running nodes' volumes.",
  ].flatMap((note) => (note ? [wrapped(note, terminal.columns)] : []));
  return [...groups.map((group) => groupText(group, terminal)), ...notes].join("\n\n");
}

function localVolumeLines({ localVolumes, instanceStore: store }: GroupSummary): string[] {
  const others = localVolumes.filter((name) => name !== store?.name);
  const layout = store?.raid0 ? "one RAID 0 across the local disks" : "a volume for each local disk";
  return [
    ...(others.length > 0
      ? [`Local volumes, which share the fate of the disk under them: ${listed(others, "and")}`]
      : []),
    ...(store ? [`Instance store, which a stop or a termination wipes: ${store.name}, ${layout}`] : []),
  ];
}

function groupText(group: GroupSummary, terminal: Terminal): string {
  const figure = (value: number | null): string => (value === null ? "-" : thousands(value));
  const rows = group.volumes.map((volume) => [
    volume.device ?? ROOT,
    volume.size !== null ? gib(volume.size) : volume.snapshotId === null ? UNKNOWN : "snapshot's",
    volume.type ?? UNKNOWN,
    figure(volume.iops),
    figure(volume.throughput),
    volume.kmsKeyId !== null ? "own key" : volume.encrypted === null ? UNKNOWN : volume.encrypted ? "yes" : "no",
    onTermination(volume),
  ]);
  const claims = group.persistentVolumes.map(({ volume, mode, storageClassName, largestClaim }) => [
    volume,
    mode,
    storageClassName,
    largestClaim ?? "its disk decides",
  ]);
  const launch = group.launch === "Karpenter" ? "EC2NodeClass" : launchKindOf({ launch: group.launch }).noun;
  const facts = [...(group.cluster === null ? [] : [`cluster ${group.cluster}`]), ...sizeText(group), launch];
  return [
    styled(terminal, "bold", wrapped(`${group.name}: ${facts.join(", ")}`, terminal.columns)),
    textTable({ columns: COLUMNS, rows }, tableWidth(terminal), "  "),
    ...(group.caveat === undefined ? [] : [wrapped(group.caveat, terminal.columns, "  ")]),
    ...localVolumeLines(group).map((line) => wrapped(line, terminal.columns, "  ")),
    ...(claims.length > 0 ? ["", textTable({ columns: CLAIM_COLUMNS, rows: claims }, tableWidth(terminal), "  ")] : []),
  ].join("\n");
}

function onTermination(volume: VolumeSummary): string {
  if (volume.persistent) return "persistent";
  if (volume.deleteOnTermination === null) return UNKNOWN;
  if (!volume.deleteOnTermination) return "retained";
  return volume.disposable ? "deleted, disposable" : "deleted";
}

function sizeText({ slots, minSize, maxSize }: GroupSummary): string[] {
  if (slots.length > 0)
    return [`slots ${slots.map(({ name, paused }) => (paused ? `${name} (paused)` : name)).join(" ")}`];
  if (minSize === null || maxSize === null) return [];
  return [`${minSize === maxSize ? "" : `${thousands(minSize)} to `}${counted(maxSize, "instance")}`];
}
