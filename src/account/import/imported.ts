import { isRecord } from "../../text/parsed";

/** A manifest that was read from an account. */
export interface Import {
  readonly metadata: object;
  readonly spec: object;
  /** Lines that the user may add later. Each is printed as a comment at the end of the mapping at its path in `spec`. */
  readonly comments?: readonly { readonly path: readonly (string | number)[]; readonly text: string }[];
  /** What the manifest does not carry over, or carries over on an assumption. */
  readonly notes: readonly string[];
  /** Shell commands to run before the manifest is deployed. */
  readonly commands?: readonly string[];
}

/** A copy without null values, empty lists and empty mappings. */
export function pruned(fields: object): object {
  const isStated = (value: unknown): boolean =>
    value != null && (typeof value !== "object" || Object.keys(value).length > 0);
  const within = (value: unknown): unknown =>
    Array.isArray(value) ? value.map(within) : isRecord(value) ? pruned(value) : value;
  return Object.fromEntries(
    Object.entries(fields)
      .map(([name, value]) => [name, within(value)] as const)
      .filter(([, value]) => isStated(value)),
  );
}
