// What users build on and store. Adding to these is free; a line that changes or goes breaks someone.
import { createHash } from "node:crypto";
import { join } from "node:path";
import ts from "typescript";
import { TAG } from "../../src/aws/tags";
import { buildProgram } from "../../src/cli/main";
import { ROOT } from "../testbed/files";
import { synthesize, userDataOf } from "../testbed/synth";

test("the exports of each entry point, and the members of its classes and interfaces", () => {
  const entries = ["index", "capacity/index", "mount-options/index"].map((name) => join(ROOT, `src/${name}.ts`));
  // The provider's types are large, and no name of ours depends on them.
  const host = ts.createCompilerHost({});
  const program = ts.createProgram(
    entries,
    { noLib: true, types: [] },
    { ...host, fileExists: (path) => !path.includes("node_modules") && host.fileExists(path) },
  );
  const checker = program.getTypeChecker();
  const isPublic = (member: ts.Symbol) =>
    !(ts.getCombinedModifierFlags(member.declarations![0]!) & ts.ModifierFlags.Private);
  const lines = entries.flatMap((entry) =>
    checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry)!)!).map((exported) => {
      const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
      const props = checker.getDeclaredTypeOfSymbol(symbol).getProperties();
      const members = [...(symbol.exports?.values() ?? []), ...props]
        .filter((member) => member.declarations !== undefined && !member.name.startsWith("__") && isPublic(member))
        .map((member) => member.name);
      return [`${entry.slice(ROOT.length + 1)} ${exported.name}`, ...members.sort()].join(" ");
    }),
  );
  expect(lines.sort().join("\n")).toMatchSnapshot();
});

test("the commands, with their arguments, flags and choices", async () => {
  const program = await buildProgram(undefined, {} as never, () => undefined);
  const lines = program.commands.map((command) =>
    [
      `${command.name()} ${command.usage()}`,
      ...command.options.map(({ flags, argChoices }) => `  ${flags}${argChoices ? ` ${argChoices.join("|")}` : ""}`),
    ].join("\n"),
  );
  expect(lines.join("\n")).toMatchSnapshot();
});

test("the tag keys", () => {
  expect(TAG).toMatchSnapshot();
});

test("the Terraform addresses and AWS names", () => {
  const volumes = [{ device: "/dev/xvdd", size: 1, deleteOnTermination: false }];
  const { resource } = synthesize({
    db: { volumes, iam: { managedPolicyArns: ["arn:aws:iam::aws:policy/Example"] } },
    "1.old": { launch: "LaunchConfiguration", volumes },
    safe: { volumes, backup: { every: "6h", keep: "1d" }, undelete: "1d" },
    pg: { slots: [{ name: "a", subnet: "subnet-1" }], volumes: [{ device: "/dev/xvdd", size: 1, persistent: true }] },
  });
  const lines = Object.keys(resource).flatMap((type) =>
    Object.keys(resource[type]).map((name) => {
      const inAws = resource[type][name].name ?? resource[type][name].name_prefix;
      return `${type}.${name}${inAws ? ` ${inAws}` : ""}`;
    }),
  );
  expect(lines.sort().join("\n")).toMatchSnapshot();
});

// Changed user data replaces the instances of a group with a refresh. A release may change it, and must say so.
test("the bytes of the user data", () => {
  const text = userDataOf({
    volumes: [
      { device: "/dev/xvdd", size: 1, deleteOnTermination: false, persistentVolume: { mode: "Block" } },
      { device: "/dev/xvde", size: 1 },
    ],
    volumeMounts: [{ device: "/dev/xvde", path: "/data" }],
    localVolumes: [{ name: "a", sparseLoopDevice: { size: "1Gi" } }],
  });
  expect(createHash("sha256").update(text!).digest("hex")).toMatchSnapshot();
});
