/** The file that `--prices` reads: a {@link PriceTable} as JSON. */
import { z } from "zod";
import type { PriceTable } from "../../aws/prices";
import type { InputKind, Source } from "../../input/read";
import { nearest } from "../../text/suggest";
import { listed } from "../../text/wording";
import { parseJsonFile } from "./json-file";

export const PRICE_FILE: InputKind = { noun: "a price table", maxMegabytes: 1 };

/** An object that refuses unknown fields, because a misspelt price would silently be no cost. */
function only<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  const error = (issue: z.core.$ZodRawIssue): string => {
    if (issue.code !== "unrecognized_keys") return "an object";
    const [[unknown = ""], known] = [issue.keys, Object.keys(shape)];
    const near = nearest(unknown, known);
    const fix = near ? `Did you mean ${near}?` : `It may have ${listed(known, "and")}.`;
    return `has the unknown field ${JSON.stringify(unknown)}. ${fix}`;
  };
  return z.strictObject({ ...shape, $schema: z.unknown().optional() }, { error });
}

const amount = z.number("a number of 0 or more, without quotes").nonnegative();
const tiers = z
  .array(only({ above: amount, usd: amount }), 'a list like [{"above": 3000, "usd": 0.005}]')
  .transform((list) => list.toSorted((a, b) => a.above - b.above))
  .optional();
const volumePrice = only({ perGiB: amount, perIops: tiers, perThroughput: tiers });
const TABLE = only({
  region: z.string('text such as "eu-west-1"').min(1),
  date: z.string('text such as "2026-12"').min(1),
  snapshotPerGiB: amount,
  volumes: z.record(z.string().trim().toLowerCase(), volumePrice, "an object"),
});

export function parsePrices(source: Source): PriceTable {
  return parseJsonFile(source, TABLE, "a price table, with region, date, snapshotPerGiB and volumes");
}
