// One story, with the real cdktf, Terraform and AWS provider, against an emulator of AWS on this machine.
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { styled, wrapped } from "../src/report/terminal";
import { BIN } from "../test/testbed/cli";
import { startEmulator } from "../test/testbed/emulator";
import { ROOT, scratch } from "../test/testbed/files";
import { runLeashed } from "../test/testbed/servers";
import { tool } from "../test/testbed/tools";

const STACK = "from-manifest";
const MANIFEST = "stacks/manifests/ceph.yaml";
const PLAN = `cdktf.out/stacks/${STACK}/plan`;
const UNATTENDED = ["--skip-provider-lock", "--no-color"];

const terminal = { columns: 80, color: process.stdout.isTTY && !process.env.NO_COLOR };
const say = (text: string) => console.log(`\n${styled(terminal, "bold", wrapped(text, terminal.columns))}`);

/** A copy of the examples, so that the checkout gets no edit and no state. */
function copyOfExamples() {
  const folder = scratch();
  for (const name of ["stacks", "cdktf.json", "package.json"])
    cpSync(join(ROOT, name), join(folder, name), { recursive: true });
  for (const name of ["node_modules", "dist"]) symlinkSync(join(ROOT, name), join(folder, name));
  return folder;
}

async function tellStory(cwd: string, env: NodeJS.ProcessEnv) {
  const programs = { ivol: BIN, cdktf: join(ROOT, "node_modules/.bin/cdktf") };
  /** Runs a command, and stops the story unless it ends as the story says. Of cdktf's output, only the verdict shows. */
  async function step(line: string, expectedCode = 0) {
    console.log(styled(terminal, "dim", `\n$ ${line}`));
    const [name, ...args] = line.split(" ") as [keyof typeof programs, ...string[]];
    const flags = name === "cdktf" ? UNATTENDED : [];
    const { code, stdout, stderr } = await runLeashed(process.execPath, [programs[name], ...args, ...flags], {
      cwd,
      env,
    });
    if (code !== expectedCode) throw new Error(`This exited ${code}, not ${expectedCode}:\n${stdout}${stderr}`);
    console.log(
      name === "cdktf" ? stdout.match(/(Apply complete!|Destroy complete!|Plan:) .*/g)?.at(-1) : stdout.trimEnd(),
    );
    if (code !== 0) console.log(styled(terminal, "dim", `(exit ${code})`));
    return stdout;
  }

  say("1. Declare. Three Ceph nodes: each has an OSD disk that outlives it, and a monitor disk that does not.");
  await step(`ivol show ${MANIFEST}`);

  say("2. Deploy, then ask EC2 what a teardown would do to each volume.");
  await step(`cdktf deploy ${STACK} --auto-approve`);
  await step("ivol audit --cluster example");

  say(
    "3. Review. A pull request means well: it sets deleteOnTermination to false on the monitor disks, and adds an " +
      "instance refresh to roll that out. Terraform sees two updates. The review sees lost data, and fails.",
  );
  const declared = readFileSync(join(cwd, MANIFEST), "utf8");
  writeFileSync(
    join(cwd, MANIFEST),
    `${declared.replace("Termination: true", "Termination: false")}  instanceRefresh: {}\n`,
  );
  await step(`cdktf diff ${STACK}`);
  const review = await step(`ivol review ${PLAN}`, 1);

  say(
    "4. Protect. The command that the review printed changes the running instances, and the plan then loses no data.",
  );
  await step(/`(ivol protect .*)`/.exec(review)![1]!);
  await step(`ivol review ${PLAN} --live`);

  say("5. Destroy. First tag what will stay, since no guest boots here to do it. Terraform reports everything gone.");
  await step("ivol protect --cluster example --yes");
  await step(`cdktf destroy ${STACK} --auto-approve`);

  say("6. Audit. The retained volumes are still there, and still billed.");
  await step("ivol audit --cluster example", 1);

  say("7. Clean up. Each volume is deleted after a snapshot, and a last audit accounts for what is left.");
  await step("ivol cleanup --cluster example --yes");
  await step("ivol audit --cluster example");
}

async function main() {
  // Exiting closes the leash of every child, and removes the scratch folders.
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(130));
  process.stdout.on("error", () => process.exit(0));
  console.log("Starting an emulator of AWS on 127.0.0.1. No account is used.");
  const emulator = await startEmulator();
  try {
    await tellStory(copyOfExamples(), { ...emulator.env, TERRAFORM_BINARY_NAME: tool("terraform") });
  } finally {
    await emulator.stop();
  }
}

main().catch((error) => {
  console.error(`\nThe demo stopped. ${error.message}`);
  process.exitCode = 1;
});
