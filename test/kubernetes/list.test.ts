import { stringify } from "yaml";
import { kubernetesObjects } from "../../src/kubernetes/list";

const read = async (text: string) => kubernetesObjects({ name: "list", text }, "kubectl get pv");
const items = ["a", "b"].map((name) => ({
  apiVersion: "v1",
  kind: "PersistentVolume",
  metadata: { annotations: { applied: '{"kind":"\\"}["}\n' }, name },
}));
const list = { apiVersion: "v1", items, kind: "List" };
const json = JSON.stringify(list, null, 4);
const yaml = stringify(list, { indentSeq: false });
const WARNINGS = "$ kubectl get pv\nWarning: v1: old\nE0101 10:00:00.000000 1 memcache.go:287] no list: {x}\n";

test.each([
  ["a list in JSON", json],
  ["a list in YAML", yaml],
  ["JSON below warnings, with CRLF", (WARNINGS + json).replaceAll("\n", "\r\n")],
  ["YAML below warnings, with CRLF", (WARNINGS + yaml).replaceAll("\n", "\r\n")],
  ["YAML in a Markdown fence, with bare CRs", `\`\`\`yaml\n${yaml}\`\`\`\n`.replaceAll("\n", "\r")],
  ["indented JSON", json.replace(/^/gm, "  ")],
  ["one JSON object after another", items.map((item) => JSON.stringify(item)).join("")],
  ["a bare array", JSON.stringify(items)],
  ["YAML documents, some empty", `---\n# none\n---\n${items.map((item) => stringify(item)).join("---\n")}---\n`],
  ["YAML in flow style", `---\n${stringify(list, { collectionStyle: "flow" })}`],
  [
    "the API server's own list",
    JSON.stringify({ kind: "PersistentVolumeList", items: items.map((item) => ({ ...item, kind: undefined })) }),
  ],
])("the objects are found in %s", async (_, text) => {
  expect(await read(text)).toEqual(items);
});

test("an empty list has no objects", async () => {
  expect(await read('No resources found\n{"kind":"List","items":[]}')).toEqual([]);
});

test.each([
  ["JSON", json, json.length],
  ["YAML", yaml, yaml.trimEnd().length],
])("%s that is cut off anywhere is refused", async (_, text, length) => {
  for (let end = 0; end < length; end++) await expect(read(text.slice(0, end))).rejects.toThrow(/^list[: ]/);
});

test("JSON that has lost its first lines is refused", async () => {
  const lines = json.split("\n");
  for (let start = 1; start < lines.length; start++) {
    await expect(read(lines.slice(start).join("\n"))).rejects.toThrow(/^list[: ]/);
  }
});

test.each([
  ["nothing", " \n", "list is empty. Expected the output of `kubectl get pv`."],
  ["half of the JSON", json.slice(0, 90), "list:5: the JSON is cut off"],
  ["edited JSON", json.replace('"v1",', '"v1"'), "list:3: this is not valid JSON"],
  ["a list of an altered kind", '{"items":[],"kind":"list"}', 'has `items` under the kind "list"'],
  ["an item of an altered kind", yaml.replace("PersistentVolume", "persistentvolume"), "`PersistentVolume` belongs"],
  ["the same in wide letters", json.replace("PersistentVolume", "ＰersistentVolume."), "`PersistentVolume` belongs"],
  ["a short name for a kind", yaml.replace("PersistentVolume", "PVC"), "`PersistentVolumeClaim` belongs"],
  ["a second list that is cut off", `${json}\n${json.slice(0, 90)}`, "cut off"],
  ["kubectl's table", "NAME   CAPACITY\na      1Gi\n", "is kubectl's table"],
  ["Ceph's table", "--- RAW STORAGE ---\nCLASS  SIZE\n", "is a report from Ceph"],
  ["YAML lists without a separator", yaml + yaml, "Put `---` between documents"],
  ["a list that kubectl could not complete", `${json}\nError from server (Forbidden): no pvc\n`, "(Forbidden): no pvc"],
  ["the same in YAML", `${yaml}Error from server (Forbidden): no pvc\n`, "(Forbidden): no pvc"],
  ["one page of a list", JSON.stringify({ ...list, metadata: { continue: "x" } }), "only one page"],
  ["the API server's refusal", '{"kind":"Status","status":"Failure","message":"Unauthorized"}', "Unauthorized"],
  ["too much YAML", yaml + "#".repeat(2 ** 24), "the limit for YAML"],
])("%s is refused with the cause", async (_, text, cause) => {
  await expect(read(text)).rejects.toThrow(cause);
});
