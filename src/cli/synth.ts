import { join } from "node:path";
import { Option } from "commander";
import { TAG } from "../aws/tags";
import type { Synthesis } from "../constructs/terraform-json";
import { readSynthesisedFile, type SynthesisedFile } from "../input/synthesised-file";
import { soleBlocksIn } from "../input/terraform-folder";
import { replaceFile } from "../input/write";
import { readSources } from "../manifest/files";
import type { ManifestGroup } from "../manifest/groups";
import type { LocatedProblem } from "../manifest/located-problem";
import { jsonText } from "../report/json";
import { printable } from "../report/terminal";
import { CLUSTER_NAME } from "../spec/group";
import { hasErrors } from "../spec/problem";
import { checkShape } from "../spec/shape";
import type { UnknownRecord } from "../text/parsed";
import { UserError } from "../text/user-error";
import { counted, quoted } from "../text/wording";
import { nonEmpty } from "./account-options";
import { EXIT, formatOption, repeated, type Subcommand } from "./command";
import { caveatsOf, FILES_ARGUMENT, groupsIn, problemsJson, regionOf, remarkOn } from "./manifest-input";
import { requirePeers } from "./package-manifest";
import { type Drop, dropName, droppedGroups, refuseDrops } from "./synth-drops";
import { importsText, rootImports } from "./synth-imports";
import { CLASSES_FILE, nodeClassesFile, type NodePolicy, policyText } from "./synth-karpenter";

interface Options {
  readonly out: string;
  readonly as: keyof typeof OUTPUTS;
  readonly cluster?: string;
  readonly region?: string;
  readonly backend?: string;
  readonly backendConfig?: readonly string[];
  readonly nodeRole?: string;
  readonly drop?: readonly string[];
  readonly format: string;
}

/** The file to write. It has no text if there is an error. */
interface Generated {
  readonly text?: string;
  readonly problems: readonly LocatedProblem[];
  readonly policies?: readonly NodePolicy[];
  readonly imports?: Synthesis["imports"];
}

interface Output {
  readonly file: string;
  /** The options that no other output takes, by their flags. */
  readonly options?: Readonly<Record<string, keyof Options>>;
  generate(groups: readonly ManifestGroup[], options: Options): Generated | Promise<Generated>;
}

const TERRAFORM_FILE = "ivol.tf.json";

const OUTPUTS = {
  root: {
    file: TERRAFORM_FILE,
    options: { "--region": "region", "--backend": "backend", "--backend-config": "backendConfig" },
    generate: rootFile,
  },
  module: { file: TERRAFORM_FILE, generate: moduleFile },
  disks: { file: TERRAFORM_FILE, generate: disksFile },
  karpenter: { file: CLASSES_FILE, options: { "--node-role": "nodeRole" }, generate: nodeClassesFile },
} satisfies Record<string, Output>;

export const command: Subcommand<Options> = {
  summary: "write Terraform JSON, or Karpenter's EC2NodeClasses",
  description:
    `Writes the groups as ${TERRAFORM_FILE} in a folder, or as ${CLASSES_FILE}, and touches nothing else there. ` +
    "It needs no network and no credentials. It keeps the backend and region of the file that it replaces, and refuses " +
    "to leave out one of that file's groups. Exits 1, and writes nothing, if a manifest is invalid or lacks what a deploy needs.",
  examples: [
    "ivol synth groups.yaml --out infra",
    "ivol synth groups/ --out infra --region eu-west-1 --backend s3 \\\n    --backend-config bucket=state --backend-config key=db.tfstate",
    "ivol synth groups.yaml --as module --out modules/groups",
    "ivol synth groups.yaml --as karpenter --out karpenter",
  ],
  configure: (declared) =>
    declared
      .argument(...FILES_ARGUMENT)
      .requiredOption("--out <folder>", "the folder to write to")
      .addOption(
        new Option(
          "--as <kind>",
          "a root module, a child module, outputs for your own launch template, or EC2NodeClasses",
        )
          .choices(Object.keys(OUTPUTS))
          .default("root"),
      )
      .option("--cluster <name>", "the cluster of groups that name none")
      .option("--region <region>", "by default the kops Cluster's, or else Terraform takes it from its environment")
      .option("--backend <type>", "a Terraform backend; by default the state is kept in the folder")
      .option("--backend-config <key=value>", "a setting of the backend; may be repeated", repeated)
      .option("--node-role <name>", "the role of Karpenter's nodes; by default KarpenterNodeRole-CLUSTER", nonEmpty)
      .option(
        "--drop <what>",
        "give up something that the folder's file has: backend, region, root, group:NAME or retention:NAME; may be repeated",
        dropName,
      )
      .addOption(formatOption("json")),

  async run(paths, options, io) {
    refuseOptionsOfOtherOutputs(options);
    const output: Output = OUTPUTS[options.as];
    const cluster = clusterOf(options);
    const { groups, problems: read } = groupsIn(await readSources(paths, io.stdin), cluster);
    const generated: Generated = hasErrors(read) ? { problems: [] } : await output.generate(groups, options);
    const { text, problems: found, policies } = generated;
    const imports = generated.imports && rootImports(generated.imports, options.out);
    const problems = [...read, ...found];
    remarkOn(problems, io);

    const file = text === undefined ? null : join(options.out, output.file);
    if (file !== null) {
      replaceFile(file, text as string);
      for (const caveat of caveatsOf(groups, io)) io.remark(caveat);
    }
    if (options.format === "json") io.print(jsonText({ file, problems: problemsJson(problems), policies, imports }));
    else if (file !== null) {
      // What is printed for a module is HCL, which can go straight into a file of the root module.
      const wrote = printable(
        `${options.as === "module" ? "# " : ""}Wrote ${counted(groups.length, "group")} to ${file}`,
      );
      io.print([wrote, ...(policies ?? []).map(policyText), ...importsText(imports ?? [])].join("\n\n"));
    }
    return file === null ? EXIT.found : EXIT.nothingFound;
  },
};

function refuseOptionsOfOtherOutputs(options: Options): void {
  for (const [kind, output] of Object.entries<Output>(OUTPUTS)) {
    const [flag] = Object.entries(output.options ?? {}).find(([, name]) => options[name] !== undefined) ?? [];
    if (flag !== undefined && kind !== options.as) throw new UserError(`${flag} can be used only with --as ${kind}.`);
  }
}

async function inTerraform(synthesise: () => Promise<Synthesis>): Promise<Generated> {
  requirePeers("synth");
  const { module, ...rest } = await synthesise();
  return { text: module && `${JSON.stringify(module, null, 2)}\n`, ...rest };
}

/** The root module leaves out the provider and backend blocks that the user's own files in the folder already have. */
function rootFile(groups: readonly ManifestGroup[], options: Options): Promise<Generated> {
  const [named, region] = [backendOf(options), regionOf([options.region, ...groups.map((group) => group.region)])];
  const theirs = soleBlocksIn(options.out, TERRAFORM_FILE);
  const refuse = (flag: string, what: string, file: string): never => {
    throw new UserError(`${join(options.out, file)} already sets ${what}. Leave out ${flag}, or remove that block.`);
  };
  if (named && theirs.backend) refuse("--backend", "the backend", theirs.backend);
  if (options.region && theirs.provider) refuse("--region", "the AWS provider", theirs.provider);
  const earlier = earlierTerraform(groups, options, (file) =>
    region && file.region && region !== file.region && !theirs.provider
      ? [
          {
            name: "region",
            reason: `It is for ${file.region}. In ${region}, Terraform would find none of its resources, and create them all again. For a second region, pass another folder as --out.`,
          },
        ]
      : [],
  );
  // Without its backend, Terraform would start from an empty state.
  const keeps = (name: string): boolean => !options.drop?.includes(name);
  const settings = {
    backend: named ?? (keeps("backend") && !theirs.backend ? earlier.backend : undefined),
    region: region ?? (keeps("region") ? earlier.region : undefined),
    present: { provider: Boolean(theirs.provider), requiredProviders: Boolean(theirs.requiredProviders) },
  };
  return inTerraform(async () => (await import("../constructs/terraform-json")).rootModule(groups, settings));
}

function moduleFile(groups: readonly ManifestGroup[], options: Options): Promise<Generated> {
  const reason =
    "It is a root module. A child module has no backend or provider, so Terraform would lose its state here. Pass another folder as --out.";
  earlierTerraform(groups, options, ({ isRoot }) => (isRoot ? [{ name: "root", reason }] : []));
  return inTerraform(async () => (await import("../constructs/child-module")).childModule(groups));
}

function disksFile(groups: readonly ManifestGroup[], { out }: Options): Promise<Generated> {
  const file = join(out, TERRAFORM_FILE);
  if (readSynthesisedFile(file, TAG.group).groups.length > 0) {
    throw new UserError(
      `${file} declares groups, and --as disks writes only outputs, so the next apply would destroy them. Pass another folder as --out.`,
    );
  }
  return inTerraform(async () => (await import("../constructs/disks-module")).disksModule(groups));
}

/** Reads the file that is about to be replaced, and refuses to lose its groups or what `otherDrops` finds. */
function earlierTerraform(
  groups: readonly ManifestGroup[],
  { out, drop }: Options,
  otherDrops: (file: SynthesisedFile) => Drop[],
): SynthesisedFile {
  const path = join(out, TERRAFORM_FILE);
  const file = readSynthesisedFile(path, TAG.group);
  const lostGroups = droppedGroups(file.groups, groups, "Applying the new file would destroy that group.");
  refuseDrops(path, [...otherDrops(file), ...lostGroups], drop);
  return file;
}

function clusterOf({ cluster }: Options): string | undefined {
  const [problem] = cluster === undefined ? [] : checkShape(CLUSTER_NAME, cluster, []).problems;
  if (problem !== undefined) throw new UserError(`--cluster: ${problem.message} ${problem.fix}`);
  return cluster;
}

function backendOf({ backend, backendConfig = [] }: Options): UnknownRecord | undefined {
  if (backend === undefined && backendConfig.length === 0) return undefined;
  if (backend === undefined || !/^[a-z0-9_]+$/.test(backend)) {
    throw new UserError(`--backend takes a backend's type; got ${quoted(backend)}. Write, for example, --backend s3.`);
  }
  const settings = backendConfig.map((setting) => {
    const [, key, value] = /^(\w+)=(.*)$/s.exec(setting) ?? [];
    if (key !== undefined) return [key, value];
    throw new UserError(`--backend-config takes key=value; got ${quoted(setting)}. Write, for example, bucket=state.`);
  });
  return { [backend]: Object.fromEntries(settings) as UnknownRecord };
}
