import { decodeText } from "../../input/decode";
import { printedJson } from "../../input/printed-json";
import { type ByteStream, type InputKind, readBytes, type Source, sourceName } from "../../input/read";
import { refuseFailure } from "../../input/remarks";
import { isRecord, type UnknownRecord, valueAt } from "../../text/parsed";
import { UserError } from "../../text/user-error";
import { parsePlan, type Plan } from "./plan";
import { showSavedPlan } from "./saved-plan";

/** Just under the longest string that Node can hold. */
export const PLAN: InputKind = { noun: "a plan", maxMegabytes: 500 };

const HOW_TO_MAKE = "Run `terraform plan -out=tfplan`, then `terraform show -json tfplan > plan.json`.";
const NEWEST_FORMAT = 1;

/** Text that is not one JSON document, known by how it starts. */
const WRONG_TEXTS: readonly (readonly [RegExp, string])[] = [
  [/^\s*\{\s*"@level"/m, "is the log that `terraform plan -json` prints, not a plan"],
  [
    /(Terraform|OpenTofu) (will perform|used the selected providers)|Refreshing state\.\.\.|No changes\.|Plan:.* to add/,
    "is a plan's text for people, which leaves out the values that decide a volume's fate",
  ],
  [/^(resource|module|provider|terraform) [^\n]*\{\s*$/m, "is Terraform configuration, not a plan"],
];

/** JSON documents, known by a key that no plan has. */
const WRONG_DOCUMENTS: readonly (readonly [string, string])[] = [
  ["@level", "is the log that `terraform plan -json` prints, not a plan"],
  ["encrypted_data", "is encrypted by OpenTofu, and only `tofu show -json` can read it"],
  ["lineage", "is a state file, not a plan"],
  ["values", "is a state, which `terraform show -json` prints when it is given no plan file"],
  ["resource", "is Terraform configuration, not a plan"],
];

/** The plans in a file: JSON, or a saved plan, which Terraform is asked to show. */
export async function readPlans(path: string, stdin: ByteStream): Promise<Plan[]> {
  return plansIn(await readPlanText(path, stdin));
}

async function readPlanText(path: string, stdin: ByteStream): Promise<Source> {
  const name = sourceName(path);
  const bytes = await readBytes(path, PLAN, stdin);
  if (bytes.toString("latin1", 0, 4) !== "PK\u0003\u0004") return { name, text: decodeText(bytes, name) };
  if (path === "-") {
    throw new UserError(`${name} is a saved plan. Name its file, or pipe \`terraform show -json tfplan\` instead.`);
  }
  return { name, text: decodeText(await showSavedPlan(path, PLAN.maxMegabytes), name) };
}

/** A tool that runs Terraform over several folders prints one plan after another. */
function plansIn(source: Source): Plan[] {
  const { name, text } = source;
  const refuse = (fault: string): never => {
    throw new UserError(`${name} ${fault}. ${HOW_TO_MAKE}`);
  };
  if (!/\S/.test(text)) refuse("is empty");
  const head = text.slice(0, 65_536);
  if (!head.includes('"format_version"')) {
    for (const [sign, fault] of WRONG_TEXTS) if (sign.test(head)) refuse(fault);
  }
  const documents = parsedJson(source);
  if (documents.length === 0) refuse("is not JSON");
  return documents.map((document, position) => {
    if (!isRecord(document)) return refuse("is JSON, but not a plan");
    const fault = faultOf(document);
    if (fault !== undefined) refuse(fault);
    const planName = documents.length > 1 ? `${name}#${position + 1}` : name;
    refuseUnusable(document, planName);
    return parsePlan(document, planName);
  });
}

function parsedJson({ name, text }: Source): unknown[] {
  const source = { name, text, holdsSecrets: true };
  try {
    const documents = printedJson(source);
    if (documents.length === 0) refuseFailure(source);
    return documents;
  } catch (error) {
    throw error instanceof UserError ? new UserError(`${error.message} ${HOW_TO_MAKE}`) : error;
  }
}

function faultOf(document: UnknownRecord): string | undefined {
  if ("planned_values" in document || "resource_changes" in document || "errored" in document) return undefined;
  const known = WRONG_DOCUMENTS.find(([key]) => key in document);
  if (known !== undefined) return known[1];
  return Object.keys(document).join() === "format_version"
    ? "is an empty state, which `terraform show -json` prints when it is given no plan file"
    : "is JSON, but not a plan";
}

function refuseUnusable(document: UnknownRecord, name: string): void {
  const { format_version: version, errored } = document;
  if (parseInt(String(version)) > NEWEST_FORMAT) {
    throw new UserError(
      `${name} has plan format ${String(version)}; this version of ivol reads 0.x and ${NEWEST_FORMAT}.x. Upgrade ivol.`,
    );
  }
  if (errored === true) {
    throw new UserError(
      `${name} is an errored plan: Terraform stopped part of the way, so changes are missing from it. ` +
        "Mend the error that `terraform plan` printed, and plan again.",
    );
  }
  // Terraform lists every resource among the changes, as `no-op` if it has none.
  const changes = document.resource_changes ?? [];
  const modules = [
    valueAt(document, "prior_state", "values", "root_module"),
    valueAt(document, "planned_values", "root_module"),
  ];
  if (Array.isArray(changes) && !changes.some(isManaged) && holdManaged(modules)) {
    throw new UserError(
      `${name} has resources, but does not say what happens to any of them. It was filtered, or made with ` +
        `-refresh-only or with a -target that matches nothing. ${HOW_TO_MAKE}`,
    );
  }
}

function isManaged(resource: unknown): boolean {
  return valueAt(resource, "mode") !== "data";
}

function holdManaged(modules: unknown[]): boolean {
  const all = (key: string): unknown[] => modules.flatMap((module) => valueAt(module, key) ?? []);
  return modules.length > 0 && (all("resources").some(isManaged) || holdManaged(all("child_modules")));
}
