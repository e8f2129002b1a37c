import type { ListField } from "../spec/field-kinds";
import { GROUP_SPEC } from "../spec/group";
import { rulesByPath } from "../spec/rules";
import { literal, shown, SHOWN } from "../spec/rules/cel";
import type { Cause, RulePlace, Refusal, Wording } from "../spec/rules/enforcement";
import type { Rule } from "../spec/rules/rule";

/** An item of `x-kubernetes-validations`. */
export interface Validation {
  readonly rule: string;
  readonly message: string;
  readonly messageExpression?: string;
  readonly fieldPath?: string;
}

/** Every rule in CEL, by the path of the field that it is written on. */
export function validationsByPath(): Map<string, Validation[]> {
  return rulesByPath((rule, place) =>
    typeof rule.cel === "function" ? [rule.cel(place)].flat().map((refusal) => placed(rule, refusal, place)) : [],
  );
}

function placed(rule: Rule, refusal: Refusal, place: RulePlace): [string, Validation] {
  const path = refusal.on ?? place.path;
  const { message, messageExpression } = messages(rule, refusal.message);
  // Reading a field that is there costs the API server far more than finding one absent, as most of these are.
  const condition = [refusal.when, refusal.given].filter(Boolean).join(" && ");
  if (path === "" || !/\bspec\./.test(condition)) {
    const renamed = (cel: string): string =>
      cel.replace(
        /\b(self|spec)\.(\w+)/g,
        (_, holder, field: string) => `self.${holder === "self" ? place.named(field) : field}`,
      );
    const fieldPath = refusal.at && `.${place.named(refusal.at)}`;
    const expression = messageExpression && renamed(messageExpression);
    return [path, { rule: renamed(`!(${condition})`), message, messageExpression: expression, fieldPath }];
  }
  return ["", fromTheGroup(rule, refusal, path.replace(/\[\]$/, ""))];
}

/** CEL sees nothing above `self`, so a rule that reads the group is written there, and walks the list itself. */
function fromTheGroup(rule: Rule, { given, when, message: wording }: Refusal, list: string): Validation {
  const moved = (cel: string): string => cel.replace(/\bself\b/g, "item").replace(/\bspec\./g, "self.");
  const key = shown(`self.${(GROUP_SPEC.fields[list] as ListField).key}`);
  const named = causesOf(wording).map((cause) =>
    cause.message.includes(key) ? cause : { ...cause, message: `${key}: ${cause.message}` },
  );
  const { message, messageExpression } = messages(rule, named);
  const condition = [given, `has(spec.${list})`, `spec.${list}.exists(item, ${when})`].filter(Boolean).join(" && ");
  return {
    rule: moved(`!(${condition})`),
    message,
    messageExpression: moved(`spec.${list}.map(item, ${when}, ${messageExpression})[0]`),
    fieldPath: `.${list}`,
  };
}

const causesOf = (wording: Refusal["message"]): readonly Cause[] =>
  "fix" in wording ? [{ ...wording, when: "true" }] : wording;

/** A refusal's wording as the API server takes it. Beside an expression, `message` is shown only if that fails. */
export function messages(
  { name, summary }: Pick<Rule, "name" | "summary">,
  wording: Refusal["message"],
): Pick<Validation, "message" | "messageExpression"> {
  const sentence = ({ message, fix }: Wording): string => `${message} ${fix} (${name})`;
  const causes = causesOf(wording);
  const [only] = causes.map(sentence);
  if (causes.length === 1 && only !== undefined && !SHOWN.test(only)) return { message: only };
  const branches = causes.map((cause, index) =>
    index < causes.length - 1 ? `${cause.when} ? ${formatted(sentence(cause))} : ` : formatted(sentence(cause)),
  );
  return { message: summary, messageExpression: branches.join("") };
}

/** With `format`, because the API server takes the cost of `+` on a number's text to be unbounded. */
function formatted(text: string): string {
  const parts = text.split(SHOWN);
  if (parts.length === 1) return literal(text);
  const words = parts.filter((_, index) => index % 2 === 0).map((part) => part.replaceAll("%", "%%"));
  return `${literal(words.join("%s"))}.format([${parts.filter((_, index) => index % 2 === 1).join(", ")}])`;
}
