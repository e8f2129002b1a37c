import { Command, CommanderError } from "commander";
import { printable } from "../report/terminal";
import { UserError } from "../text/user-error";
import { EXIT, type ExitCode, type Io, type Subcommand } from "./command";
import { packageManifest } from "./package-manifest";

/** The commands by job, in the order of the help. Each is a file beside this one. */
export const JOBS = {
  "Declare and deploy": ["init", "import", "validate", "show", "synth", "bootstrap", "schema"],
  "Check a change": ["review", "drift"],
  Operate: ["status", "protect", "resize", "roll", "capacity"],
  "Back up and recover": ["backup", "restore", "rebind", "undelete"],
  "Account for costs and clean up": ["audit", "cleanup", "prune"],
} as const;

export const COMMAND_NAMES = Object.values(JOBS).flat();

const EXIT_CODES = `
Exit codes:
  0  nothing to act on
  1  the command found something
  2  the command could not do its job`;

/** Runs `ivol` with these arguments. */
export async function main(argv: readonly string[], io: Io): Promise<ExitCode> {
  let exitCode: ExitCode = EXIT.nothingFound;
  try {
    const program = await buildProgram(argv[0], io, (code) => (exitCode = code));
    await program.parseAsync(argv, { from: "user" });
    return exitCode;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.nothingFound : EXIT.failed;
    io.remark(printableLines(explain(error)));
    return EXIT.failed;
  }
}

/** Loads only the command that is asked for; all of them for the help, or to suggest one. */
export async function buildProgram(
  asked: string | undefined,
  io: Io,
  done: (code: ExitCode) => void,
): Promise<Command> {
  const program = new Command("ivol")
    .description("Declare, deploy, review and account for the disks under EC2 instance groups.")
    .version(packageManifest().version)
    .addHelpText("after", EXIT_CODES)
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .commandsGroup("Help:")
    .helpCommand(true)
    .exitOverride()
    .configureOutput({
      writeOut: (text) => io.print(text.trimEnd()),
      writeErr: (text) => io.remark(printableLines(text.trimEnd())),
      getOutHelpWidth: () => io.columns,
      getErrHelpWidth: () => io.columns,
    });
  const named = COMMAND_NAMES.filter((name) => name === asked);
  for (const name of named.length > 0 ? named : COMMAND_NAMES) {
    const { command } = (await import(`./${name}`)) as { command: Subcommand<unknown> };
    const declared = program
      .command(name)
      .helpGroup(`${Object.entries(JOBS).find(([, names]) => names.some((each) => each === name))?.[0]}:`)
      .summary(command.summary)
      .description(command.description)
      .showHelpAfterError(`Run \`ivol ${name} --help\` for its usage.`)
      .addHelpText("after", `\nExamples:\n${command.examples.map((example) => `  ${example}`).join("\n")}`);
    command
      .configure(declared)
      .action(async () => done(await command.run(declared.args, declared.opts(), { ...io, command: name })));
  }
  return program;
}

function explain(error: unknown): string {
  if (error instanceof UserError) return `error: ${error.message}`;
  if (process.env.IVOL_DEBUG && error instanceof Error) return error.stack ?? error.message;
  const message = error instanceof Error ? error.message : String(error);
  // JSON.parse takes any depth, and measuring that of a large plan would take a good part of its review.
  if (message === "Maximum call stack size exceeded") {
    return "error: The input is nested thousands of levels deep, more than ivol can follow. Check that it is the right file.";
  }
  return `error: ${message}\nThis is a fault in ivol. Run again with IVOL_DEBUG=1 for a trace to report.`;
}

function printableLines(text: string): string {
  return text.split("\n").map(printable).join("\n");
}
