import { memoize } from "../../text/memoize";
import { valueAt } from "../../text/parsed";
import type { Resource } from "./plan";
import type { PathPart } from "./value";

/** `["a"]` or `[0]`. */
const INDEX = String.raw`\[(?:"(?:[^"\\]|\\.)*"|\d+)\]`;
const MODULE_STEP = new RegExp(String.raw`module\.([^.[]+)(?:${INDEX})?`, "g");
const REFERENCE = new RegExp(String.raw`^([^.[]+)\.([^.[]+)(${INDEX})?(?:\.([^.[]+))?`);

/** One instance of a module, with its configuration. */
interface ModuleScope {
  readonly address: string;
  readonly module: unknown;
  /** The `module` block that calls it, and the scope that the block is in. */
  readonly call?: { readonly block: unknown; readonly scope: ModuleScope };
}

/**
 * What the expression at `path` in a resource refers to, followed through variables, outputs and `each.value`.
 * Each is an address like `module.a.aws_launch_template.db`, with an index only where the expression states one.
 * The plan has no expressions for locals or `dynamic` blocks, so a trail ends there.
 */
export function referencesAt(resource: Resource, path: readonly PathPart[]): string[] {
  const scope = scopeOf(resource);
  const blocks = valueAt(scope.module, "resources");
  const block = Array.isArray(blocks) ? blocksByAddress(blocks).get(`${resource.type}.${resource.name}`) : undefined;
  const found = new Set<string>();
  const visited = new Set<unknown>();

  const follow = (expression: unknown, within: ModuleScope, owner: unknown): void => {
    const references = valueAt(expression, "references");
    if (!Array.isArray(references) || visited.has(expression)) return;
    visited.add(expression);
    for (const reference of mostSpecific(references.map(String))) {
      const [, kind, name = "", index = "", attribute = ""] = REFERENCE.exec(reference) ?? [];
      if (kind === "var" && within.call) {
        follow(valueAt(within.call.block, "expressions", name), within.call.scope, within.call.block);
      } else if (kind === "each" && name === "value") {
        follow(valueAt(owner, "for_each_expression"), within, owner);
      } else if (kind === "module") {
        const child = childOf(within, name, `module.${name}${index}`);
        follow(valueAt(child.module, "outputs", attribute, "expression"), child, undefined);
      } else if (kind !== undefined) {
        found.add(joined(within.address, `${kind}.${name}${index}`));
      }
    }
  };
  follow(valueAt(block, "expressions", ...path), scope, block);
  return [...found];
}

/** The address without the index of its resource or of any module. */
export function withoutIndexes(address: string): string {
  return address.replace(new RegExp(INDEX, "g"), "");
}

/** Terraform lists `a.b[0].id`, `a.b[0]` and `a.b` for one reference. */
function mostSpecific(references: readonly string[]): string[] {
  return references.filter(
    (short) => !references.some((long) => long.startsWith(`${short}.`) || long.startsWith(`${short}[`)),
  );
}

function scopeOf({ module, plan }: Resource): ModuleScope {
  return [...module.matchAll(MODULE_STEP)].reduce<ModuleScope>(
    (scope, [step, name = ""]) => childOf(scope, name, step),
    {
      address: "",
      module: plan.configuration,
    },
  );
}

function childOf(scope: ModuleScope, name: string, step: string): ModuleScope {
  const block = valueAt(scope.module, "module_calls", name);
  return { address: joined(scope.address, step), module: valueAt(block, "module"), call: { block, scope } };
}

function joined(module: string, address: string): string {
  return module === "" ? address : `${module}.${address}`;
}

/** A cdktf stack is one module of thousands of resources: a search for each would take quadratic time. */
const blocksByAddress = memoize((blocks: unknown[]) => new Map(blocks.map((each) => [valueAt(each, "address"), each])));
