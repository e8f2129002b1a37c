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
// @ts-expect-error
new InstanceGroup(stack, "a", { cluster: "prod", launch: "?launch" });
// @ts-expect-error
new InstanceGroup(stack, "b", { cluster: "prod", volumes: [{ device: text, persistentVolume: { mode: "?mode" } }] });
// @ts-expect-error
new InstanceGroup(stack, "f", { cluster: "prod", volumeMounts: [{ device: text, path: text, filesystem: "?filesystem" }] });
// @ts-expect-error
InstanceGroup.fromManifest(stack, "g", text, { launch: "LaunchTemplat" });
new InstanceGroup(stack, "c", {
  cluster: text,
  rootVolumeType: "?rootVolumeType",
  volumes: [{ device: text, type: "?type" }, { device: text, type: text }],
});
const nodes: InstanceGroupProps = { cluster: text, launch: "EksNodeGroup", eks: { capacityType: text } };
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

test("a field that takes tokens takes any string, while a misspelt choice or prop does not compile", () => {
  expect(editor.getSemanticDiagnostics(FILE).map(({ messageText }) => messageText)).toEqual([]);
});
