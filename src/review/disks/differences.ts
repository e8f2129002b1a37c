import { volumeType } from "../../aws/volume-types";
import type { FieldChange, Kind } from "../finding";
import type { Value } from "../plan/value";
import { COMPUTED, counterpart, type Disk, IMAGE_ROOT, monthlyUsdOf, type DiskSetting, SETTINGS } from "./disk";

/** How one device differs between two sets of disks. */
export interface DiskChange {
  readonly kind: Kind;
  readonly what: "added" | "dropped" | "altered";
  /** As it will be, or if it is dropped, as it was. */
  readonly disk: Disk;
  readonly before: Disk | undefined;
  readonly differences: readonly FieldChange[];
}

export interface Comparison {
  /** The provider fills in what is left out, so an unknown value is no sign of a change. */
  readonly computes: boolean;
}

/** Compares by device, never by position. */
export function diskChanges(olds: readonly Disk[], news: readonly Disk[], comparison: Comparison): DiskChange[] {
  const pairs = olds.map((before) => [before, counterpart(before, news)] as const);
  const added = news.filter((disk) => disk !== IMAGE_ROOT && !pairs.some(([, after]) => after === disk));
  return [
    ...pairs.flatMap(([before, after]): DiskChange | [] => {
      if (after !== undefined && after !== IMAGE_ROOT) return altered(before, after, comparison) ?? [];
      if (before === IMAGE_ROOT) return [];
      const kind = before.deleteOnTermination.flag === false ? "retention-removed" : "change";
      return { kind, what: "dropped", disk: before, before, differences: [] };
    }),
    ...added.map((disk): DiskChange => ({ kind: "change", what: "added", disk, before: undefined, differences: [] })),
  ];
}

export function altered(before: Disk, after: Disk, { computes }: Comparison): DiskChange | undefined {
  const isComputed = (setting: DiskSetting): boolean => COMPUTED.some((each) => each === setting);
  const changed = SETTINGS.filter((setting) =>
    after[setting].unknown
      ? setting === "deleteOnTermination" || !(computes || (isComputed(setting) && !before[setting].setting))
      : effective(before, setting) !== effective(after, setting),
  );
  if (changed.length === 0) return undefined;
  const differences = changed.map((setting) => difference(setting, before[setting], after[setting]));
  const known = (setting: "size" | "type"): Value => (after[setting].unknown && computes ? before : after)[setting];
  const device = after.device.unknown ? before.device : after.device;
  const disk = { ...after, device, id: before.id, size: known("size"), type: known("type") };
  return { kind: kindOf(before, after, changed), what: "altered", disk, before, differences };
}

function kindOf(before: Disk, after: Disk, changed: readonly DiskSetting[]): Kind {
  if (changed.includes("deleteOnTermination")) {
    const [old, next] = [before.deleteOnTermination.flag, after.deleteOnTermination.flag];
    // A flag that is no longer stated is left to the image, so nothing promises retention any more.
    if (old === false && !after.deleteOnTermination.unknown) return "retention-removed";
    if (next === undefined) return "unknown";
  }
  return changed.every((setting) => after[setting].unknown) ? "unknown" : "change";
}

/** Writing out a default changes no volume. */
function effective(disk: Disk, setting: DiskSetting): unknown {
  const value = disk[setting].setting;
  if (setting === "encrypted") return value ?? false;
  const limits =
    setting === "iops" || setting === "throughput" ? volumeType(disk.type.text ?? "")?.[setting] : undefined;
  return value === limits?.baseline ? undefined : value;
}

export function difference(field: string, before: Value, after: Value): FieldChange {
  const isSecret = before.sensitive || after.sensitive;
  const text = (value: Value): string => {
    if (value.unknown) return "(known after apply)";
    return isSecret ? "(sensitive)" : String(value.setting ?? "(not set)");
  };
  return { field, before: text(before), after: text(after) };
}

/** What one volume costs a month more after the change. */
export function addedUsdOf({ what, disk, before }: Pick<DiskChange, "what" | "disk" | "before">): number | null {
  // A root without a mapping still exists, at a size that only the image knows.
  if (what === "dropped" && disk.root) return null;
  const [old, next] = [before ? monthlyUsdOf(before) : 0, what === "dropped" ? 0 : monthlyUsdOf(disk)];
  return old === null || next === null ? null : next - old;
}

/** What a change to an existing volume does, and costs. */
export function inPlace(before: Disk, disk: Disk): { explanation: string; addedUsd: number | null } {
  const shrinks = (disk.size.shown.number ?? Infinity) < (before.size.number ?? 0);
  if (shrinks) return { explanation: "A volume can't shrink, so the apply will fail.", addedUsd: null };
  const addedUsd = addedUsdOf({ what: "altered", before, disk });
  return { explanation: "The volume is changed in place, and keeps its data.", addedUsd };
}
