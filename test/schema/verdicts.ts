import { parseManifests } from "../../src/manifest/groups";
import type { Problem } from "../../src/spec/problem";

/** The rules that `ivol validate` says are broken, each once. */
export function brokenRules(problems: readonly Pick<Problem, "severity" | "rule">[]) {
  return [...new Set(problems.filter(({ severity }) => severity === "error").map(({ rule }) => rule))];
}

export const rulesBrokenBy = (document: unknown) =>
  brokenRules(parseManifests([{ name: "group.json", text: JSON.stringify(document) }]).problems);

/** The rules that the API server names in a refusal. */
export const rulesNamedIn = (message = "") => [...message.matchAll(/\. \(([a-z-]+)\)/g)].map((match) => match[1]!);

/** As `map`, with a few requests in flight. */
export async function inTurns<Item, Result>(items: Item[], ask: (item: Item, index: number) => Promise<Result>) {
  const results: Result[] = [];
  const queue = items.entries();
  const worker = async () => {
    for (const [index, item] of queue) results[index] = await ask(item, index);
  };
  await Promise.all([worker(), worker(), worker(), worker()]);
  return results;
}
