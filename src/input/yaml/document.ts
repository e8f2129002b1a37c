/** Kubernetes's largest schemas nest about 50 deep. A parser's stack overflows at some thousands. */
export const MAX_DEPTH = 200;

/** An alias counts once for each value that it stands for. Sharing defaults stays far below this; a bomb does not. */
export const MAX_ALIAS_EXPANSION = 10_000;

export interface YamlFault {
  /** `template` is a value such as `{{ .Name }}`, which YAML takes for a mapping whose key is a mapping. */
  readonly kind: "syntax" | "duplicate-key" | "tab-indent" | "template" | "too-deep" | "alias-expansion";
  /** Completes "This is not valid YAML: …". */
  readonly reason: string;
  readonly offset: number;
}

/** One document of a YAML stream, or the first fault in it: a parser that has lost its way reports many more. */
export type YamlDocument =
  | { readonly fault: YamlFault }
  | {
      readonly value: unknown;
      /** Where the key or item at the end of a path starts; or, if there is none, what should hold it. */
      readonly offsetOf: (path: readonly (string | number)[]) => number;
    };

export const tooDeep = (offset: number): YamlFault => ({
  kind: "too-deep",
  reason: `it is nested more than ${MAX_DEPTH} deep`,
  offset,
});
