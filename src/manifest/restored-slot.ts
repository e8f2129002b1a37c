/** The slot that `ivol restore` is about, and its manifest with the restore written in. */
import { isDeepStrictEqual } from "node:util";
import { compareDevices } from "../aws/devices";
import type { Source } from "../input/read";
import { dataVolumes, type ResolvedVolume } from "../spec/disks/defaults";
import type { Slot } from "../spec/instances/types";
import { error } from "../spec/problem";
import { UserError } from "../text/user-error";
import { listed } from "../text/wording";
import { editSlot, type SlotEdit } from "./edit-slot";
import { type ManifestGroup, parseManifests } from "./groups";

export interface DeclaredSlot {
  readonly sources: readonly Source[];
  readonly groups: readonly ManifestGroup[];
  readonly group: ManifestGroup;
  readonly slot: Slot;
  /** The persistent ones. */
  readonly volumes: readonly ResolvedVolume[];
}

export function findDeclaredSlot(
  sources: readonly Source[],
  groups: readonly ManifestGroup[],
  names: { readonly cluster?: string; readonly group: string; readonly slot: string },
): DeclaredSlot {
  // One cluster's snapshots must never land in another's manifest: no plan would object to them.
  const [group, twin] = groups.filter(
    ({ name, cluster }) => name === names.group && cluster === (names.cluster ?? cluster),
  );
  if (twin !== undefined)
    throw new UserError(`Several clusters have a group ${names.group}. Choose one with --cluster.`);
  if (group === undefined) {
    const all = groups.slice(0, 10).map(({ name, cluster }) => (names.cluster ? `${name} of ${cluster}` : name));
    const wanted = names.cluster ? `${names.group} of ${names.cluster}` : names.group;
    const isOverridden = groups.some(({ name }) => name === names.group);
    const advice = isOverridden ? " If a program deploys it under another cluster, name the program's file." : "";
    throw new UserError(`There is no such group ${wanted}. The input has ${listed(all, "and")}.${advice}`);
  }
  const { slots } = group.spec;
  if (slots === undefined) {
    throw new UserError(
      `${group.name} has no slots, so no volume is Terraform's to restore. Start a slot from the snapshots.`,
    );
  }
  const slot = slots.find(({ name }) => name === names.slot);
  if (slot === undefined) {
    const all = slots.map(({ name }) => name);
    throw new UserError(
      `${group.name} has no slot ${names.slot}. It has ${listed(all, "and")}. Add a removed slot again first.`,
    );
  }
  return { sources, groups, group, slot, volumes: dataVolumes(group.spec).filter(({ persistent }) => persistent) };
}

/** The edited text, which is read again to prove that it changes this slot as asked, and nothing else. */
export function withRestore(
  declared: DeclaredSlot,
  edit: SlotEdit,
): { readonly before: Source; readonly text: string } {
  const { sources, groups, group, slot } = declared;
  const { file, line = 1 } = group.locate(error("", ["slots", group.spec.slots!.indexOf(slot)], "", ""));
  const before = sources.find(({ name }) => name === file)!;
  const text = editSlot(before.text, slot.name, line, edit);

  const read = (all: readonly Source[]): ReturnType<typeof parseManifests> => parseManifests(all, group.cluster);
  const after = read(sources.map((source) => (source === before ? { ...source, text } : source)));
  const index = groups.indexOf(group);
  const [old, next] = [read(sources).groups, after.groups].map((all) => all.map(({ spec }) => spec));
  const restored = next?.[index]?.slots?.find(({ name }) => name === slot.name);
  const snapshotsOf = ({ volumes = [] }: Slot | SlotEdit): (string | undefined)[] =>
    volumes.toSorted((a, b) => compareDevices(a.device, b.device)).map(({ snapshotId }) => snapshotId);
  const isAsAsked =
    restored?.restorePoint === edit.restorePoint &&
    (edit.subnet === undefined || restored.subnet !== slot.subnet || edit.subnet === slot.subnet) &&
    isDeepStrictEqual(snapshotsOf(restored), snapshotsOf(edit));
  const expected = old?.map((spec, at) =>
    at === index ? { ...spec, slots: spec.slots?.map((each) => (each.name === slot.name ? restored : each)) } : spec,
  );
  if (isAsAsked && isDeepStrictEqual(next, expected)) return { before, text };

  const refusal = after.problems.find(({ severity }) => severity === "error");
  const cause = refusal?.message ?? "It shares its fields with another, through an anchor.";
  throw new UserError(
    `${file}:${line}: slot ${slot.name} was not edited. ${cause} Give it these fields yourself: ${JSON.stringify(edit)}`,
  );
}
