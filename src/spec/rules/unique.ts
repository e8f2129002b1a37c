import { quoted } from "../../text/wording";
import { formatPath } from "../problem";
import { pointOf, shown } from "./cel";
import { COMPARES_VALUES, type Enforcement, type Refusal } from "./enforcement";
import { earlierTwin, type RuleDefinition, type RuleScope } from "./rule";

/** A rule that no two items of a list have the same `field`, or the same `identity` of it. */
export function unique<Field extends string, Item extends Record<Field, string>>(
  name: string,
  scope: RuleScope<Item>,
  noun: string,
  field: Field,
  cel: Enforcement["cel"],
  identity: (value: string) => string = (value) => value,
): RuleDefinition<Item> {
  return {
    name,
    summary: `No two ${noun} have the same ${field}.`,
    check(item, site) {
      const list = (path: readonly unknown[]): string => path.slice(0, -1).join();
      const twin = earlierTwin(scope, site, (other, { path }) => list(path) + identity(other[field]));
      if (twin === undefined) return undefined;
      const message = `${quoted(item[field])} is already the ${field} of ${formatPath(twin.path)}.`;
      return { at: field, message, fix: `Give each its own ${field}, or remove one.` };
    },
    cel,
    json: COMPARES_VALUES,
  };
}

/** Refuses a list that has both /dev/sdf and /dev/xvdf. Its key already refuses the same spelling twice. */
export function aliasIn(list: string): Refusal {
  const short = "self.map(v, v.device.startsWith('/dev/sd'), v.device)";
  const isLong = "v.device.startsWith('/dev/xvd')";
  const alias = `self.filter(v, ${isLong} && ${pointOf("v.device")} in ${short})[0].device`;
  return {
    on: list,
    when: `sets.intersects(${short}, self.map(v, ${isLong}, ${pointOf("v.device")}))`,
    message: {
      message: `${shown(alias)} is the same attachment point as the /dev/sd name with the same letter.`,
      fix: "Give each its own letter.",
    },
  };
}
