import { nearest } from "../text/suggest";
import { listed } from "../text/wording";
import type { ObjectField } from "./field-kinds";

/** Early names of the flags, with the opposite sense. */
const OPPOSITES: Readonly<Record<string, string>> = {
  retainOnTermination: "deleteOnTermination",
  rootVolumeRetainOnTermination: "rootVolumeDeleteOnTermination",
};

/** What other tools call our fields. */
const SYNONYMS: Readonly<Record<string, string>> = {
  deviceName: "device",
  instanceType: "machineType",
  kmsKeyId: "key",
  rootProvisionedIops: "rootVolumeIops",
  tags: "cloudLabels",
  userData: "additionalUserData",
  volumeSize: "size",
  volumeType: "type",
};

/** What to write in place of an unknown field, if it looks like a slip for a known one. */
export function suggestField(name: string, holder: ObjectField): string | undefined {
  const known = Object.keys(holder.fields);
  const opposite = OPPOSITES[nearest(name, [...known, ...Object.keys(OPPOSITES)]) ?? ""];
  if (opposite !== undefined) {
    return `Write ${opposite} instead, with the opposite value: \`${opposite}: false\` keeps the volume.`;
  }
  const synonym = SYNONYMS[nearest(name, Object.keys(SYNONYMS)) ?? ""];
  // In a group, eksctl's `volumeSize` and the like are about the root.
  const ofRoot = `root${name}`.toLowerCase();
  const meant =
    known.find((field) => field.toLowerCase() === ofRoot) ??
    nearest(name, known) ??
    known.find((field) => field === synonym);
  if (meant !== undefined) return `Did you mean ${meant}?`;
  const inner = known.filter((field) => holds(holder.fields[field], name));
  return inner.length === 0 ? undefined : `It belongs under ${listed(inner, "or")}. Check the indentation.`;
}

function holds(field: ObjectField["fields"][string] | undefined, name: string): boolean {
  if (field?.kind === "list") return holds(field.items, name);
  return field?.kind === "object" && Object.hasOwn(field.fields, name);
}
