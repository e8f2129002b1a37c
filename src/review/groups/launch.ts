import { type Disk, disksOf } from "../disks/disk";
import type { Catalog } from "../plan/catalog";
import { type Resource, willExist } from "../plan/plan";
import type { PathPart, Value } from "../plan/value";

/** What a group launches instances from. */
export interface PlannedLaunch {
  /** The template or launch configuration, if it is in a plan. */
  readonly source?: Resource;
  /** Left out if the plan does not show them, and then `gap` says why. */
  readonly disks?: readonly Disk[];
  readonly gap?: string;
  /** No instance can have come from an earlier version with other flags. */
  readonly firstVersion?: boolean;
}

/** One way in which a group launches: a mixed instances policy can have one for each instance type. */
export interface LaunchChange {
  readonly before: PlannedLaunch;
  /** Left out if the group or the instance type goes away. */
  readonly after?: PlannedLaunch;
  /** The group names another source or version than it did. */
  readonly redirected: boolean;
  /** How the group named its source before the change. */
  readonly pointer: Pointer | undefined;
  readonly nextVersion?: Value | undefined;
}

/** The attributes with which a group names its source. */
export interface Pointer {
  readonly type: "aws_launch_template" | "aws_launch_configuration";
  readonly id: Value;
  readonly name: Value;
  readonly version: Value;
  readonly paths: Readonly<Record<"id" | "name" | "version", readonly PathPart[]>>;
}

const BASE = "";
const MIXED = ["mixed_instances_policy", 0, "launch_template", 0] as const;

const TEMPLATE = templatePaths(["launch_template", 0], "");
/** A launch configuration's name is its id. It has no versions, so nothing is at that path. */
const CONFIGURATION = {
  id: ["launch_configuration"],
  name: ["launch_configuration"],
  version: ["launch_configuration", "version"],
};

function templatePaths(block: readonly PathPart[], prefix: string): Pointer["paths"] {
  return { id: [...block, `${prefix}id`], name: [...block, `${prefix}name`], version: [...block, "version"] };
}

function specification(owner: readonly PathPart[]): Pointer["paths"] {
  return templatePaths([...owner, "launch_template_specification", 0], "launch_template_");
}

export function launchesOf(group: Resource, catalog: Catalog, ownDisks?: (values: Value) => Disk[]): LaunchChange[] {
  const withoutPointer = (values: Value): PlannedLaunch =>
    ownDisks ? { disks: ownDisks(values) } : { gap: "The plan does not say what the group launches from." };
  const goesOn = willExist(group);
  const olds = pointersOf(group.before);
  const news = goesOn ? pointersOf(group.after) : olds;
  const types = new Set([BASE]);
  for (const pointers of [olds, news]) pointers.forEach((_, type) => types.add(type));
  if (!usesBase(group.before) && (!goesOn || !usesBase(group.after))) types.delete(BASE);
  return [...types].map((type) => {
    const old = olds.get(type) ?? olds.get(BASE);
    const next = news.get(type) ?? news.get(BASE);
    const before = old ? launchBefore(group, old, catalog) : withoutPointer(group.before);
    if (!goesOn) return { before, redirected: false, pointer: old };
    const after = next ? launchAfter(group, next, old, before, catalog) : withoutPointer(group.after);
    return { before, after, redirected: isRedirected(group, old, next), pointer: old, nextVersion: next?.version };
  });
}

/** By instance type, with the group's own under {@link BASE}. */
function pointersOf(values: Value): Map<string, Pointer> {
  const pointers = new Map<string, Pointer>();
  const add = (key: string, paths: Pointer["paths"]): void => {
    const id = values.along(paths.id);
    const name = values.along(paths.name);
    const version = values.along(paths.version);
    const type = paths === CONFIGURATION ? "aws_launch_configuration" : "aws_launch_template";
    if (id.unknown || id.text || name.unknown || name.text) pointers.set(key, { type, id, name, version, paths });
  };
  if (!values.at("mixed_instances_policy").hasItems) {
    add(BASE, values.at("launch_template").hasItems ? TEMPLATE : CONFIGURATION);
    return pointers;
  }
  add(BASE, specification(MIXED));
  overridesOf(values).forEach((override, index) => {
    add(override.at("instance_type").text ?? String(index), specification([...MIXED, "override", index]));
  });
  return pointers;
}

export function overridesOf(values: Value): readonly Value[] {
  return values.along(MIXED).at("override").items;
}

function usesBase(values: Value): boolean {
  const overrides = overridesOf(values);
  return overrides.length === 0 || overrides.some((each) => !each.at("launch_template_specification").hasItems);
}

function isRedirected(group: Resource, old: Pointer | undefined, next: Pointer | undefined): boolean {
  if (old === undefined || next === undefined) return old !== next;
  // A new group computes whichever of id and name is not configured.
  const computed = (value: Value): boolean =>
    group.action === "replace" && value.unknown && !(next.id.unknown && next.name.unknown);
  return (["id", "name", "version"] as const).some(
    (part) => (part === "version" || !computed(next[part])) && next[part].differsFrom(old[part]) !== false,
  );
}

function launchBefore(group: Resource, pointer: Pointer, catalog: Catalog): PlannedLaunch {
  const source = pointer.id.text
    ? catalog.find(pointer.type, "id", pointer.id.text, group)
    : catalog.find(pointer.type, "name", pointer.name.text, group);
  return source ? atVersion(source, versionNumber(pointer.version, source.before), pointer) : outside(pointer);
}

function launchAfter(
  group: Resource,
  next: Pointer,
  old: Pointer | undefined,
  before: PlannedLaunch,
  catalog: Catalog,
): PlannedLaunch {
  const source = sourceAfter(group, next, old, before, catalog);
  if (source === undefined) {
    return next.id.unknown ? { gap: `Which ${noun(next)} it will use is not known until apply.` } : outside(next);
  }
  const version = versionNumber(next.version, source.after);
  const latest = source.before.at("latest_version").number ?? 0;
  const getsNewVersion = source.action === "update" && source.after.at("latest_version").number !== latest;
  const isNew = source.action === "create" || source.action === "replace";
  if (!isNew && version !== undefined && !(getsNewVersion && version > latest)) return atVersion(source, version, next);
  const disks = disksOf(source, willExist(source) ? source.after : source.before);
  return disks ? { source, disks } : { source, gap: `The devices of its ${noun(next)} are not known until apply.` };
}

/** An updated group keeps the stale value of whichever of id and name is not configured, so the changed one decides. */
function sourceAfter(
  group: Resource,
  next: Pointer,
  old: Pointer | undefined,
  before: PlannedLaunch,
  catalog: Catalog,
): Resource | undefined {
  const isFresh = (part: "id" | "name"): boolean =>
    next[part].text !== undefined && (group.action === "replace" || next[part].text !== old?.[part].text);
  const byName = (): Resource | undefined => catalog.find(next.type, "nextName", next.name.text, group);
  // When the name changes, the provider plans the id as this word.
  if (isFresh("id") && next.id.text !== "unknown") {
    const isName = next.type === "aws_launch_configuration";
    return isName ? byName() : catalog.find(next.type, "id", next.id.text, group);
  }
  if (isFresh("name")) return byName();
  if (!next.id.unknown && !next.name.unknown) return before.source;
  return (
    catalog.referredTo(next.type, group, next.paths.id) ??
    catalog.referredTo(next.type, group, next.paths.name) ??
    // Where a local or a dynamic block hides the reference, the replacement of its old source explains the new id.
    (before.source?.action === "replace" ? before.source : undefined)
  );
}

/** `undefined` stands for the latest. A group that names no version uses the default one. */
function versionNumber(version: Value, template: Value): number | undefined {
  if (version.unknown || version.text === "$Latest") return undefined;
  return version.number ?? template.at("default_version").number;
}

/** Terraform holds only a template's latest version. */
function atVersion(source: Resource, version: number | undefined, pointer: Pointer): PlannedLaunch {
  const latest = source.before.at("latest_version").number;
  if (version === undefined || latest === undefined || version === latest) {
    return { source, disks: disksOf(source, source.before), firstVersion: latest === 1 };
  }
  const used = pointer.version.sensitive ? "another version" : `version ${version}`;
  return { source, gap: `The group uses ${used} of ${source.address}, and the plan shows only version ${latest}.` };
}

const outside = (pointer: Pointer): PlannedLaunch => ({ gap: `Its ${noun(pointer)} is outside the plan.` });

function noun({ type }: Pointer): string {
  return type === "aws_launch_template" ? "launch template" : "launch configuration";
}
