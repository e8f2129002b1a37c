/** The table as regular expressions over options joined by commas, for enforcers that can't run `checkMountOptions`. */
import { ANY_FILESYSTEM, type OptionTable, type OptionForms, USERSPACE } from "./table";

const either = (patterns: readonly string[]): string =>
  patterns.length > 1 ? `(${patterns.join("|")})` : patterns.join();

const spellings = (setting: OptionForms): string => either(setting.map((each) => each.replace(/=$/, "=[^,]*")));

/** Makes `.` match a line break too. It is RE2's alone. */
const ACROSS_LINES = "(?s)";

const anywhere = (patterns: readonly string[]): string => `(^|,)${either(patterns)}(,|$)`;

/** Matches if every option is known. It is kept short, because the API server counts its length as cost. */
export function allKnown(table: OptionTable): string {
  const flags = [...ANY_FILESYSTEM.flags, ...table.flags];
  const paired = flags.filter((flag) => flags.includes(`no${flag}`));
  const single = flags.filter((flag) => !paired.includes(flag.replace(/^no/, "")));
  const namesByValue = new Map<string, string[]>();
  for (const [name, { pattern }] of Object.entries({ ...ANY_FILESYSTEM.values, ...table.values })) {
    namesByValue.set(pattern, [...(namesByValue.get(pattern) ?? []), name]);
  }
  const valued = [...namesByValue].map(([pattern, names]) => `${either(names)}=(${pattern})`);
  return `^,*(${either([`(no)?${either(paired)}`, ...single, ...valued, USERSPACE])}(,+|$))*$`;
}

export const mentioning = (setting: OptionForms): string => anywhere([spellings(setting)]);

/** Matches if both settings of one of the pairs are there, in either order. */
export function anyConflict(conflicts: OptionTable["conflicts"]): string {
  const inOrder = (first: OptionForms, second: OptionForms): string => `${spellings(first)},(.*,)?${spellings(second)}`;
  return ACROSS_LINES + anywhere(conflicts.flatMap(([one, other]) => [inOrder(one, other), inOrder(other, one)]));
}

export const anyRepeated = (names: readonly string[]): string =>
  `${ACROSS_LINES}(^|,)${either(names.map((name) => `${name}=.*,${name}=`))}`;
