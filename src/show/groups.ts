import { ROOT } from "../aws/tags";
import type { Column } from "../report/document";
import { styled, tableWidth, type Terminal, wrapped } from "../report/terminal";
import { textTable } from "../report/text-table";
import { dataVolumes, type ResolvedRoot, rootVolume } from "../spec/disks/defaults";
import type { Group } from "../spec/group";
import { groupSize } from "../spec/instances/defaults";
import { DEFAULT_LAUNCH, type LaunchKind, launchKindOf } from "../spec/instances/launch-kinds";
import { gib } from "../text/units";
import { counted, listed, thousands } from "../text/wording";
import { type ClaimLimit, claimLimits } from "./claims";

export interface VolumeSummary {
  /** `null` for the root, which the image names. */
  readonly device: string | null;
  readonly root: boolean;
  /** `null` where the snapshot decides. */
  readonly size: number | null;
  readonly type: string;
  readonly iops: number | null;
  readonly throughput: number | null;
  readonly encrypted: boolean;
  readonly kmsKeyId: string | null;
  readonly deleteOnTermination: boolean;
  readonly snapshotId: string | null;
  readonly persistent: boolean;
  readonly disposable: boolean;
}

/** What `ivol show` says of a group. */
export interface GroupSummary {
  readonly name: string;
  readonly cluster: string | null;
  readonly launch: LaunchKind;
  readonly minSize: number;
  readonly maxSize: number;
  readonly slots: readonly { readonly name: string; readonly paused: boolean }[];
  readonly volumes: readonly VolumeSummary[];
  readonly localVolumes: readonly string[];
  readonly persistentVolumes: readonly ClaimLimit[];
}

export function summarise({ name, cluster, spec }: Group): GroupSummary {
  return {
    name,
    cluster: cluster ?? null,
    launch: spec.launch ?? DEFAULT_LAUNCH,
    ...groupSize(spec),
    slots: (spec.slots ?? []).map((slot) => ({ name: slot.name, paused: slot.paused ?? false })),
    volumes: [
      volumeSummary(rootVolume(spec), null),
      ...dataVolumes(spec).map((each) => volumeSummary(each, each.device)),
    ],
    localVolumes: (spec.localVolumes ?? []).map((volume) => volume.name),
    persistentVolumes: claimLimits(spec),
  };
}

function volumeSummary(volume: ResolvedRoot, device: string | null): VolumeSummary {
  return {
    device,
    root: device === null,
    size: volume.size ?? null,
    type: volume.type,
    iops: volume.iops ?? null,
    throughput: volume.throughput ?? null,
    encrypted: volume.encrypted === true,
    kmsKeyId: volume.key ?? null,
    deleteOnTermination: volume.deleteOnTermination === true,
    snapshotId: volume.snapshotId ?? null,
    persistent: volume.persistent ?? false,
    disposable: volume.disposable ?? false,
  };
}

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
    volumes.some((volume) => !volume.deleteOnTermination && !volume.persistent) &&
      "A retained volume survives `cdktf destroy` and keeps costing. A replacement instance starts with a blank one.",
    volumes.some((volume) => volume.persistent) &&
      "A persistent volume goes to its slot's next instance, and is deleted with the slot.",
  ].flatMap((note) => (note ? [wrapped(note, terminal.columns)] : []));
  return [...groups.map((group) => groupText(group, terminal)), ...notes].join("\n\n");
}

function groupText(group: GroupSummary, terminal: Terminal): string {
  const figure = (value: number | null): string => (value === null ? "-" : thousands(value));
  const rows = group.volumes.map((volume) => [
    volume.device ?? ROOT,
    volume.size === null ? "snapshot's" : gib(volume.size),
    volume.type,
    figure(volume.iops),
    figure(volume.throughput),
    volume.kmsKeyId !== null ? "own key" : volume.encrypted ? "yes" : "no",
    onTermination(volume),
  ]);
  const claims = group.persistentVolumes.map(({ volume, mode, storageClassName, largestClaim }) => [
    volume,
    mode,
    storageClassName,
    largestClaim ?? "its disk decides",
  ]);
  const launch = launchKindOf(group).noun;
  const facts = [...(group.cluster === null ? [] : [`cluster ${group.cluster}`]), sizeText(group), launch];
  const local = `Local volumes, which share the fate of the disk under them: ${listed(group.localVolumes, "and")}`;
  return [
    styled(terminal, "bold", wrapped(`${group.name}: ${facts.join(", ")}`, terminal.columns)),
    textTable({ columns: COLUMNS, rows }, tableWidth(terminal), "  "),
    ...(group.localVolumes.length > 0 ? [wrapped(local, terminal.columns, "  ")] : []),
    ...(claims.length > 0 ? ["", textTable({ columns: CLAIM_COLUMNS, rows: claims }, tableWidth(terminal), "  ")] : []),
  ].join("\n");
}

function onTermination(volume: VolumeSummary): string {
  if (volume.persistent) return "persistent";
  if (!volume.deleteOnTermination) return "retained";
  return volume.disposable ? "deleted, disposable" : "deleted";
}

function sizeText({ slots, minSize, maxSize }: GroupSummary): string {
  if (slots.length > 0)
    return `slots ${slots.map(({ name, paused }) => (paused ? `${name} (paused)` : name)).join(" ")}`;
  return `${minSize === maxSize ? "" : `${thousands(minSize)} to `}${counted(maxSize, "instance")}`;
}
