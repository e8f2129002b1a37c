// Makes the plans in test/review/fixtures again, with real Terraform and OpenTofu against the emulator:
//   node --import tsx scripts/make-plans.ts [hcl] [targeted] [eks] [storage] [kube] [constructs] [wrong]
import { createHash } from "node:crypto";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { CreateSnapshotCommand, CreateVolumeCommand } from "@aws-sdk/client-ec2";
import { constructCases } from "../test/review/construct-cases";
import { block, type Module, resource, writeModules, ZONE } from "../test/review/hcl";
import { EKS_CASES, HCL_CASES, otherStack } from "../test/review/hcl-cases";
import { CHART, KUBE_CASES } from "../test/review/kube-cases";
import { STORAGE_CASES } from "../test/review/storage-cases";
import { createEksCluster } from "../test/testbed/eks";
import { type Emulator, startEmulator } from "../test/testbed/emulator";
import { ROOT, scratch } from "../test/testbed/files";
import { startKubernetes } from "../test/testbed/kubernetes";
import { KUBERNETES_REQUIREMENTS, withKubernetesProviders } from "../test/testbed/providers";
import { createSubnets } from "../test/testbed/subnets";
import { synthesize } from "../test/testbed/synth";
import { workspace } from "../test/testbed/terraform";

const PARALLEL = "-parallelism=50";

/** User data is kilobytes of compressed text for each group. Its hash changes just when it does. */
const shortened = (_: string, value: unknown) =>
  typeof value === "string" && value.length > 4000 && !value.includes(" ")
    ? createHash("sha256").update(value).digest("base64")
    : value;

const save = (name: string, content: unknown) =>
  writeFileSync(
    join(ROOT, "test/review/fixtures", `${name}.json.gz`),
    gzipSync(JSON.stringify(content, shortened), { level: 9 }),
  );

const step = (cases: Record<string, Module[]>, index: number) =>
  Object.fromEntries(Object.entries(cases).map(([name, steps]) => [name, steps.at(index)!]));

async function hcl({ env }: Emulator) {
  const parent = scratch();
  const [main, other] = [
    ["main", "terraform"],
    ["other", "tofu"],
  ].map(([name, program]) => {
    mkdirSync(join(parent, name!));
    return workspace(env, { program, folder: join(parent, name!) });
  }) as [ReturnType<typeof workspace>, ReturnType<typeof workspace>];
  const output = block(`output "template"`, "value = module.shared.template");
  for (const index of [0, -2]) {
    writeModules(main.folder, step(HCL_CASES, index), output);
    await main.apply(PARALLEL, "-refresh=false");
  }
  writeModules(other.folder, otherStack(false));
  await other.apply();
  writeModules(other.folder, otherStack(true));
  save("other-stack", await other.plan());

  // What an interrupted apply leaves in the state.
  const state = JSON.parse(readFileSync(join(main.folder, "terraform.tfstate"), "utf8"));
  const stored = (name: string, type: string) =>
    state.resources.find((each) => each.module === `module.${name}` && each.type === type).instances[0];
  stored("deposed", "aws_autoscaling_group").deposed = "0badcafe";
  stored("instance_tainted", "aws_instance").status = "tainted";
  main.write("terraform.tfstate", JSON.stringify(state));

  const { id } = stored("quiet_import", "aws_ebs_volume").attributes;
  const imported = block("import", "to = module.quiet_import.aws_ebs_volume.next", `id = "${id}"`);
  writeModules(main.folder, step(HCL_CASES, -1), output + imported);
  save("hcl", await main.plan(PARALLEL));
}

async function targeted({ env }: Emulator) {
  const cases = { destroy: HCL_CASES.destroy!, rename: HCL_CASES.rename! };
  const terraform = workspace(env);
  writeModules(terraform.folder, step(cases, 0));
  await terraform.apply();
  writeModules(terraform.folder, step(cases, -1));
  save("targeted", await terraform.plan("-target=module.destroy.aws_autoscaling_group.db"));
}

async function eks(emulator: Emulator) {
  await createSubnets(emulator, ["subnet-0a1b2c3d"]);
  await createEksCluster(emulator, "prod");
  await emulator.iam.administer("iam", "CreateRole", { RoleName: "node", AssumeRolePolicyDocument: "{}" });
  await applyThenPlan("eks", EKS_CASES, workspace(emulator.env));
}

const storage = ({ env }: Emulator) => applyThenPlan("storage", STORAGE_CASES, workspace(env));

async function kube({ env }: Emulator) {
  const cluster = await startKubernetes({ controllers: true });
  try {
    const terraform = workspace({ ...withKubernetesProviders(env), KUBE_CONFIG_PATH: cluster.kubeconfig });
    cpSync(scratch(CHART), join(terraform.folder, "chart"), { recursive: true });
    await applyThenPlan("kube", KUBE_CASES, terraform, KUBERNETES_REQUIREMENTS);
  } finally {
    await cluster.stop();
  }
}

async function applyThenPlan(
  set: string,
  cases: Record<string, Module[]>,
  terraform: ReturnType<typeof workspace>,
  requirements?: string,
) {
  const named = Object.fromEntries(Object.entries(cases).map(([name, steps]) => [`${set}_${name}`, steps]));
  writeModules(terraform.folder, step(named, 0), "", requirements);
  await terraform.apply(PARALLEL);
  writeModules(terraform.folder, step(named, -1), "", requirements);
  save(set, await terraform.plan(PARALLEL));
}

async function constructs({ env, subnets, ec2 }: Emulator) {
  const { VolumeId } = await ec2.send(new CreateVolumeCommand({ AvailabilityZone: ZONE, Size: 10 }));
  const { SnapshotId } = await ec2.send(new CreateSnapshotCommand({ VolumeId }));
  const cases = Object.entries(constructCases(subnets, SnapshotId!));
  const terraform = workspace(env);
  const declare = (index: number) => {
    const groups = Object.fromEntries(cases.flatMap(([name, steps]) => (steps[index] ? [[name, steps[index]]] : [])));
    const config = synthesize(groups);
    // The construct refuses to replace a volume. An override can remove that protection, and the review must still see it.
    for (const name of ["slotzone", "slotkey", "slotsnapshot"]) {
      delete config.resource.aws_ebs_volume[`ivol_${name}__a__d`].lifecycle;
    }
    terraform.write("main.tf.json", JSON.stringify(config));
  };
  declare(0);
  await terraform.apply(PARALLEL);
  declare(1);
  save("constructs", await terraform.plan(PARALLEL));
}

/** What people hand over in place of a plan. */
async function wrong({ env }: Emulator) {
  const terraform = workspace(env);
  const printed = async (...args: string[]) => (await terraform.attempt(...args)).stdout;
  terraform.write("main.tf", "");
  const empty = JSON.stringify(await terraform.plan());
  const emptyState = await printed("show", "-json");
  terraform.write("main.tf", resource("terraform_data", "a", `input = { a = "b" }`));
  const [log, human, coloured] = [
    await printed("plan", "-json"),
    await printed("plan", "-no-color"),
    await printed("plan"),
  ];
  await terraform.apply();
  const [state, shownState] = [await printed("state", "pull"), await printed("show", "-json")];
  const unchanged = await printed("plan", "-no-color");
  const failing = block("precondition", `condition = terraform_data.a.id == ""`, `error_message = "No."`);
  terraform.write("more.tf", resource("terraform_data", "b", block("lifecycle", failing)));
  await printed("plan", "-out=tfplan");
  const errored = await printed("show", "-json", "tfplan");
  save("wrong", { empty, emptyState, log, human, coloured, unchanged, state, shownState, errored });
}

async function main() {
  const sets = { hcl, targeted, eks, storage, kube, constructs, wrong };
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(sets)) {
    console.error(`Making ${name}`);
    const emulator = await startEmulator();
    try {
      await sets[name](emulator);
    } finally {
      await emulator.stop();
    }
  }
}

void main();
