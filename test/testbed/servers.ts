import { spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

// A server binds its port seconds after the port was chosen. So ports come from below the range that the kernel hands
// out, and each Jest worker has a block of its own: nothing else in a test run can take one in the meantime.
const PORTS_PER_WORKER = 750;
const firstPort = 20_000 + (Number(process.env.JEST_WORKER_ID ?? 0) % 16) * PORTS_PER_WORKER;
let portsTried = randomInt(PORTS_PER_WORKER);

export async function freePort(): Promise<number> {
  const port = firstPort + (portsTried++ % PORTS_PER_WORKER);
  const server = createServer().listen(port, "127.0.0.1");
  try {
    await once(server, "listening");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EADDRINUSE") return freePort();
    throw error;
  }
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Polls until `probe` gives something truthy. A probe that throws is tried again. */
export async function eventually<T>(what: string, probe: () => T | Promise<T>, seconds = 60) {
  const deadline = Date.now() + seconds * 1000;
  let failure: unknown;
  while (Date.now() < deadline) {
    try {
      const value = await probe();
      if (value) return value;
      failure = undefined;
    } catch (error) {
      failure = error;
    }
    await sleep(200);
  }
  throw new Error(`Waited ${seconds} s for ${what}.${failure ? ` Last error: ${failure}` : ""}`);
}

// The shell waits on its standard input, which closes however this process ends, and then kills its whole group.
const LEASH = '"$@" </dev/null & read -r _; kill -KILL 0';

/** Starts a background program that can't outlive this process, even if this process is killed. */
export function startServer(program: string, args: string[], env = process.env) {
  const child = spawn("sh", ["-c", LEASH, "sh", program, ...args], { env, detached: true });
  const closed = once(child, "close");
  let log = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (log = (log + text).slice(-50_000)));
  return {
    /** The end of its output. */
    log: () => log,
    async stop() {
      child.stdin.end();
      await closed;
    },
  };
}

// As above, but the shell ends with the program and passes on its exit code. Its own input is read on descriptor 3.
const SHORT_LEASH = 'exec 3<&0; { read -r _ <&3; kill -KILL 0; } >/dev/null 2>&1 & "$@" </dev/null';

/** Runs a program to its end. Neither it nor its children can outlive this process. */
export async function runLeashed(program: string, args: string[], options: { cwd?: string; env?: NodeJS.ProcessEnv }) {
  const child = spawn("sh", ["-c", SHORT_LEASH, "sh", program, ...args], { ...options, detached: true });
  let [stdout, stderr] = ["", ""];
  child.stdout.setEncoding("utf8").on("data", (text) => (stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text) => (stderr += text));
  const [code] = await once(child, "close");
  return { code: code as number | null, stdout, stderr };
}
