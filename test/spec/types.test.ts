import { join } from "node:path";
import ts from "typescript";
import { VOLUME_TYPES } from "../../src/aws/volume-types";
import { LAUNCH_KINDS } from "../../src/spec/instances/launch-kinds";
import { ROOT } from "../testbed/files";

const FILE = join(ROOT, "main.ts");
const PROGRAM = `
import { InstanceGroup, type InstanceGroupProps } from "./src";
declare const stack: any;
declare const text: string;
new InstanceGroup(stack, "a", {
  cluster: "prod",
  launch: "?launch",
  rootVolumeType: "?rootVolumeType",
  volumes: [{ device: text, type: "?type", persistentVolume: { mode: "?mode" } }],
  volumeMounts: [{ device: text, path: text, filesystem: "?filesystem" }],
});
InstanceGroup.fromManifest(stack, "b", text, { launch: text });
new InstanceGroup(stack, "c", {
  cluster: text,
  launch: text,
  volumes: [{ device: text, type: text, persistentVolume: { mode: text } }],
  volumeMounts: [{ device: text, path: text, filesystem: text }],
});
const nodes: InstanceGroupProps<"EksNodeGroup"> = { cluster: text, launch: "EksNodeGroup", eks: { amiType: text } };
new InstanceGroup(stack, "nodes", nodes);
// @ts-expect-error
new InstanceGroup(stack, "d", { cluster: text, volumes: [{ device: text, sise: 1 }] });
// @ts-expect-error
new InstanceGroup(stack, "e", { cluster: text, launch: 1 });
`;

const readFile = (path: string) => (path === FILE ? PROGRAM : ts.sys.readFile(path));
const editor = ts.createLanguageService({
  getCompilationSettings: () => ({ strict: true, lib: ["lib.es2023.d.ts"], types: [] }),
  getScriptFileNames: () => [FILE],
  getScriptVersion: () => "1",
  getScriptSnapshot: (path) => ts.ScriptSnapshot.fromString(readFile(path) ?? ""),
  getCurrentDirectory: () => ROOT,
  getDefaultLibFileName: ts.getDefaultLibFilePath,
  fileExists: ts.sys.fileExists,
  readFile,
});

test.each([
  ["launch", Object.keys(LAUNCH_KINDS)],
  ["type", Object.keys(VOLUME_TYPES)],
  ["rootVolumeType", Object.keys(VOLUME_TYPES)],
  ["mode", ["Filesystem", "Block"]],
  ["filesystem", ["ext4", "xfs"]],
])("an editor completes %s", (field, choices) => {
  const offered = editor.getCompletionsAtPosition(FILE, PROGRAM.indexOf(`?${field}"`), {})?.entries ?? [];
  expect(offered.map(({ name }) => name).sort()).toEqual(choices.toSorted());
});

test("a plain string compiles for each of those, while a misspelt prop or a number does not", () => {
  expect(editor.getSemanticDiagnostics(FILE).map(({ messageText }) => messageText)).toEqual([]);
});
