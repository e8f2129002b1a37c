import { readFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { ROOT, scratchFile } from "../testbed/files";
import { inRelease } from "../testbed/release";

const ENTRY_POINTS = ["", "/capacity", "/mount-options"];
const PROGRAM = join(__dirname, "fixtures/program.ts");

const entryPoints = (name: string, folder: string) =>
  Object.fromEntries(ENTRY_POINTS.map((entry) => [`${name}${entry}`, [join(folder, entry, "index")]]));

/** Compiles one file, in which the package is the code in `folder`, and `release` is the last release. */
function compile(file: string, folder: string) {
  return ts.createProgram([file], {
    strict: true,
    target: ts.ScriptTarget.ES2023,
    lib: ["lib.es2023.d.ts"],
    module: ts.ModuleKind.CommonJS,
    types: [],
    paths: { ...entryPoints("cdktf-instance-volumes", folder), ...entryPoints("release", inRelease("dist")) },
  });
}

function errorsIn(file: string, folder: string) {
  const program = compile(file, folder);
  const source = program.getSourceFile(file)!;
  return [...program.getSyntacticDiagnostics(source), ...program.getSemanticDiagnostics(source)].map(
    ({ start, messageText }) => {
      const line = readFileSync(file, "utf8").split("\n")[source.getLineAndCharacterOfPosition(start!).line];
      return `${line}\n${ts.flattenDiagnosticMessageText(messageText, "\n")}`;
    },
  );
}

/** Statements that compile only if each of an entry point's released interfaces and functions serves as it did. */
function usesOf(entry: string) {
  const file = inRelease(`dist${entry}/index.d.ts`);
  const program = ts.createProgram([file], { noLib: true, types: [] });
  const checker = program.getTypeChecker();
  return checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)!)!).flatMap((exported) => {
    const { flags } = checker.getAliasedSymbol(exported);
    const [before, now] = ["release", "cdktf-instance-volumes"].map(
      (name) => `import("${name}${entry}").${exported.name}`,
    );
    if (flags & ts.SymbolFlags.Function) return [`(given: typeof ${now}): typeof ${before} => given;`];
    // A class with private members is like no other, so the program uses those one member at a time.
    if (flags & ts.SymbolFlags.Class) return [];
    return [
      `(written: ${before}): ${now} => written;`,
      `(read: ${now}): ${before} => read;`,
      `(everyProp: Required<${now}>): Required<${before}> => everyProp;`,
    ];
  });
}

test("a program that compiles against the last release compiles against today's code", () => {
  expect(errorsIn(PROGRAM, inRelease("dist"))).toEqual([]);
  expect(errorsIn(PROGRAM, join(ROOT, "src"))).toEqual([]);
});

test("the capacity and mount option functions take and return the types that they did", () => {
  const uses = ENTRY_POINTS.slice(1).map(usesOf);
  expect(uses).not.toContainEqual([]);
  expect(errorsIn(scratchFile("uses.ts", uses.flat().join("\n")), join(ROOT, "src"))).toEqual([]);
});
