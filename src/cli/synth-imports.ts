/** The import blocks that the root needs for a child module's slots to take over existing volumes. */
import { basename, resolve } from "node:path";
import type { ImportBlock } from "../constructs/terraform-json";

/** The blocks as the root has to write them, for a module that is named after its folder. */
export function rootImports(imports: readonly ImportBlock[], folder: string): ImportBlock[] {
  const name = basename(resolve(folder))
    .replace(/[^\w-]/g, "_")
    .replace(/^(?![A-Za-z_])/, "_");
  return imports.map(({ to, id }) => ({ to: `module.${name}.${to}`, id }));
}

/** HCL, with its instruction as a comment. Addresses and volume ids hold nothing that needs escaping. */
export function importsText(imports: readonly ImportBlock[]): string[] {
  if (imports.length === 0) return [];
  const advice =
    "# Put these blocks into the root module, since a child module can't import.\n" +
    "# If your module block is not named after its folder, correct the name after `module.`.";
  return [advice, ...imports.map(({ to, id }) => `import {\n  to = ${to}\n  id = "${id}"\n}`)];
}
