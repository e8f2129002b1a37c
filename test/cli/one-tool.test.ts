import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { COMMAND_NAMES } from "../../src/cli/main";
import { manifest } from "../manifest/manifests";
import { BIN, ivol, run } from "../testbed/cli";
import { ROOT, scratch, scratchFile } from "../testbed/files";

const EXAMPLE = join(ROOT, "stacks/manifests/ceph.yaml");

test.each(COMMAND_NAMES)("`%s --help` has an example, and fits 80 columns", async (name) => {
  const { code, stdout } = await ivol([name, "--help"]);
  expect(code).toBe(0);
  expect(stdout.split("Examples:")[1]).toContain(`ivol ${name}`);
  expect(stdout.split("\n").filter((line) => line.length > 80)).toEqual([]);
});

test("`--help` groups the commands by job, and fits 80 columns", async () => {
  const { stdout } = await ivol(["--help"]);
  expect(stdout).toMatch(/^Back up and recover:\n +backup [^]*^ +restore /m);
  expect(stdout.split("\n").filter((line) => line.length > 80)).toEqual([]);
});

test("--version is the package's", async () => {
  expect((await ivol(["--version"])).stdout).toBe(
    `${JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")).version}\n`,
  );
});

test.each([
  [["reveiw"], "Did you mean review?"],
  [["show", "a", "--fromat", "json"], "Did you mean --format?"],
  [["show", "a", "--format", "xml"], "text, json"],
  [["show"], "ivol show --help"],
  [[], "Back up and recover:"],
])("%j exits 2 with help on standard error", async (args, help) => {
  expect(await ivol(args)).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(help) });
});

describe("as a process", () => {
  test.each([[["validate", EXAMPLE]], [["show", EXAMPLE]], [["review", "-"]], [["--help"]]])(
    "%j loads neither the AWS SDK nor cdktf",
    async (args) => {
      const spy = scratchFile(
        "spy.js",
        `process.on("exit", () => console.error(Object.keys(require.cache).join("\\n")));`,
      );
      const { stderr } = await run(process.execPath, ["--require", spy, BIN, ...args], {
        stdin: '{"format_version":"1.2","planned_values":{}}',
      });
      expect(stderr).toContain("node_modules/commander/");
      expect(stderr).not.toMatch(/node_modules\/(@aws-sdk|@?cdktf)\//);
    },
  );

  test("there is colour on a terminal, and none in a pipe or with NO_COLOR", async () => {
    const onTerminal = "import pty, sys; pty.spawn(sys.argv[1:])";
    const show = [process.execPath, BIN, "show", EXAMPLE];
    const env = { ...process.env, TERM: "xterm", NO_COLOR: "" };
    const outputs = [
      await run("python3", ["-c", onTerminal, ...show], { env }),
      await run("python3", ["-c", onTerminal, ...show], { env: { ...env, NO_COLOR: "1" } }),
      await run(process.execPath, show.slice(1), { env }),
    ];
    expect(outputs.map(({ stdout }) => [stdout.includes("retained"), stdout.includes("\u001b[")])).toEqual([
      [true, true],
      [true, false],
      [true, false],
    ]);
  });

  function start(args: string[]) {
    const child = spawn(process.execPath, [BIN, ...args]);
    let stderr = "";
    child.stderr.on("data", (text) => (stderr += text));
    return { child, ended: once(child, "close").then(([code, signal]) => ({ code, signal, stderr })) };
  }

  test("a closed pipe ends it quietly, with its verdict", async () => {
    const { child, ended } = start(["validate", join(scratch({ "a.yaml": manifest("a: 1") }), "a.yaml")]);
    child.stdout.destroy();
    expect(await ended).toEqual({ code: 1, signal: null, stderr: "" });
  });

  test("Ctrl-C ends it quietly", async () => {
    const { child, ended } = start(["validate", "-"]);
    // More than a pipe holds, so the write ends only once the command is reading.
    await new Promise((resolve) => child.stdin.write("#".repeat(2 ** 20), resolve));
    child.kill("SIGINT");
    expect(await ended).toEqual({ code: null, signal: "SIGINT", stderr: "" });
  });
});
