import { Option } from "commander";
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { storedProgram } from "../bootstrap/stored-program";
import { taggingContext } from "../bootstrap/tagging";
import { composeUserData, userDataFor } from "../bootstrap/user-data";
import { EXAMPLE_NAMES, type ExampleName, exampleProject, manifestProject } from "../init/project";
import { createFile } from "../input/write";
import { readSources } from "../manifest/files";
import { printable, wrapped } from "../report/terminal";
import { checkDeployable } from "../spec/deployable";
import type { Group } from "../spec/group";
import type { Problem } from "../spec/problem";
import { shellCommand } from "../text/shell";
import { UserError } from "../text/user-error";
import { listed } from "../text/wording";
import { EXIT, type Subcommand } from "./command";
import { caveatsOf, groupsIn, regionOf, remarkOn } from "./manifest-input";
import { PACKAGE_ROOT, packageManifest, PEERS, testedVersions } from "./package-manifest";

interface Options {
  readonly from?: readonly string[];
  readonly example?: ExampleName;
}

export const command: Subcommand<Options> = {
  summary: "write a small cdktf project",
  description:
    "Writes a cdktf project with one example manifest, or with copies of yours, and prints the next commands. " +
    "It overwrites nothing. Exits 1, and writes nothing, if your manifests can't be deployed.",
  examples: [
    "ivol init my-disks",
    "ivol init my-database --example postgres",
    "kops get -o yaml | ivol init my-disks --from -",
  ],
  configure: (declared) =>
    declared
      .argument("[folder]", "where to write; by default here")
      .option("--from <file...>", "kops's or ivol's manifests, or folders of them; - reads standard input")
      .addOption(
        new Option("--example <name>", "a complete project instead: postgres is PostgreSQL on three slots")
          .choices(EXAMPLE_NAMES)
          .conflicts("from"),
      ),

  async run([folder = "."], { from, example }, io) {
    const sources = await readSources(from ?? [], io.stdin);
    const { groups, problems } = from ? groupsIn(sources) : { groups: [], problems: [] };
    const missing = groups.flatMap((group) =>
      [...checkDeployable(group), ...userDataProblems(group)].map(group.locate),
    );
    if (!remarkOn([...problems, ...missing], io)) return EXIT.found;
    const clusters = [...new Set(groups.map((group) => String(group.cluster)))];
    if (clusters.length > 1)
      throw new UserError(`The input is for ${listed(clusters, "and")}. Create a separate project for each cluster.`);

    const { files, stacks } = example
      ? exampleProject(example)
      : manifestProject(sources, regionOf(groups.map((group) => group.region)));
    const inTheWay = files.filter(({ path, optional }) => !optional && existsSync(join(folder, path)));
    if (inTheWay.length > 0) {
      const paths = inTheWay.map(({ path }) => join(folder, path));
      throw new UserError(`Nothing was written, so as not to overwrite ${listed(paths, "and")}. Name another folder.`);
    }
    const written = files.filter(({ path }) => !existsSync(join(folder, path)));
    for (const { path, text } of written) createFile(join(folder, path), text);

    for (const caveat of caveatsOf(groups, io)) io.remark(`${caveat}\n`);
    const commands = (lines: readonly string[][]): string[] =>
      lines.map((words) => `  ${printable(shellCommand(words))}`);
    const names = written.map(({ path }) => path);
    io.print(
      [
        wrapped(`Wrote ${listed(names, "and")}. Next:`, io.columns),
        ...commands([...installSteps(folder), ["npx", "ivol", "show", "manifests"]]),
        "Then, with Terraform installed, and AWS credentials and AWS_REGION set:",
        ...commands(stacks.map((stack) => ["npx", "cdktf", "deploy", ...(stacks.length > 1 ? [stack] : [])])),
      ].join("\n"),
    );
    return EXIT.nothingFound;
  },
};

/** A slot's guest script holds ids that only Terraform knows, so for slots only the user's own parts are checked here. */
function userDataProblems(group: Group): Problem[] {
  if (group.spec.slots !== undefined) return composeUserData([], group.spec.additionalUserData).problems;
  return userDataFor(group.spec, { ...taggingContext(group), object: storedProgram(group)?.object }).problems;
}

/** A project that lacks this package gets a tarball of the very copy that is running, wherever that came from. */
function installSteps(folder: string): string[][] {
  const { name, version } = packageManifest();
  const hasPackage = existsSync(join(folder, "node_modules", name));
  const packages = testedVersions([...Object.keys(PEERS), "cdktf-cli", "tsx"]);
  return [
    ...(resolve(folder) === process.cwd() ? [] : [["cd", folder.replace(/^-/, "./-")]]),
    ...(hasPackage ? [] : [["npm", "pack", "--silent", PACKAGE_ROOT]]),
    ["npm", "install", ...(hasPackage ? [] : [`./${name}-${version}.tgz`]), ...packages],
  ];
}
