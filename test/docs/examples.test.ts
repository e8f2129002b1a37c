import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import ts from "typescript";
import { buildProgram } from "../../src/cli/main";
import { ivol } from "../testbed/cli";
import { ROOT } from "../testbed/files";
import { newStack, terraformOf } from "../testbed/synth";

const PAGES = [
  "README.md",
  "CHANGELOG.md",
  ...readdirSync(join(ROOT, "docs"), { recursive: true, encoding: "utf8" }).flatMap((name) =>
    name.endsWith(".md") ? `docs/${name}` : [],
  ),
];
const read = (page: string) => readFileSync(join(ROOT, page), "utf8");

/** Each fenced block of these languages, as a place and a text. */
const blocks = (...languages: string[]) =>
  PAGES.flatMap((page) =>
    [...read(page).matchAll(/^( *)```(\w*)\n([^]*?)^\1```/gm)]
      .filter((match) => languages.includes(match[2]!))
      .map((match) => [`${page}:${read(page).slice(0, match.index).split("\n").length}`, match[3]!] as const),
  );

test.each(blocks("yaml").filter(([, text]) => /kind: InstanceGroup|^(spec|volumes):[^]*device:/m.test(text)))(
  "the manifest at %s is valid",
  async (_, stdin) => {
    const { json } = await ivol(["validate", "-", "--format", "json"], { stdin });
    expect(json.problems.filter(({ severity }) => severity === "error")).toEqual([]);
  },
);

test("every TypeScript example compiles in strict mode", () => {
  const stack = 'declare const stack: import("cdktf").TerraformStack;';
  const files = new Map(
    blocks("ts").map(([place, text]) => [join(ROOT, `${place}.ts`), `${text}\n${stack}\nexport {};`]),
  );
  const options = {
    strict: true,
    skipLibCheck: true,
    target: ts.ScriptTarget.ES2023,
    module: ts.ModuleKind.CommonJS,
    paths: { "cdktf-instance-volumes": [join(ROOT, "src")], "cdktf-instance-volumes/*": [join(ROOT, "src/*")] },
  };
  const host = ts.createCompilerHost(options);
  host.readFile = (path) => files.get(path) ?? ts.sys.readFile(path);
  const program = ts.createProgram([...files.keys()], options, host);
  const errors = [...files.keys()].flatMap((path) => {
    const source = program.getSourceFile(path)!;
    const found = [...program.getSyntacticDiagnostics(source), ...program.getSemanticDiagnostics(source)];
    return found.map(({ messageText }) => `${path}: ${ts.flattenDiagnosticMessageText(messageText, "\n")}`);
  });
  expect(files.size).toBeGreaterThan(0);
  expect(errors).toEqual([]);
});

test.each(blocks("ts"))("the code at %s runs", (_, text) => {
  const stack = newStack();
  const { outputText } = ts.transpileModule(text, { compilerOptions: { module: ts.ModuleKind.CommonJS } });
  const load = (name: string) => jest.requireActual(name.replace(/^cdktf-instance-volumes/, join(ROOT, "src")));
  const cwd = process.cwd();
  process.chdir(ROOT);
  try {
    new Function("require", "exports", "stack", "console", outputText)(load, {}, stack, { log: () => undefined });
  } finally {
    process.chdir(cwd);
  }
  expect("resource" in terraformOf(stack)).toBe(text.includes("(stack, "));
});

const commandLines = [
  ...blocks("sh", "console").flatMap(([place, text]) =>
    [...text.replace(/\\\n/g, " ").matchAll(/(?:^|\| |\$ |npx )ivol ([^|>#\n]*)/gm)].map((match) => [
      place,
      match[1]!.trim(),
    ]),
  ),
  ...PAGES.flatMap((page) =>
    [...read(page).matchAll(/`ivol ([a-z]+ [^`]*--[^`]*)`/g)].map((match) => [page, match[1]!]),
  ),
];

test.each(commandLines)("at %s, `ivol %s` has a real command and real flags", async (_, line) => {
  const [name, ...words] = line!.split(/\s+/);
  const program = await buildProgram(undefined, {} as never, () => undefined);
  const command = name!.startsWith("-") ? program : program.commands.find((each) => each.name() === name);
  const known = [...command!.options.map((option) => option.long), "--help"];
  expect(words.filter((word) => /^--\w/.test(word) && !known.includes(word.split("=")[0]))).toEqual([]);
});

test.each(PAGES)("the links in %s lead somewhere", (page) => {
  const anchors = (path: string) =>
    [...readFileSync(path, "utf8").matchAll(/^#+ (.*)/gm)].map((match) =>
      match[1]!
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const broken = [...read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].filter(([, file, anchor]) => {
    const path = file ? join(ROOT, dirname(page), file) : join(ROOT, page);
    return !existsSync(path) || (anchor !== "" && !anchors(path).includes(anchor!));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test("the README lists every page", () => {
  expect(PAGES.slice(1).filter((page) => !read("README.md").includes(`](${page})`))).toEqual([]);
});
