import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parsePrices } from "../../src/account/files/price-table";
import { ivol } from "../testbed/cli";
import { ROOT } from "../testbed/files";
import { usePagingServer } from "../testbed/paging";
import { PROD } from "./clusters";

const aws = usePagingServer();
const pages = ["audit", "drift"].map((page) => readFileSync(join(ROOT, `docs/${page}.md`), "utf8")).join("\n");
const jsonUnder = (heading: string) => /```json\n([^`]*)/.exec(pages.slice(pages.indexOf(`### ${heading}`)))![1]!;

test.each([
  ["audit", [["--all-regions"]]],
  ["drift", [[]]],
  ["protect", [["--yes"]]],
  [
    "cleanup",
    [
      ["vol-1", "vol-2", "--yes"],
      ["--snapshots", "--older-than", "0h", "--yes"],
    ],
  ],
])("the IAM policy for %s allows exactly the calls that it makes", async (command, runs) => {
  const region = aws.region();
  const launch = { image: "ami-1", disks: { "/dev/xvda": { deleted: false } } };
  [region.templates["lt-1"], region.configurations.old] = [[launch], launch];
  region.instance(region.group("new", PROD, { template: { id: "lt-1" } }), { "/dev/xvda": {} });
  region.instance(region.group("old", PROD, { configuration: "old" }), { "/dev/xvda": {} });
  const [kept] = ["vol-1", "vol-2"].map((id) => region.volume({ ...PROD }, { id }));
  aws.before("CreateSnapshot", () => (kept!.tags["ivol:keep"] = "true"));
  for (const args of runs) await ivol([command, "--cluster", "prod", ...args]);

  const allowed = JSON.parse(jsonUnder(`Policy for \`${command}\``)).Statement.flatMap(({ Action }) => Action);
  expect(new Set(aws.calls.map(({ action }) => action))).toEqual(new Set(allowed.map((name) => name.split(":")[1])));
});

test("the example of a price table is one", () => {
  expect(parsePrices({ name: "prices.json", text: jsonUnder("Cost") }).volumes.gp2).toEqual({ perGiB: 0.1 });
});
