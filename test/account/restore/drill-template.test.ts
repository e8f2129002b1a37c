import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { scratch } from "../../testbed/files";

const { readyCheck } = parse(readFileSync(join(__dirname, "../../../templates/drill/drill.yaml"), "utf8")).spec;

test.each([
  ["fails on a blank ext4 filesystem", {}, 1],
  ["passes on one with data", { rows: "1" }, 0],
])("the drill's own check %s", (_, files, code) => {
  const root = scratch({ "lost+found/none": "", ...files });
  expect(spawnSync("bash", ["-c", readyCheck.replace("/srv/data", root)]).status).toBe(code);
});
