import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { succeed } from "../testbed/cli";
import { ROOT, scratch } from "../testbed/files";
import { userDataOf } from "../testbed/synth";

/** The id that stands for a slot's volume, by the letter of its device. */
export const exampleVolumeId = (letter: string) => `vol-0123456789abcdef${letter}`;

/** What Terraform would put in place of an expression. A cluster's certificate is the longest of them. */
function valueOf(expression: string) {
  if (expression === '"$"') return "$";
  const [, letter] = /^aws_ebs_volume.*_(\w)\.id$/.exec(expression) ?? [];
  return letter ? exampleVolumeId(letter) : "x".repeat(expression.includes("certificate") ? 1476 : 63);
}

/** The user data of each example that has any, by the example's name. With slots, it is the first slot's. */
export async function exampleUserData(): Promise<Record<string, string>> {
  const env = { ...process.env, CDKTF_OUTDIR: scratch() };
  await succeed(process.execPath, ["--import", "tsx", "stacks/main.ts"], { cwd: ROOT, env });
  const stacks = join(env.CDKTF_OUTDIR, "stacks");
  const ofStacks = readdirSync(stacks).flatMap((name) => {
    const { locals = {} } = JSON.parse(readFileSync(join(stacks, name, "cdk.tf.json"), "utf8"));
    const template: string | undefined = locals[Object.keys(locals).find((key) => key.endsWith("__user_data")) ?? ""];
    return template ? [[name, template.replace(/\$\{([^}]*)\}/g, (_, expression) => valueOf(expression))]] : [];
  });
  const init = userDataOf(parse(readFileSync(join(ROOT, "templates/init/db.yaml"), "utf8")).spec);
  return { ...Object.fromEntries(ofStacks), init };
}
