import { type Field, refusesNull } from "../spec/field-kinds";
import { API, API_VERSION, CLUSTER_NAME, GROUP_NAME, GROUP_SPEC } from "../spec/group";
import { rulesByPath } from "../spec/rules";
import type { Constraint, JsonSchema } from "../spec/rules/enforcement";
import { eachItem, having } from "../spec/rules/json-schema";
import { keywords, pathTo } from "./keywords";

type Constraints = ReadonlyMap<string, readonly JsonSchema[]>;

/** The JSON Schema of manifests. Draft 7 is the newest that editors all read. */
export function manifestSchema(): object {
  const isOurs = having({ apiVersion: { type: "string", pattern: `^${API.group.replace(".", "\\.")}/` } });
  const item = { $ref: "#/definitions/document" };
  const document = {
    // Only so that an editor offers them in an empty file.
    properties: { apiVersion: { examples: [API_VERSION] }, kind: { examples: [API.kind] } },
    allOf: [
      { if: isOurs, then: instanceGroup() },
      { if: having({ kind: { const: "List" } }), then: eachItem("items", item) },
    ],
  };
  return {
    $schema: "http://json-schema.org/draft-07/schema#",
    title: API.kind,
    description: `Checks ${API_VERSION} documents, alone or in a List. Documents of other kinds pass.`,
    allOf: [item],
    definitions: { document: { type: ["object", "null"], ...document } },
  };
}

function instanceGroup(): JsonSchema {
  const cluster = orNull(keywords(CLUSTER_NAME));
  const labels = { type: ["object", "null"], properties: { "ivol.dev/cluster": cluster } };
  return {
    required: ["apiVersion", "kind", "metadata"],
    properties: {
      apiVersion: { enum: [API_VERSION] },
      kind: { enum: [API.kind] },
      metadata: { type: "object", required: ["name"], properties: { name: keywords(GROUP_NAME), labels } },
      spec: orNull(schemaOf(GROUP_SPEC, "", constraintsByPath())),
      status: { description: "Ignored." },
    },
    additionalProperties: false,
  };
}

function orNull(schema: ReturnType<typeof keywords>): JsonSchema {
  return { ...schema, type: [schema.type, "null"], enum: schema.enum && [...schema.enum, null] };
}

function schemaOf(field: Field, path: string, all: Constraints): ReturnType<typeof keywords> {
  return { ...keywords(field), ...contents(field, path, all), allOf: all.get(path) };
}

function contents(field: Field, path: string, all: Constraints): JsonSchema {
  switch (field.kind) {
    case "object": {
      const properties = Object.entries(field.fields).map(([name, inner]) => {
        const schema = schemaOf(inner, pathTo(path, name), all);
        return [name, field.required.includes(name) || refusesNull(name, inner) ? schema : orNull(schema)];
      });
      return { properties: Object.fromEntries(properties), additionalProperties: false };
    }
    case "list":
      return { items: schemaOf(field.items, `${path}[]`, all) };
    case "map":
      return { propertyNames: keywords(field.keys), additionalProperties: keywords(field.values) };
    case "text":
      return { examples: field.form && [field.form.example] };
    default:
      return {};
  }
}

function constraintsByPath(): Constraints {
  return rulesByPath(({ name, json }, place) =>
    (typeof json === "function" ? [json(place)].flat() : [])
      .map((constraint) => placed(constraint, place.path))
      .map(([path, schema]) => [path, { $comment: name, ...schema }]),
  );
}

/** A constraint that depends on the group is written there. */
function placed({ given, schema }: Constraint, path: string): [string, JsonSchema] {
  if (given === undefined) return [path, schema];
  const lists = path.split(/\[\]\.?/).filter(Boolean);
  return [
    "",
    { if: given, then: lists.reduceRight((inner, list) => eachItem(list, { type: "object", ...inner }), schema) },
  ];
}
