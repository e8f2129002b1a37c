// Writes docs/reference/fields.md from the table of fields and the rules.
import { type Range, VOLUME_TYPES } from "../../src/aws/volume-types";
import { spelled } from "../../src/mount-options/check";
import { ANY_FILESYSTEM, FILESYSTEMS, MOUNT_OPTION_RULES, type OptionTable } from "../../src/mount-options/table";
import { DEPLOY_RULES } from "../../src/spec/deployable";
import type { Field, ObjectField } from "../../src/spec/field-kinds";
import { FORMS } from "../../src/spec/forms";
import { GROUP_SPEC } from "../../src/spec/group";
import { RULE_SETS } from "../../src/spec/rules";
import { BY_LIST_KEY } from "../../src/spec/rules/enforcement";
import { SHAPE_RULES } from "../../src/spec/shape";
import { thousands } from "../../src/text/wording";

const code = (text: unknown) => `\`${text}\``;
const range = ({ min, max }: Range) => `${thousands(min)} to ${thousands(max)}`;

const table = (titles: string[], rows: string[][]) =>
  [titles, titles.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");

const summaries = (rules: Record<string, string>) =>
  table(
    ["rule", "what must hold"],
    Object.entries(rules).map(([name, summary]) => [code(name), summary]),
  );

function allowed(field: Field): string {
  switch (field.kind) {
    case "flag":
      return "`true`, `false`";
    case "integer":
      return field.unit ? "[by type](#volume-types)" : range(field);
    case "text":
      return (
        field.choices?.map(code).join(", ") ??
        `${field.form ? `[${field.form.rule}](#forms-of-text)` : "text"} of up to ${thousands(field.maxLength)} characters`
      );
    case "list":
      return `list of up to ${field.maxItems}: ${allowed(field.items)}${field.key ? `, each with its own ${code(field.key)}` : ""}`;
    case "map":
      return `up to ${field.maxEntries} entries, from ${allowed(field.keys)} to ${allowed(field.values)}`;
    case "object":
      return "mapping";
  }
}

/** A section for an object, then one for each object within it. */
function fieldSections(holder: ObjectField, path: string, seen = new Map<Field, string>()): string[] {
  const earlier = seen.get(holder);
  if (earlier) return [`### ${code(path)}`, `As ${code(earlier)}.`];
  seen.set(holder, path);
  const fields = Object.entries(holder.fields);
  const rows = fields.map(([name, field]) => [
    code(name),
    allowed(field),
    holder.required.includes(name) ? "required" : field.default === undefined ? "" : code(field.default),
    field.description + (field.structural ? " †" : ""),
  ]);
  const within = fields.flatMap(([name, field]) => {
    const [inner, suffix] = field.kind === "list" ? [field.items, "[]"] : [field, ""];
    return inner.kind === "object" ? fieldSections(inner, `${path}.${name}${suffix}`, seen) : [];
  });
  return [`### ${code(path)}`, table(["field", "values", "default", "meaning"], rows), ...within];
}

function volumeTypes() {
  const rows = Object.entries(VOLUME_TYPES).map(
    ([type, { size, iops, throughput, boots, launchConfiguration: old }]) => [
      code(type),
      range(size),
      iops
        ? `${range(iops)}${iops.perGiB ? `; ${thousands(iops.perGiB)} per GiB${iops.baseline ? ` above ${thousands(iops.baseline)}` : ""}` : ""}${iops.baseline ? "" : "; required"}`
        : "",
      throughput ? `${range(throughput)}${throughput.iopsPerMiB ? `; ${1 / throughput.iopsPerMiB} per IOPS` : ""}` : "",
      boots ? "yes" : "no",
      Object.entries({ GiB: old?.size, IOPS: old?.iops, "MiB/s": old?.throughput })
        .flatMap(([unit, most]) => (most ? `${thousands(most)} ${unit}` : []))
        .join(", ") || "not available",
    ],
  );
  return table(["type", "GiB", "IOPS", "MiB/s", "root", "most under a launch configuration"], rows);
}

function optionsOf(title: string, { flags, values, conflicts, needs, removed }: OptionTable) {
  const line = (label: string, items: string[]) => (items.length > 0 ? [`${label}: ${items.join("; ")}.`] : []);
  return [
    `### ${title}`,
    flags.map(code).join(" "),
    table(
      ["option", "value"],
      Object.entries(values).map(([name, { expected }]) => [code(`${name}=`), expected]),
    ),
    ...line(
      "Contradictions",
      conflicts.map(([one, other]) => `${spelled(one)} with ${spelled(other)}`),
    ),
    ...line(
      "Only together",
      needs.map(([one, other]) => `${spelled(one)} needs ${spelled(other)}`),
    ),
    ...line("Removed from Linux, and refused", removed.map(code)),
  ];
}

export function referencePage() {
  const rules = [...new Map(RULE_SETS.flatMap((set) => set.rules).map((rule) => [rule.name, rule])).values()];
  const errors = rules
    .filter(({ severity }) => severity === "error")
    .map(({ name, summary, cel, json }) => [
      code(name),
      summary,
      cel === BY_LIST_KEY ? BY_LIST_KEY : "CEL",
      typeof json === "string" ? `no: ${json}` : "yes",
    ]);
  const warnings = rules.filter(({ severity }) => severity === "warning").map(({ name, summary }) => [name, summary]);
  const forms = Object.values(FORMS).map(({ rule, expected, example }) => [code(rule), expected, code(example)]);
  return `${[
    "# Fields and rules",
    "<!-- Generated from src/spec by `npm run generate`. Edit the source, not this page. -->",
    "Manifests and the constructs' props have the same fields. " +
      "[Enforce the rules](enforce.md) says how to apply them in an editor and in a cluster.",
    "## Fields",
    "A field with no value counts as absent, except a flag, `persistentVolume` or `stableAddress`, where it is an error. " +
      "A field marked † decides which resources exist, so it can't be a Terraform token.",
    ...fieldSections(GROUP_SPEC, "spec"),
    "## Volume types",
    volumeTypes(),
    "## Forms of text",
    table(["rule", "form", "example"], forms),
    "## Rules",
    "### Of one field",
    "The CRD and the JSON Schema enforce these and the forms of text. Tokens exist only in the constructs.",
    summaries(SHAPE_RULES),
    "### Across fields",
    "`ivol` and the constructs enforce all of these. The last two columns say what the other enforcers can express.",
    table(["rule", "what must hold", "CRD", "JSON Schema"], errors),
    "### Warnings",
    "Only `ivol` and the constructs give these: neither schema can warn.",
    summaries(Object.fromEntries(warnings)),
    "### To deploy",
    "Only `ivol synth` and the constructs apply these, so that a fragment can be checked and stored.",
    summaries(DEPLOY_RULES),
    "### Of PersistentVolumes",
    "`ivol validate` and the admission policy enforce all of these. `ivol validate` also applies them to StorageClasses.",
    summaries(MOUNT_OPTION_RULES),
    "## Mount options",
    "An option that starts with `x-` or `X-` always passes.",
    ...optionsOf("ext4 and xfs", ANY_FILESYSTEM),
    ...Object.entries(FILESYSTEMS).flatMap(([name, options]) => optionsOf(name, options)),
  ].join("\n\n")}\n`;
}
