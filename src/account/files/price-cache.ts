/** Live prices, kept for a week in files that `--prices` can also read. */
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { priceTableOf } from "../../aws/price-list";
import type { PriceTable } from "../../aws/prices";
import type { Region } from "../../cloud/records";
import { replaceFile } from "../../input/write";
import { jsonText } from "../../report/json";
import { UserError } from "../../text/user-error";
import { parsePrices } from "./price-table";

const KEEP_MS = 7 * 86_400_000;

export async function livePrices(region: Region, warn: (text: string) => void): Promise<PriceTable> {
  const path = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "ivol", "prices", `${region.name}.json`);
  const cached = readCached(path);
  const age = Date.now() - Date.parse(cached?.date ?? "");
  if (cached?.region === region.name && age >= 0 && age < KEEP_MS) return cached;

  const table = priceTableOf(await region.products(), region.name, new Date().toISOString().slice(0, 10));
  if (table === undefined) {
    throw new UserError(`${region.name}: the Price List has no prices in USD for EBS there. Pass --prices FILE.`);
  }
  try {
    replaceFile(path, `${jsonText(table)}\n`);
  } catch (error) {
    warn(`The prices were not cached. ${(error as Error).message}`);
  }
  return table;
}

/** A file that is absent or damaged is only a reason to ask again. */
function readCached(path: string): PriceTable | undefined {
  try {
    return parsePrices({ name: path, text: readFileSync(path, "utf8") });
  } catch {
    return undefined;
  }
}
