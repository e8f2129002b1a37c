#!/usr/bin/env node
import { printable } from "../report/terminal";
import { EXIT, type Io } from "./command";
import { main } from "./main";

const { stdout, stderr, env } = process;
const CLEAR_LINE = "\r\u001b[K";
const isTerminal = (stream: NodeJS.WriteStream): boolean => stream.isTTY === true && env.TERM !== "dumb";
let showsProgress = false;

function clearProgress(): void {
  if (showsProgress) stderr.write(CLEAR_LINE);
  showsProgress = false;
}

function writeLine(stream: NodeJS.WriteStream, text: string): void {
  clearProgress();
  stream.write(`${text}\n`);
}

const io: Io = {
  // Opening standard input costs time, and most runs never read it.
  stdin: { [Symbol.asyncIterator]: () => process.stdin[Symbol.asyncIterator]() },
  columns: (stdout.isTTY && stdout.columns) || 80,
  color: isTerminal(stdout) && !env.NO_COLOR,
  piped: !stdout.isTTY,
  print: (text) => writeLine(stdout, text),
  remark: (text) => writeLine(stderr, text),
  progress(text) {
    if (!isTerminal(stderr)) return;
    stderr.write(CLEAR_LINE + printable(text).slice(0, (stderr.columns || 80) - 1));
    showsProgress = true;
  },
  async ask(question) {
    if (!process.stdin.isTTY || !stderr.isTTY) return undefined;
    clearProgress();
    const { createInterface } = await import("node:readline");
    stderr.write(printable(question));
    // The terminal does its own line editing, so Ctrl-C ends the command as it does anywhere else.
    const lines = createInterface({ input: process.stdin, terminal: false });
    const answer = await lines[Symbol.asyncIterator]().next();
    lines.close();
    return answer.done ? undefined : answer.value;
  },
};

// A reader that has left, as `head` does, is no failure: the command ends its work and keeps its verdict.
let lostOutput = false;
stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code === "EPIPE" || lostOutput) return;
  lostOutput = true;
  io.remark(`error: Can't write the output: ${error.message}.`);
  process.exitCode = EXIT.failed;
});
stderr.on("error", () => undefined);

void main(process.argv.slice(2), io).then((code) => {
  clearProgress();
  process.exitCode ??= code;
});
