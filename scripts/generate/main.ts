// After a change to a field, a rule or a command's help: `npm run generate`.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../../test/testbed/files";
import { GENERATED_FILES } from "./files";

void Promise.all(
  Object.entries(GENERATED_FILES).map(async ([path, text]) => writeFileSync(join(ROOT, path), await text())),
);
