import { spawn } from "node:child_process";
import { join } from "node:path";
import { Readable } from "node:stream";
import { main } from "../../src/cli/main";
import { ROOT } from "./files";

export const BIN = join(ROOT, "dist/cli/bin.js");

const result = (code: number | null, stdout: string, stderr: string) => ({
  code,
  stdout,
  stderr,
  get json() {
    return JSON.parse(stdout);
  },
});

/**
 * Runs a command in this process: from the source, unless `program` is another build's `main`. Its output is piped,
 * unless `columns` makes it a terminal.
 */
export async function ivol(
  args: string[],
  { stdin = "" as string | Buffer, columns = undefined as number | undefined, color = false, program = main } = {},
) {
  let [stdout, stderr] = ["", ""];
  const code = await program(args, {
    stdin: Readable.from([Buffer.from(stdin)]),
    columns: columns ?? 80,
    piped: columns === undefined,
    color,
    print: (text) => void (stdout += `${text}\n`),
    remark: (text) => void (stderr += `${text}\n`),
    progress: () => undefined,
    ask: async () => undefined,
  });
  return result(code, stdout, stderr);
}

export interface RunOptions {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  stdin?: string | Buffer;
}

/** Runs any program to its end, without blocking servers that this process holds. */
export function run(program: string, args: string[], { cwd, env = process.env, stdin }: RunOptions = {}) {
  return new Promise<ReturnType<typeof result>>((resolve, reject) => {
    const child = spawn(program, args, { cwd, env });
    let [stdout, stderr] = ["", ""];
    child.stdout.setEncoding("utf8").on("data", (text) => (stdout += text));
    child.stderr.setEncoding("utf8").on("data", (text) => (stderr += text));
    child.stdin.on("error", () => undefined).end(stdin);
    child.on("error", reject).on("close", (code) => resolve(result(code, stdout, stderr)));
  });
}

/** As {@link run}, but a failure throws with the program's output. */
export async function succeed(program: string, args: string[], options: RunOptions = {}) {
  const ended = await run(program, args, options);
  if (ended.code !== 0) {
    throw new Error(`${program} ${args.join(" ")} exited ${ended.code}\n${ended.stdout}\n${ended.stderr}`);
  }
  return ended;
}

/** Runs the built command in a process of its own. */
export const spawnIvol = (args: string[], options: RunOptions = {}) => run(process.execPath, [BIN, ...args], options);
