import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../testbed/files";
import { GENERATED_FILES } from "./generated-files";

test.each(Object.entries(GENERATED_FILES))(
  "%s is as `node --import tsx test/schema/regenerate.ts` writes it",
  (path, text) => expect(readFileSync(join(ROOT, path), "utf8")).toBe(text()),
);
