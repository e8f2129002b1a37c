import { parseAllDocuments } from "yaml";
import { clusterManifest } from "../../src/bootstrap/cluster";

// kubectl reads YAML 1.1, in which a bare `no` is a boolean.
const objectsOf = (...specs) =>
  parseAllDocuments(clusterManifest(specs.map((spec) => ({ name: "db", spec }))), { version: "1.1" }).map((document) =>
    document.toJS(),
  );
const classesOf = (...specs) =>
  objectsOf(...specs)
    .filter(({ kind }) => kind === "StorageClass")
    .map(({ metadata }) => metadata.name);
const inClass = (storageClassName: string) => ({ device: "/dev/xvdd", persistentVolume: { storageClassName } });

test("there is one class for each name that a group uses or lists, and the default", () => {
  expect(classesOf()).toEqual(["ivol"]);
  expect(
    classesOf(
      { volumes: [inClass("fast"), { device: "/dev/xvde" }], storageClasses: [{ name: "listed" }] },
      { volumes: [inClass("fast")], localVolumes: [{ name: "a", persistentVolume: { storageClassName: "dev" } }] },
    ),
  ).toEqual(["dev", "fast", "ivol", "listed"]);
});

test.each(["no", "1e3", "007", "null", 'a"\n---\nkind: Pod', "$&", "{{class}}"])("the class %j stays text", (name) => {
  expect(classesOf({ volumes: [inClass(name)] })).toEqual(["ivol", name].sort());
});

test("the policy comes first, and the right that it confines last", () => {
  const names = objectsOf({}).map(({ kind, metadata }) => `${kind} ${metadata.name}`);
  expect(names).toEqual([
    "ValidatingAdmissionPolicy ivol-node-volumes",
    "ValidatingAdmissionPolicyBinding ivol-node-volumes",
    "StorageClass ivol",
    "ClusterRole ivol:class:ivol",
    "ClusterRoleBinding ivol:class:ivol",
    "ClusterRole ivol:node-volumes",
    "ClusterRoleBinding ivol:node-volumes",
  ]);
});
