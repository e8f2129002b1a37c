import { DOCUMENTS } from "../../src/schema/documents";
import { commandsPage } from "./commands";
import { referencePage } from "./reference";

/** Committed files that are made from the code, by their paths in the repository. */
export const GENERATED_FILES = {
  "schema/instance-group.json": () => `${DOCUMENTS.json()}\n`,
  "docs/reference/commands.md": commandsPage,
  "docs/reference/fields.md": referencePage,
};
