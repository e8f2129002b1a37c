/** What a command reports, apart from how a format shows it. All text in here is plain: each format escapes it. */

export interface Column {
  readonly title: string;
  readonly align?: "right";
  /** Where a terminal is too narrow, the other columns are dropped before this one. */
  readonly essential?: boolean;
}

export interface Table {
  readonly columns: readonly Column[];
  readonly rows: readonly (readonly string[])[];
  /** A bar beside each row, for formats that can draw one. `draw` fills `width` characters. */
  readonly bars?: { readonly legend: string; draw(row: number, width: number): string };
}

/** A sentence, a table, or a table under a sentence; or else a list of remarks. */
export interface Section {
  readonly text?: string;
  readonly table?: Table;
  readonly remarks?: readonly string[];
  /** Lines to copy, which are never wrapped. */
  readonly code?: string;
  readonly tone?: "alarming" | "quiet";
}

/** Something that a gate found, with why it matters and what to do. */
export interface Entry {
  readonly label: string;
  /** An `alarming` entry is one that fails the gate. */
  readonly tone: "alarming" | "notable" | "quiet";
  readonly resource: string;
  /** The file that the resource is in, where there are several. */
  readonly file: string | undefined;
  readonly device: string;
  readonly amount: string;
  readonly monthlyUsd: number | null;
  readonly facts: readonly string[];
  readonly ids: string;
  readonly explanation: string;
  readonly remedy: { readonly advice: string; readonly command: string } | undefined;
  /** The values of `--allow` that accept what fails in this entry. */
  readonly allowances?: readonly string[];
}

/** A report for people. Its first section is the verdict. */
export interface Document {
  readonly sections: readonly Section[];
  /** The gravest first. */
  readonly entries?: readonly Entry[];
  /** What limits the report as a whole. */
  readonly notes?: readonly string[];
  /** Where the entries' costs come from. */
  readonly priceNote?: string;
  /** Of a command that passes or fails a pull request. A workflow finds its own comment by `name`. */
  readonly gate?: { readonly name: string; readonly passed: boolean; readonly outcome: string };
}

export interface Gauge {
  readonly name: string;
  readonly help: string;
  readonly samples: readonly {
    readonly labels: Readonly<Record<string, string | null>>;
    /** A bigint keeps every digit of a count of bytes. */
    readonly value: bigint | number;
  }[];
}

/** A column that knows how to show a row. */
export interface ColumnOf<Row> extends Column {
  /** `null` shows as a dash. */
  cell(row: Row): string | null;
  /** The column is left out where no row has a value. */
  readonly optional?: boolean;
}

/** A table under a sentence; no section at all, if there are no rows. */
export function tableSection<Row>(
  text: string | undefined,
  rows: readonly Row[],
  offered: readonly ColumnOf<NoInfer<Row>>[],
  bars?: Table["bars"],
): Section[] {
  if (rows.length === 0) return [];
  const columns = offered.filter((column) => !column.optional || rows.some((row) => column.cell(row) !== null));
  return [{ text, table: { columns, rows: rows.map((row) => columns.map((each) => each.cell(row) ?? "-")), bars } }];
}
