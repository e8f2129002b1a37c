import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { UserError } from "../../text/user-error";

/**
 * A saved plan as JSON. Only the program that made it can read it, and only in the folder where it was initialised:
 * the plan's own under cdktf, and otherwise the current one.
 */
export async function showSavedPlan(path: string, maxMegabytes: number): Promise<Buffer> {
  const file = resolve(path);
  const cwd = existsSync(join(dirname(file), ".terraform")) ? dirname(file) : process.cwd();
  const options = { cwd, env: process.env, encoding: "buffer", maxBuffer: maxMegabytes * 2 ** 20 } as const;
  const failures: string[] = [];
  // cdktf takes its program from the same variable.
  const chosen = process.env.TERRAFORM_BINARY_NAME;
  for (const program of chosen ? [chosen] : ["terraform", "tofu"]) {
    try {
      return (await promisify(execFile)(program, ["show", "-json", "-no-color", file], options)).stdout;
    } catch (error) {
      const { code, stderr, message } = error as NodeJS.ErrnoException & { stderr?: Buffer };
      const said = stderr?.toString().trim().replace(/\s+/g, " ").slice(0, 400);
      failures.push(`  ${program}: ${code === "ENOENT" ? "not found on the PATH" : said || message}`);
    }
  }
  throw new UserError(
    `${path} is a saved plan, and it could not be shown as JSON:\n${failures.join("\n")}\n` +
      "Run `terraform show -json tfplan > plan.json` where the plan was made, and review that.",
  );
}
