// One story, with the real cdktf, Terraform and AWS provider, against an emulator of AWS on this machine.
import { appendFileSync, cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { TerminateInstanceInAutoScalingGroupCommand } from "@aws-sdk/client-auto-scaling";
import { DescribeInstancesCommand } from "@aws-sdk/client-ec2";
import { styled, wrapped } from "../src/report/terminal";
import { BIN } from "../test/testbed/cli";
import { type Emulator, startEmulator } from "../test/testbed/emulator";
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

async function terminateAnInstance({ ec2, autoScaling }: Emulator) {
  const { Reservations } = await ec2.send(new DescribeInstancesCommand({}));
  const { InstanceId } = Reservations![0]!.Instances![0]!;
  await autoScaling.send(
    new TerminateInstanceInAutoScalingGroupCommand({ InstanceId, ShouldDecrementDesiredCapacity: false }),
  );
}

async function tellStory(cwd: string, aws: Emulator) {
  const env = { ...aws.env, TERRAFORM_BINARY_NAME: tool("terraform") };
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

  say("2. Deploy, with `undelete: 7d` added, then ask EC2 what a teardown would do to each volume.");
  appendFileSync(join(cwd, MANIFEST), "  undelete: 7d\n");
  await step(`cdktf deploy ${STACK} --auto-approve`);
  await step("ivol audit --cluster example --save audit.json");

  say("3. Lose and undo. Someone terminates a node, and its monitor disk goes with it. The Recycle Bin still has it.");
  await terminateAnInstance(aws);
  const bin = await step("ivol undelete --since audit.json");
  await step(`ivol undelete ${/(vol-\w+) .*\/dev\/xvde/.exec(bin)![1]} --yes`);

  say(
    "4. Review. A pull request means well: it sets deleteOnTermination to false on the monitor disks, and adds an " +
      "instance refresh to roll that out. Terraform sees two updates. The review sees lost data, and fails.",
  );
  const declared = readFileSync(join(cwd, MANIFEST), "utf8");
  const retaining = declared.replace("Termination: true", "Termination: false");
  writeFileSync(join(cwd, MANIFEST), `${retaining}  instanceRefresh: {}\n`);
  await step(`cdktf diff ${STACK}`);
  const review = await step(`ivol review ${PLAN}`, 1);

  say(
    "5. Protect. The command that the review printed makes the running instances keep their monitor disks. The review " +
      "still fails: no volume is deleted now, but the refresh would bring every Ceph node back on blank disks.",
  );
  await step(/`(ivol protect .*)`/.exec(review)![1]!);
  await step(`ivol review ${PLAN} --live`, 1);

  say(
    "6. Mend. The running instances are protected, so the pull request needs no refresh. Without it, the review passes.",
  );
  writeFileSync(join(cwd, MANIFEST), retaining);
  await step(`cdktf diff ${STACK}`);
  await step(`ivol review ${PLAN} --live`);

  say("7. Destroy. First tag what will stay, since no guest boots here to do it. Terraform reports everything gone.");
  await step("ivol protect --cluster example --yes");
  await step(`cdktf destroy ${STACK} --auto-approve`);

  say("8. Audit. The retained volumes are still there, and still billed.");
  await step("ivol audit --cluster example", 1);

  say("9. Clean up. Each volume is deleted after a snapshot, and a last audit accounts for what is left.");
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
    await tellStory(copyOfExamples(), emulator);
  } finally {
    await emulator.stop();
  }
}

main().catch((error) => {
  console.error(`\nThe demo stopped. ${error.message}`);
  process.exitCode = 1;
});
