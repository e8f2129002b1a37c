import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { ivol } from "../testbed/cli";

const read = new Map();

/** What scripts/make-plans.ts stored under this name. */
export function fixture(name: string) {
  const path = join(__dirname, "fixtures", `${name}.json.gz`);
  if (!read.has(name)) read.set(name, JSON.parse(gunzipSync(readFileSync(path)).toString()));
  return read.get(name);
}

/** A copy of a stored plan with only the resources whose address matches. */
export function slice(plan, pattern: RegExp) {
  const changes = plan.resource_changes.filter(({ address }) => pattern.test(address));
  if (changes.length === 0) throw new Error(`No address matches ${pattern}. Run scripts/make-plans.ts.`);
  const calls = Object.entries(plan.configuration.root_module.module_calls ?? {});
  const root = plan.configuration.root_module;
  return structuredClone({
    ...plan,
    planned_values: {},
    prior_state: undefined,
    resource_drift: undefined,
    relevant_attributes: undefined,
    checks: undefined,
    resource_changes: changes,
    configuration: {
      root_module: {
        resources: root.resources?.filter(({ address }) => pattern.test(address)),
        module_calls: Object.fromEntries(calls.filter(([name]) => pattern.test(`module.${name}.`))),
      },
    },
  });
}

/** The plan of these cases of hcl-cases.ts, or with a prefix that names their set, of the files beside it. */
export const hclPlan = (...names: string[]) =>
  slice(fixture(/^(eks|storage|kube)_/.exec(names[0]!)?.[1] ?? "hcl"), new RegExp(`^module\\.(${names.join("|")})\\.`));

/** The plan of one case of construct-cases.ts. */
export const constructPlan = (name: string) => slice(fixture("constructs"), new RegExp(`\\.ivol_${name}(__|$)`));

/** The change of the first resource of this type, to edit in a copy. */
export const changeOf = (plan, type: string) => plan.resource_changes.find((each) => each.type === type).change;

export const reviewOf = (plan, ...args: string[]) => ivol(["review", "-", ...args], { stdin: JSON.stringify(plan) });
export const jsonOf = (plan, ...args: string[]) => reviewOf(plan, "--format", "json", ...args);

/** A finding on one line: `FAIL data-loss autoscaling_group.db /dev/xvdd 3×500`. */
export function brief({ fails, kind, address, device, root, count, atMost, sizeGiB }) {
  const resource = address.replace(/^(module\.\w+\.)*(aws_)?/, "");
  const amount = `${atMost ? "≤" : ""}${count ?? "?"}×${sizeGiB ?? "?"}`;
  return `${fails ? "FAIL" : "pass"} ${kind} ${resource} ${root ? "root" : (device ?? "-")} ${amount}`;
}

/** A copy of a plan in test/cases. */
export const casePlan = (name: string) => JSON.parse(readFileSync(join(__dirname, `../cases/${name}.json`), "utf8"));

/** Expects just these findings, in this order, with these patterns in the first one's message, and their exit code. */
export async function expectFindings(plan, [findings, ...messages]: [string[], ...RegExp[]]) {
  const { code, json } = await jsonOf(plan);
  expect(json.findings.map(brief)).toEqual(findings);
  for (const message of messages) expect(json.findings[0].message).toMatch(message);
  expect(code).toBe(Number(json.findings.map(brief).some((line) => line.startsWith("FAIL"))));
}

/** One resource's change, written by hand. Its action follows from its two sides, unless `more` says otherwise. */
export function changed(address: string, before: object | null, after: object | null = before, more = {}) {
  const [type, name] = address.split(".");
  const action = before === null ? "create" : after === null ? "delete" : after === before ? "no-op" : "update";
  return { address, mode: "managed", type, name, change: { actions: [action], before, after, ...more } };
}

export const planOf = (...resource_changes: object[]) => ({ format_version: "1.2", resource_changes });

/** The findings of a plan of these changes, each on one line. */
export const briefsOf = async (...changes: object[]) => (await jsonOf(planOf(...changes))).json.findings.map(brief);
