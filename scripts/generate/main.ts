// After a change to a field or a rule: `npm run generate`.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../test/testbed/files";
import { GENERATED_FILES } from "./files";

for (const [path, text] of Object.entries(GENERATED_FILES)) writeFileSync(join(ROOT, path), text());
