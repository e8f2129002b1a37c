import { withPlainLines } from "../input/decode";
import type { Source } from "../input/read";
import { bare, isFailure, isRemark, unreadLine } from "../input/remarks";
import { quantityBytes } from "../kubernetes/quantity";
import { UserError } from "../text/user-error";
import type { CephDf, DfPool } from "./ceph-reports";

// Pasting keeps the words and loses the alignment, so cells are found by their form and never by their position.
const TITLE = /MAX\s+AVAIL|%?RAW\s+USED|QUOTA\s+(?:OBJECTS|BYTES)|(?:USED|UNDER)\s+COMPR|\S+/g;
const CELL = /[\d.,]+\s+(?:[KMGTPE]i?)?B(?!\S)|\S+/gi;
/** `1.5 GiB` since Mimic, `1.5GiB` in Luminous, `1536M` before. All of them are powers of 1024. */
const SIZE = /^(\d+(?:\.\d+)?)\s*(?:([KMGTPE])i?)?B?$/i;
const MAX_LINE = 1000;
/** A section's title, or the header or a row of the table of raw storage. */
const ABOVE_POOLS =
  /^(?:-*\s*(?:RAW\s+STORAGE|GLOBAL|POOLS)\s*(?::|-+)$|(?:CLASS\s+)?SIZE\s+AVAIL\s|(?:[\w-]+\s+)?(?:[\d.,]+\s*[KMGTPE]?i?B?(?:\s+|$)){4})/i;

interface Line {
  readonly place: string;
  readonly offset: number;
  readonly text: string;
}

/** Reads the text that `ceph df` prints. Undefined if it has no table of pools. */
export function readDfTable({ name, text: saved }: Source): CephDf | undefined {
  const text = withPlainLines(saved);
  let offset = 0;
  const lines = text.split("\n").flatMap((raw, index): Line[] => {
    const start = offset;
    offset += raw.length + 1;
    if (raw.length <= MAX_LINE && isRemark(raw)) return [];
    return [{ place: `${name}:${index + 1}`, offset: start, text: bare(raw) }];
  });
  const poolsAt = lines.findIndex((line) =>
    /^(?:POOL|NAME)\s+ID\s.*\b(?:USED|STORED)\b/i.test(line.text.slice(0, MAX_LINE)),
  );
  if (poolsAt < 0) return undefined;
  const [header, ...below] = lines.slice(poolsAt) as [Line, ...Line[]];
  const titles = titlesOf(header);
  if (!titles.includes("OBJECTS") || (titles.includes("STORED") && !titles.includes("MAX AVAIL"))) {
    throw new UserError(`${header.place}: the header of the pools is cut off or wrapped. ${USE_JSON}`);
  }
  const unread =
    lines.find((line) => line.text.length > MAX_LINE || isFailure(line.text) || line.text.includes("{")) ??
    lines.slice(0, poolsAt).find((line) => !ABOVE_POOLS.test(line.text));
  if (unread !== undefined) throw unreadLine({ name, text }, unread.offset);
  const hasUnits = /\d\s?[KMGTPE]iB/i.test(text);
  return {
    rawFreeBytes: rawFree(lines.slice(0, poolsAt), hasUnits),
    rounded: true,
    pools: below.map((line) => readPool(new DfRow(line, titles, hasUnits))),
  };
}

const USE_JSON = "Copy the whole table again, or save `ceph df detail -f json`.";

function titlesOf(header: Line): string[] {
  return (header.text.toUpperCase().match(TITLE) ?? []).map((title) => title.replace(/\s+/, " "));
}

function readPool(row: DfRow): DfPool {
  if (!/^\d+$/.test(row.cell("ID") ?? "")) throw row.misfit();
  return {
    name: row.label,
    // Since Nautilus USED includes the replicas. Before it there is no STORED, and it does not.
    storedBytes: row.size("STORED") ?? row.size("USED") ?? 0n,
    maxAvailBytes: row.size("MAX AVAIL"),
    quotaBytes: row.cell("QUOTA BYTES")?.toUpperCase() === "N/A" ? 0n : row.size("QUOTA BYTES"),
  };
}

function rawFree(lines: readonly Line[], hasUnits: boolean): bigint | undefined {
  const headerAt = lines.findIndex((line) => /^(?:CLASS\s+)?SIZE\s+AVAIL\s/i.test(line.text));
  if (headerAt < 0) return undefined;
  const [header, ...below] = lines.slice(headerAt) as [Line, ...Line[]];
  const titles = titlesOf(header);
  const total = titles[0] === "CLASS" ? below.find((line) => /^TOTAL\s/i.test(line.text)) : below[0];
  return total && new DfRow(total, titles, hasUnits).size("AVAIL");
}

class DfRow {
  /** The first column, which alone may hold spaces. */
  readonly label: string;
  private readonly cells: readonly string[];

  constructor(
    private readonly line: Line,
    private readonly titles: readonly string[],
    private readonly hasUnits: boolean,
  ) {
    const cells = line.text.match(CELL) ?? [];
    const spare = cells.length - titles.length;
    if (spare < 0) throw this.misfit();
    this.label = cells.slice(0, spare + 1).join(" ");
    this.cells = cells.slice(spare);
  }

  cell(title: string): string | undefined {
    return this.cells[this.titles.indexOf(title)];
  }

  size(title: string): bigint | undefined {
    const cell = this.cell(title);
    if (cell === undefined) return undefined;
    const [, number, unit] = SIZE.exec(cell) ?? [];
    // Among sizes such as `3.4 TiB`, a bare `3.4` is one that was cut off.
    const isWhole = !this.hasUnits || cell === "0" || /B$/i.test(cell);
    const bytes = number && isWhole ? quantityBytes(unit ? `${number}${unit.toUpperCase()}i` : number) : undefined;
    if (bytes !== undefined) return bytes;
    throw new UserError(`${this.line.place}: ${title} is "${cell}"; expected a size such as 1.5 TiB. ${USE_JSON}`);
  }

  misfit(): UserError {
    return new UserError(
      `${this.line.place}: this row does not fit the ${this.titles.length} columns of its header, ` +
        `so it is cut off or wrapped, or is no row. ${USE_JSON}`,
    );
  }
}
