/** A report about money that is read in a browser. All text in here is plain: the format escapes it. */
export interface Page {
  readonly title: string;
  /** The figure that the page opens with, and what it is. */
  readonly total: string;
  readonly caption: string;
  readonly scope: string;
  /** Why the total can't be trusted, or what matters more than it. */
  readonly warnings: readonly string[];
  readonly figures: readonly { readonly label: string; readonly value: string; readonly detail: string }[];
  readonly charts: readonly { readonly title: string; readonly bars: readonly Bar[] }[];
  readonly table: { readonly columns: readonly PageColumn[]; readonly rows: readonly (readonly Cell[])[] };
  readonly commands: {
    readonly title: string;
    readonly advice: string;
    readonly groups: readonly { readonly label: string; readonly lines: readonly string[] }[];
  };
  readonly notes: readonly string[];
}

export interface Bar {
  readonly label: string;
  readonly amount: number;
  readonly text: string;
}

export interface PageColumn {
  readonly title: string;
  /** It sorts by its cells' values. */
  readonly numeric?: boolean;
  /** Its values are dollars. The rows come in its falling order, and those that pass the filter are added up. */
  readonly summed?: boolean;
}

export interface Cell {
  readonly text: string;
  readonly value?: number | null;
}
