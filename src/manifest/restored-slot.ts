/** The group that `ivol restore` is about, and its manifest with the restore written in. */
import { isDeepStrictEqual } from "node:util";
import { changedFields } from "../input/changed-fields";
import type { Source } from "../input/read";
import type { Slot } from "../spec/instances/types";
import { error } from "../spec/problem";
import { UserError } from "../text/user-error";
import { listed } from "../text/wording";
import { editSlot } from "./edit-slot";
import { type ManifestGroup, parseManifests } from "./groups";

export interface DeclaredGroup {
  readonly sources: readonly Source[];
  readonly groups: readonly ManifestGroup[];
  readonly group: ManifestGroup;
}

export function findDeclaredGroup(
  sources: readonly Source[],
  groups: readonly ManifestGroup[],
  names: { readonly cluster?: string; readonly group: string },
): DeclaredGroup {
  // One cluster's snapshots must never land in another's manifest by mistake: no plan would object to them.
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
  if (group.spec.slots !== undefined) return { sources, groups, group };
  throw new UserError(
    `${group.name} has no slots, so Terraform owns none of its volumes. Start a slot from the snapshots.`,
  );
}

/** The edited text, which is read again to prove that it changes these slots as asked, and nothing else. */
export function withSlots(
  { sources, groups, group }: DeclaredGroup,
  edited: readonly Slot[],
): { readonly before: Source; readonly text: string } {
  const slots = group.spec.slots ?? [];
  const wanted = slots.map((slot) => edited.find(({ name }) => name === slot.name) ?? slot);
  const placeOf = (index: number): { file: string; line?: number } => group.locate(error("", ["slots", index], "", ""));
  const { file, line: firstLine } = placeOf(0);
  const before = sources.find(({ name }) => name === file)!;
  // From the last slot to the first, so that no edit moves the line of another.
  const text = slots.reduceRight(
    (sofar, slot, index) => editSlot(sofar, slot.name, placeOf(index).line ?? 1, changedFields(slot, wanted[index]!)),
    before.text,
  );

  const read = (all: readonly Source[]): ReturnType<typeof parseManifests> => parseManifests(all, group.cluster);
  const after = read(sources.map((source) => (source === before ? { ...source, text } : source)));
  const index = groups.indexOf(group);
  const [old, next] = [read(sources).groups, after.groups].map((all) => all.map(({ spec }) => spec));
  const got = next?.[index]?.slots ?? [];
  // A subnet's name may be read back as its id, so a new subnet only has to differ from the old one.
  const isAsAsked = (slot: Slot, at: number): boolean =>
    got[at] !== undefined &&
    changedFields(slot, got[at]).every(
      ([key, value]) => key === "subnet" && ![slot.subnet, value].includes(slots[at]!.subnet),
    );
  const expected = old?.map((spec, at) => (at === index ? { ...spec, slots: got } : spec));
  if (wanted.every(isAsAsked) && isDeepStrictEqual(next, expected)) return { before, text };

  const refusal = after.problems.find(({ severity }) => severity === "error");
  const cause = refusal?.message ?? "A slot shares its fields with another, through an anchor.";
  throw new UserError(
    `${file}:${firstLine}: the slots were not edited. ${cause} Write them yourself: ${JSON.stringify(edited)}`,
  );
}
