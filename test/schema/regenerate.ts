// After a change to a field or a rule: `node --import tsx test/schema/regenerate.ts`.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../testbed/files";
import { GENERATED_FILES } from "./generated-files";

for (const [path, text] of Object.entries(GENERATED_FILES)) writeFileSync(join(ROOT, path), text());
