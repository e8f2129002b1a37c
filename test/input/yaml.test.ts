import { stringify } from "yaml";
import { parseGenerated } from "../../src/input/yaml/generated";
import { parseHandwritten } from "../../src/input/yaml/handwritten";
import { manifest } from "../manifest/manifests";
import { ivol } from "../testbed/cli";

const validate = (stdin: string) => ivol(["validate", "-", "--format", "json"], { stdin });
const PAST_1_MB = `# ${"x".repeat(2 ** 20)}\n`;

test("the two parsers give the same values, at the same places", () => {
  const text =
    "# a\nkind: List\nitems:\n- a: [1, 2.5, null, no]\n  b:\n    c: |\n      text\n---\n---\n- { d: False }\n";
  const paths = [
    [],
    ["kind"],
    ["items", 0],
    ["items", 0, "a", 3],
    ["items", 0, "b", "c"],
    ["items", 0, "x", 1],
    [0, "d"],
  ];
  const seen = (documents) =>
    documents.map(({ value, offsetOf }) => [value, value === null ? [] : paths.map((path) => offsetOf(path))]);
  expect(seen(parseGenerated(text))).toEqual(seen(parseHandwritten(text)));
});

test("a closing bracket under the start of its key is read", async () => {
  expect((await validate(manifest("volumes: [\n  { device: /dev/xvdd, size: 1 },\n]"))).json.problems).toEqual([]);
});

describe.each([
  ["a small file", ""],
  ["a file above 1 MB", PAST_1_MB],
])("in %s", (_, padding) => {
  test.each([
    ["brackets", `a: ${"[".repeat(20_000)}${"]".repeat(20_000)}`],
    ["JSON", `${'{"a":'.repeat(20_000)}1${"}".repeat(20_000)}`],
    ["dashes", `${"- ".repeat(20_000)}a`],
    ["indentation", Array.from({ length: 300 }, (_, depth) => `${" ".repeat(depth)}a:`).join("\n")],
  ])("deep nesting by %s is refused at a stated limit", async (_, text) => {
    expect((await validate(padding + text)).json.problems).toMatchObject([
      { rule: "too-deep", message: expect.stringContaining("more than 200 deep") },
    ]);
  });

  test("a key that is there twice among 20,000 is found", async () => {
    const keys = Array.from({ length: 20_000 }, (_, index) => `key${index}: a\n`).join("");
    expect((await validate(`${keys}key7: b\n${padding}`)).json.problems).toMatchObject([
      { rule: "duplicate-key", line: 20_001, message: expect.stringContaining("key7") },
    ]);
  });

  test("a problem in a list has its line", async () => {
    const volume = (option: string) => ({ kind: "PersistentVolume", spec: { local: {}, mountOptions: [option] } });
    const text = stringify({ items: [volume("ro"), volume("tls")], kind: "List" });
    expect((await validate(text + padding)).json.problems).toMatchObject([{ path: "spec.mountOptions[0]", line: 11 }]);
  });
});

test("above 1 MB a valid manifest may have aliases and merge keys", async () => {
  const text = manifest(
    "volumes:\n  - &first { device: /dev/xvdd, size: &size 10 }\n  - { <<: *first, device: /dev/xvde }\nrootVolumeSize: *size",
  );
  const { code, json } = await ivol(["show", "-", "--format", "json"], { stdin: text + PAST_1_MB });
  expect([code, json.groups[0].volumes.map(({ size }) => size)]).toEqual([0, [10, 10, 10]]);
});

test.each([
  [
    "a bomb",
    ["a0: &a0 [1]", ...Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]`)].join("\n"),
  ],
  ["a loop", "a: &a [*a]"],
])("above 1 MB %s of aliases is refused", async (_, text) => {
  expect((await validate(`${text}\n${PAST_1_MB}`)).json.problems).toMatchObject([{ rule: "alias-expansion" }]);
});

test.each([
  ["YAML", `kind: List\nitems: ${"[".repeat(20_000)}`],
  ["lists within lists", `${'{"kind":"List","items":['.repeat(20_000)}${"]}".repeat(20_000)}`],
])("`capacity` refuses deep nesting of %s at a stated limit", async (_, stdin) => {
  expect(await ivol(["capacity", "--volumes", "-"], { stdin })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("more than 200 deep"),
  });
});

test("more than 10,000 aliases are refused, though each has an anchor of its own", async () => {
  const text = Array.from({ length: 10_001 }, (_, index) => `- &a${index} a\n- *a${index}\n`).join("");
  expect((await validate(text)).json.problems).toMatchObject([{ rule: "alias-expansion" }]);
});

test("a plan that is nested too deeply is bad input, not a fault in ivol", async () => {
  const modules = `${'{"child_modules":['.repeat(50_000)}${"]}".repeat(50_000)}`;
  const stdin = `{"resource_changes":[],"prior_state":{"values":{"root_module":${modules}}}}`;
  expect(await ivol(["review", "-"], { stdin })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("levels deep"),
  });
});
