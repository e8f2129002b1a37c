import { listed } from "../text/wording";
import type { Group } from "./group";
import { error, type Problem, warning } from "./problem";

/** Which of a group's fields an output of `synth` supports, if it creates no Auto Scaling group. It refuses any other. */
export interface FieldSupport {
  /** The output's name at the start of a sentence, such as "An EC2NodeClass". */
  readonly output: string;
  /** The fields that the output uses. A nested field is written like `iam.profile`. */
  readonly supported: readonly string[];
  /** The fields that the output leaves out with a warning, because the user can set them in `elsewhere`. */
  readonly leftOut: readonly string[];
  readonly elsewhere: string;
}

/** Reports each field of `group` that the output does not use, and an earlier group in `all` with the same name. */
export function supportProblems(group: Group, all: readonly Group[], support: FieldSupport): Problem[] {
  const { output, supported, leftOut, elsewhere } = support;
  const isPartlySupported = (field: string): boolean => supported.some((each) => each.startsWith(`${field}.`));
  const unused = Object.entries(group.spec)
    .filter(([, value]) => value !== undefined)
    .flatMap(([field, value]) =>
      isPartlySupported(field) ? Object.keys(value as object).map((inner) => `${field}.${inner}`) : field,
    )
    .filter((field) => !supported.includes(field));
  const fix = "Remove the field, or deploy this group with Terraform, by `ivol synth --as root` or `--as module`.";
  const problems = unused
    .filter((field) => !leftOut.includes(field))
    .map((field) => error("not-carried", field.split("."), `${output} can't have ${field}.`, fix));
  const left = unused.filter((field) => leftOut.includes(field));
  if (left.length > 0) {
    const advice = `Set ${left.length > 1 ? "them" : "it"} in ${elsewhere}.`;
    problems.push(warning("not-carried", left[0]!.split("."), `${output} leaves out ${listed(left, "and")}.`, advice));
  }
  if (all.find(({ name }) => name === group.name) !== group) {
    const message = `Another cluster's group is also called ${group.name}.`;
    problems.push(
      error("group-duplicate", ["name"], message, "Run synth once for each cluster, each with its own --out."),
    );
  }
  return problems;
}
