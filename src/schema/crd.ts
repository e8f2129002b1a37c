import { type Field, type MapField, type ObjectField, refusesNull } from "../spec/field-kinds";
import { API, GROUP_NAME, GROUP_SPEC } from "../spec/group";
import { matches, shown } from "../spec/rules/cel";
import type { JsonSchema } from "../spec/rules/enforcement";
import { SHAPE_RULES } from "../spec/shape";
import { keywords, pathTo } from "./keywords";
import { messages, type Validation, validationsByPath } from "./validations";

type Validations = ReadonlyMap<string, readonly Validation[]>;

const COLUMNS = [
  { name: "Launch", type: "string", jsonPath: ".spec.launch" },
  { name: "Machine", type: "string", jsonPath: ".spec.machineType" },
  { name: "Min", type: "integer", jsonPath: ".spec.minSize" },
  { name: "Max", type: "integer", jsonPath: ".spec.maxSize" },
  { name: "Root GiB", type: "integer", jsonPath: ".spec.rootVolumeSize" },
  { name: "Age", type: "date", jsonPath: ".metadata.creationTimestamp" },
];

const NO_NULL_VALUE: Validation = {
  rule: "self.all(key, type(self[key]) == string)",
  message: 'Expected text for each key; got nothing. Write "" for an empty value. (wrong-type)',
};

/** The CustomResourceDefinition of InstanceGroup. */
export function instanceGroupCrd(): object {
  const openAPIV3Schema = {
    type: "object",
    description: "A group of EC2 instances and their disks.",
    properties: {
      apiVersion: { type: "string" },
      kind: { type: "string" },
      metadata: { type: "object", properties: { name: { type: "string", maxLength: GROUP_NAME.maxLength } } },
      spec: openApi(GROUP_SPEC, "", validationsByPath()),
    },
  };
  return {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    metadata: { name: `${API.plural}.${API.group}` },
    spec: {
      group: API.group,
      // kops has the short name `ig`.
      names: { kind: API.kind, plural: API.plural, singular: API.kind.toLowerCase(), shortNames: ["ivg"] },
      scope: "Namespaced",
      versions: [
        {
          name: API.version,
          served: true,
          storage: true,
          additionalPrinterColumns: COLUMNS,
          schema: { openAPIV3Schema },
        },
      ],
    },
  };
}

function openApi(field: Field, path: string, all: Validations): JsonSchema {
  const validations = [...(field.kind === "map" ? [keysOf(field), NO_NULL_VALUE] : []), ...(all.get(path) ?? [])];
  return {
    ...keywords(field),
    ...contents(field, path, all),
    "x-kubernetes-validations": validations.length > 0 ? validations : undefined,
  };
}

function contents(field: Field, path: string, all: Validations): JsonSchema {
  switch (field.kind) {
    case "object":
      return fieldsOf(field, path, all);
    case "list":
      return {
        items: openApi(field.items, `${path}[]`, all),
        "x-kubernetes-list-type": field.key === undefined ? "atomic" : "map",
        "x-kubernetes-list-map-keys": field.key && [field.key],
      };
    case "map":
      return { additionalProperties: { ...keywords(field.values), nullable: true } };
    // The API server drops a null unless it is allowed, so an empty `deleteOnTermination:` would mean true.
    // Allowed, it is kept, and then fails the enum.
    case "flag":
      return { nullable: true, enum: [true, false] };
    default:
      return {};
  }
}

function fieldsOf({ fields }: ObjectField, path: string, all: Validations): JsonSchema {
  const blocks = Object.entries(fields).flatMap(([name, field]) =>
    field.kind === "object" && refusesNull(name, field) ? [name] : [],
  );
  const properties = Object.entries(fields).map(([name, field]) => [
    name,
    { ...openApi(field, pathTo(path, name), all), ...(blocks.includes(name) && { nullable: true }) },
  ]);
  // A mapping has no enum to fail. Nothing matches `not: {}` but a null, which the API server does not test.
  const nulls = blocks.map((name) => ({ not: { required: [name], properties: { [name]: { not: {} } } } }));
  return { properties: Object.fromEntries(properties), allOf: nulls.length > 0 ? nulls : undefined };
}

/** OpenAPI can't describe the keys of a mapping. */
function keysOf({ keys: { form, maxLength } }: MapField): Validation {
  const fits = ["key != ''", `size(key) <= ${maxLength}`, ...(form ? [matches("key", form.pattern)] : [])].join(" && ");
  const wording = {
    message: `Expected ${form?.expected ?? "a key"} of 1 to ${maxLength} characters; got "${shown(`self.filter(key, !(${fits}))[0]`)}".`,
    fix: form ? `Write it like ${form.example}.` : "Choose another key.",
  };
  const rule = { name: form?.rule ?? "too-long", summary: SHAPE_RULES["too-long"] };
  return { rule: `self.all(key, ${fits})`, ...messages(rule, wording) };
}
