import { isRecord, type UnknownRecord, valueAt } from "../../text/parsed";
import { UserError } from "../../text/user-error";
import { Value } from "./value";

/** `forget` drops a resource from the state and leaves it in the account. */
export type Action = "keep" | "create" | "update" | "replace" | "delete" | "forget";

const ACTIONS = new Map<string, Action>([
  ["no-op", "keep"],
  ["read", "keep"],
  ["create", "create"],
  ["update", "update"],
  ["delete", "delete"],
  ["delete,create", "replace"],
  ["create,delete", "replace"],
  ["forget", "forget"],
  ["create,forget", "forget"],
  ["forget,create", "forget"],
]);

const ARN = /^arn:[^:]*:[^:]*:([^:]*):([^:]*):/;

export interface Resource {
  readonly plan: Plan;
  readonly address: string;
  readonly type: string;
  /** Its module's address; empty in the root module. */
  readonly module: string;
  readonly name: string;
  /** Its `count` index or `for_each` key. */
  readonly index: unknown;
  readonly action: Action;
  /** An old object that an earlier `create_before_destroy` left behind. */
  readonly deposed: boolean;
  /** An `import` block brings it into the state. */
  readonly isImported: boolean;
  /** Before version 6 of the provider, known only for one that exists. */
  readonly region: string | undefined;
  /** Known only for one that exists. */
  readonly account: string | undefined;
  readonly before: Value;
  readonly after: Value;
  /** The attributes that force its replacement. */
  readonly forcedBy: readonly string[];
  readonly reason: string | undefined;
}

export interface Plan {
  /** The file that it came from. */
  readonly name: string;
  readonly resources: readonly Resource[];
  /** What the refresh found deleted outside Terraform: the values that the state had, by address. */
  readonly vanished: ReadonlyMap<string, Value>;
  /** The root module's configuration. */
  readonly configuration: unknown;
  /** False if the plan is targeted, or defers changes. */
  readonly complete: boolean;
}

/** The plan in a document that `terraform show -json` printed. What can't be understood is refused, not skipped. */
export function parsePlan(document: UnknownRecord, name: string): Plan {
  const resources: Resource[] = [];
  const plan: Plan = {
    name,
    resources,
    vanished: vanishedIn(document),
    configuration: valueAt(document, "configuration", "root_module"),
    complete: document.complete !== false,
  };
  const changes = document.resource_changes ?? [];
  if (!Array.isArray(changes)) throw malformed(name, "resource_changes is not a list");
  changes.forEach((entry: unknown, position) => {
    if (!isRecord(entry) || typeof entry.type !== "string" || typeof entry.address !== "string") {
      throw malformed(name, `resource_changes[${position}] has no address and type`);
    }
    if (isManaged(entry)) resources.push(changed(plan, entry));
  });
  // A targeted plan lists no change for the template of a group that it destroys, but its state has that template.
  const listed = new Set(resources.map((resource) => resource.address));
  const addStored = (module: unknown): void => {
    for (const entry of recordsAt(module, "resources")) {
      if (!isManaged(entry) || listed.has(String(entry.address))) continue;
      const { values, sensitive_values } = entry;
      const change = { actions: ["no-op"], before: values, after: values, before_sensitive: sensitive_values };
      resources.push(changed(plan, { ...entry, module_address: valueAt(module, "address"), change }));
    }
    recordsAt(module, "child_modules").forEach(addStored);
  };
  addStored(valueAt(document, "prior_state", "values", "root_module"));
  return plan;
}

function vanishedIn(document: UnknownRecord): Map<string, Value> {
  const deleted = recordsAt(document, "resource_drift").filter(
    (each) => valueAt(each, "change", "actions", 0) === "delete",
  );
  return new Map(
    deleted.map(({ address, change }) => [
      String(address),
      new Value(valueAt(change, "before"), false, valueAt(change, "before_sensitive")),
    ]),
  );
}

function isManaged(entry: UnknownRecord): boolean {
  return entry.mode !== "data";
}

function changed(plan: Plan, entry: UnknownRecord): Resource {
  const address = String(entry.address);
  const change = isRecord(entry.change) ? entry.change : {};
  if (!Array.isArray(change.actions)) throw malformed(plan.name, `${address} has no actions`);
  const action = ACTIONS.get(change.actions.join());
  if (action === undefined) {
    throw new UserError(
      `${plan.name}: ${address} has the actions [${change.actions.join(", ")}], which this version of ivol ` +
        "does not know, so it can't tell what happens to the volumes. Upgrade ivol.",
    );
  }
  if (action !== "create" && action !== "keep" && action !== "forget" && !isRecord(change.before)) {
    throw malformed(plan.name, `${address} has no values from before its change`);
  }
  const paths: unknown[] = Array.isArray(change.replace_paths) ? change.replace_paths : [];
  const before = new Value(change.before, false, change.before_sensitive, change.after_sensitive);
  const after = new Value(change.after, change.after_unknown, change.before_sensitive, change.after_sensitive);
  const arn = ARN.exec(before.at("arn").text ?? "");
  return {
    plan,
    address,
    type: String(entry.type),
    module: typeof entry.module_address === "string" ? entry.module_address : "",
    name: String(entry.name),
    index: entry.index,
    action,
    deposed: Boolean(entry.deposed ?? entry.deposed_key),
    isImported: isRecord(change.importing),
    region: arn?.[1] || (before.exists ? before : after).at("region").text,
    account: arn?.[2] || undefined,
    before,
    after,
    // Later steps of a path can be a map's keys, which may be sensitive.
    forcedBy: paths.map((path) => String(valueAt(path, 0))),
    reason: typeof entry.action_reason === "string" ? entry.action_reason : undefined,
  };
}

function recordsAt(value: unknown, key: string): UnknownRecord[] {
  const list = valueAt(value, key);
  return Array.isArray(list) ? list.filter(isRecord) : [];
}

function malformed(name: string, fault: string): UserError {
  return new UserError(`${name}: ${fault}. Use the output of \`terraform show -json tfplan\`, unchanged.`);
}

/** Whether applying the plan destroys the object that exists now. */
export function isDestroyed({ action }: Resource): boolean {
  return action === "delete" || action === "replace";
}

/** Whether the state has a resource at this address after the apply. */
export function willExist({ action }: Resource): boolean {
  return action !== "delete" && action !== "forget";
}
