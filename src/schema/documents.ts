import { stringify } from "yaml";
import { instanceGroupCrd } from "./crd";
import { manifestSchema } from "./json";
import { mountOptionsPolicy } from "./policy";

/** kubectl reads YAML 1.1, in which more words need quotes. */
const yaml = (object: object): string =>
  stringify(object, { version: "1.1", aliasDuplicateObjects: false, lineWidth: 0 });

/** The text of each enforcer, with no final newline. */
export const DOCUMENTS = {
  json: () => JSON.stringify(manifestSchema(), undefined, 2),
  crd: () => yaml(instanceGroupCrd()).trimEnd(),
  policy: () => mountOptionsPolicy().map(yaml).join("---\n").trimEnd(),
} as const satisfies Record<string, () => string>;
