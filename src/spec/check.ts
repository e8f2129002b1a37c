import type { ObjectField } from "./field-kinds";
import { GROUP_SPEC, type InstanceGroupSpec } from "./group";
import type { Problem } from "./problem";
import { RULE_SETS } from "./rules";
import { checkShape, type IsToken } from "./shape";

export interface CheckOptions {
  /** A check skips a value that this calls a token. */
  readonly isToken?: IsToken;
  /** The fields that may be there, if not all of a group's. */
  readonly fields?: ObjectField;
}

/** Every problem of a group's spec, with paths from the spec. With no error among them, it is an `InstanceGroupSpec`. */
export function checkSpec(spec: unknown, { isToken, fields = GROUP_SPEC }: CheckOptions = {}): Problem[] {
  const { sound, problems } = checkShape(fields, spec, [], isToken);
  if (sound === undefined) return problems;
  return [...problems, ...RULE_SETS.flatMap((rules) => rules.apply(sound as InstanceGroupSpec))];
}
