import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parsePrices } from "../../src/account/files/price-table";
import { ROOT } from "../testbed/files";

const page = readFileSync(join(ROOT, "docs/reference/audit.md"), "utf8");
const jsonUnder = (heading: string) => /```json\n([^`]*)/.exec(page.slice(page.indexOf(`## ${heading}`)))![1]!;

test("the example of a price table is one", () => {
  expect(parsePrices({ name: "prices.json", text: jsonUnder("Prices") }).volumes.gp2).toEqual({ perGiB: 0.1 });
});
