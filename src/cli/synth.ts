import { join } from "node:path";
import { replaceFile } from "../input/write";
import { jsonText } from "../report/json";
import { printable } from "../report/terminal";
import { CLUSTER_NAME } from "../spec/group";
import { checkShape } from "../spec/shape";
import type { UnknownRecord } from "../text/parsed";
import { UserError } from "../text/user-error";
import { counted, quoted } from "../text/wording";
import { EXIT, type ExitCode, formatOption, repeated, type Subcommand } from "./command";
import { caveatsOf, FILES_ARGUMENT, problemsJson, readGroups, regionOf, remarkOn } from "./manifest-input";
import { requirePeers } from "./package-manifest";

interface Options {
  readonly out: string;
  readonly cluster?: string;
  readonly region?: string;
  readonly backend?: string;
  readonly backendConfig?: readonly string[];
  readonly format: string;
}

const OUTPUT_FILE = "ivol.tf.json";

export const command: Subcommand<Options> = {
  summary: "write Terraform JSON for the groups",
  description:
    `Writes the groups as ${OUTPUT_FILE} in a folder, and touches nothing else there. It needs no network and no ` +
    "credentials. Exits 1, and writes nothing, if a manifest is invalid or lacks what a deploy needs.",
  examples: [
    "ivol synth groups.yaml --out infra",
    "ivol synth groups/ --out infra --region eu-west-1 --backend s3 \\\n    --backend-config bucket=state --backend-config key=db.tfstate",
  ],
  configure: (declared) =>
    declared
      .argument(...FILES_ARGUMENT)
      .requiredOption("--out <folder>", "where to write")
      .option("--cluster <name>", "the cluster of groups that name none")
      .option("--region <region>", "by default the kops Cluster's, or else Terraform takes it from its environment")
      .option("--backend <type>", "a Terraform backend; by default the state is kept in the folder")
      .option("--backend-config <key=value>", "a setting of the backend; may be repeated", repeated)
      .addOption(formatOption("json")),

  async run(paths, options, io) {
    const backend = backendOf(options);
    const { groups, problems } = await readGroups(paths, io, clusterOf(options));
    const result = (file: string | null, all = problems): ExitCode => {
      if (options.format === "json") io.print(jsonText({ file, problems: problemsJson(all) }));
      else if (file !== null) io.print(printable(`Wrote ${counted(groups.length, "group")} to ${file}`));
      return file === null ? EXIT.found : EXIT.nothingFound;
    };
    if (!remarkOn(problems, io)) return result(null);

    const region = regionOf([options.region, ...groups.map((group) => group.region)]);
    requirePeers("synth");
    const { terraformJson } = await import("../constructs/terraform-json");
    const { module, problems: late } = terraformJson(groups, { backend, region });
    if (!remarkOn(late, io)) return result(null, [...problems, ...late]);

    const file = join(options.out, OUTPUT_FILE);
    replaceFile(file, `${JSON.stringify(module, null, 2)}\n`);
    for (const caveat of caveatsOf(groups, io)) io.remark(caveat);
    return result(file, [...problems, ...late]);
  },
};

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
