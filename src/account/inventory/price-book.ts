import { LIST_PRICES, type PriceTable } from "../../aws/prices";
import type { Region } from "../../cloud/records";
import { listed } from "../../text/wording";
import { recordingFailure } from "../failures";

/** Whose prices a report used, and of when. */
export type PriceLabel = Pick<PriceTable, "region" | "date">;

export interface PriceSource extends PriceLabel {
  readonly source: "built-in" | "file" | "live";
}

/** The prices of each region: its own where they have been loaded, and otherwise one table for all. */
export class PriceBook {
  readonly failures: string[] = [];
  private readonly loaded = new Map<string, PriceTable>();
  private readonly loading = new Map<string, Promise<unknown>>();

  constructor(
    private readonly table: PriceTable = LIST_PRICES,
    private readonly readLive?: (region: Region) => Promise<PriceTable>,
  ) {}

  /** Reads a region's live prices, if they are wanted and it has something to price; once for all accounts. */
  async load(region: Region, billed: readonly unknown[]): Promise<void> {
    if (this.readLive === undefined || billed.length === 0) return;
    if (!this.loading.has(region.name)) {
      const reading = this.readLive(region).then((table) => this.loaded.set(region.name, table));
      this.loading.set(region.name, recordingFailure(this.failures, reading));
    }
    await this.loading.get(region.name);
  }

  in(region: string): PriceTable {
    return this.loaded.get(region) ?? this.table;
  }

  sourceIn(name: string): PriceSource {
    const { region, date } = this.in(name);
    return { source: this.loaded.has(name) ? "live" : this.table === LIST_PRICES ? "built-in" : "file", region, date };
  }

  /** One label for these regions' tables, with the date of the oldest. */
  label(regions: readonly string[]): PriceLabel {
    const tables = regions.length > 0 ? regions.map((region) => this.in(region)) : [this.table];
    const [date = ""] = tables.map((table) => table.date).sort();
    return { region: [...new Set(tables.map((table) => table.region))].sort().join(", "), date };
  }

  /** A note, if some of these regions were priced at the built-in rates of another. */
  notes(regions: readonly string[]): string[] {
    const others = [...new Set(regions)].filter((name) => name !== LIST_PRICES.region && this.in(name) === LIST_PRICES);
    if (others.length === 0) return [];
    const advice = this.readLive ? "" : " `--prices live` reads each region's own.";
    return [`Priced at ${LIST_PRICES.region}'s rates: ${listed(others.sort(), "and")}.${advice}`];
  }
}
