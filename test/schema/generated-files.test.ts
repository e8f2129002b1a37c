import { readFileSync } from "node:fs";
import { join } from "node:path";
import { GENERATED_FILES } from "../../scripts/generate/files";
import { ROOT } from "../testbed/files";

test.each(Object.entries(GENERATED_FILES))(
  "%s is as `npm run generate` writes it",
  async (path, text) => expect(readFileSync(join(ROOT, path), "utf8")).toBe(await text()),
);
