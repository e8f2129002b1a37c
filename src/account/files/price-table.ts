/** The file that `--prices` reads: a {@link PriceTable} as JSON. */
import type { PriceTable, PriceTier, VolumePrice } from "../../aws/prices";
import type { InputKind, Source } from "../../input/read";
import { isRecord, type UnknownRecord } from "../../text/parsed";
import { nearest } from "../../text/suggest";
import { UserError } from "../../text/user-error";
import { listed } from "../../text/wording";
import { jsonObject, wrongField } from "./json-file";

export const PRICE_FILE: InputKind = { noun: "a price table", maxMegabytes: 1 };

/** Strict, because a misspelt price would silently be no cost. */
export function parsePrices(source: Source): PriceTable {
  const object = (value: unknown, path: string, keys?: readonly string[]): UnknownRecord => {
    if (!isRecord(value)) throw wrongField(source, path, value, "an object");
    const stray = keys && Object.keys(value).find((key) => !keys.includes(key) && key !== "$schema");
    if (keys === undefined || stray === undefined) return value;
    const near = nearest(stray, keys);
    const fix = near ? `Did you mean ${near}?` : `It may have ${listed(keys, "and")}.`;
    throw new UserError(`${source.name}: ${path} has the unknown field ${JSON.stringify(stray)}. ${fix}`);
  };
  const amount = (value: unknown, path: string): number => {
    if (typeof value === "number" && Number.isFinite(value) && value >= 0) return value;
    throw wrongField(source, path, value, "a number of 0 or more, without quotes");
  };
  const label = (value: unknown, path: string, example: string): string => {
    if (typeof value === "string" && value !== "") return value;
    throw wrongField(source, path, value, `text such as "${example}"`);
  };
  const tiers = (value: unknown, path: string): PriceTier[] | undefined => {
    if (value === undefined) return undefined;
    if (!Array.isArray(value)) throw wrongField(source, path, value, 'a list like [{"above": 3000, "usd": 0.005}]');
    return value
      .map((tier, at) => {
        const { above, usd } = object(tier, `${path}[${at}]`, ["above", "usd"]);
        return { above: amount(above, `${path}[${at}].above`), usd: amount(usd, `${path}[${at}].usd`) };
      })
      .sort((a, b) => a.above - b.above);
  };
  const volumePrice = (value: unknown, path: string): VolumePrice => {
    const { perGiB, perIops, perThroughput } = object(value, path, ["perGiB", "perIops", "perThroughput"]);
    return {
      perGiB: amount(perGiB, `${path}.perGiB`),
      perIops: tiers(perIops, `${path}.perIops`),
      perThroughput: tiers(perThroughput, `${path}.perThroughput`),
    };
  };

  const keys = ["region", "date", "snapshotPerGiB", "volumes"];
  const table = object(jsonObject(source, `a price table, with ${listed(keys, "and")}`), "the table", keys);
  return {
    region: label(table.region, "region", "eu-west-1"),
    date: label(table.date, "date", "2026-12"),
    snapshotPerGiB: amount(table.snapshotPerGiB, "snapshotPerGiB"),
    volumes: Object.fromEntries(
      Object.entries(object(table.volumes, "volumes")).map(([type, price]) => [
        type.trim().toLowerCase(),
        volumePrice(price, `volumes.${type}`),
      ]),
    ),
  };
}
