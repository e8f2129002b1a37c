import { type Command, Option } from "commander";
import type { ByteStream } from "../input/read";
import type { Terminal } from "../report/terminal";

/** Everything that a command touches in its process, so that a test can stand in for the process. */
export interface Io extends Terminal {
  readonly stdin: ByteStream;
  /** The name of the command that is running, for advice that repeats it. */
  readonly command?: string;
  /** Prints a result, and a newline, on standard output. */
  readonly print: (text: string) => void;
  /** Prints a remark, and a newline, on standard error. */
  readonly remark: (text: string) => void;
  /** Shows one line that the next output replaces, on a terminal only. */
  readonly progress: (text: string) => void;
  /** Asks for one line on the terminal. There is no answer where nobody is at one. */
  readonly ask: (question: string) => Promise<string | undefined>;
}

export const EXIT = { nothingFound: 0, found: 1, failed: 2 } as const;
export type ExitCode = (typeof EXIT)[keyof typeof EXIT];

/** One command: each file beside this one exports its own as `command`. */
export interface Subcommand<Options> {
  /** One line, for `ivol --help`. */
  readonly summary: string;
  /** For the command's own help: what it does, and what exit 1 means. */
  readonly description: string;
  readonly examples: readonly string[];
  /** Declares its arguments and options. */
  configure(command: Command): Command;
  run(operands: string[], options: Options, io: Io): Promise<ExitCode>;
}

/** `--format`, with `text` as its default. */
export function formatOption(...others: readonly string[]): Option {
  return new Option("--format <format>", "output format").choices([...new Set(["text", ...others])]).default("text");
}

/** Collects an option that may be given several times. */
export function repeated(value: string, earlier: readonly string[] = []): string[] {
  return [...earlier, value];
}
