import { DOCUMENTS } from "../../src/schema/documents";
import { referencePage } from "./reference";

/** Committed files that are made from the table, by their paths in the repository. */
export const GENERATED_FILES = {
  "schema/instance-group.json": () => `${DOCUMENTS.json()}\n`,
  "docs/reference/fields.md": referencePage,
};
