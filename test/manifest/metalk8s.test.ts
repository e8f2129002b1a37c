import { metalk8sHosts } from "../../src/manifest/dialects/metalk8s";
import { formatPath } from "../../src/spec/problem";
import { read } from "./manifests";

const volume = (name: string, spec: string) =>
  `apiVersion: storage.metalk8s.scality.com/v1alpha1\nkind: Volume\nmetadata: { name: ${name} }\nspec: { ${spec} }\n`;
const CLASS = `kind: StorageClass\nmetadata: { name: fast }\nmountOptions: [noatime]\nparameters: { fsType: xfs, mkfsOptions: '["-K"]' }\n`;

function hosts(...texts: string[]) {
  const manifests = read(...texts);
  return metalk8sHosts(manifests.documents);
}

test("each node's Volumes become local volumes, with the classes that they name", () => {
  const found = hosts(
    volume(
      "a",
      "nodeName: n1, storageClassName: fast, sparseLoopDevice: { size: 1073741824 }, template: { metadata: { labels: { app: x } } }",
    ),
    volume("b", "nodeName: n2, storageClassName: raw, mode: Block, lvmLogicalVolume: { vgName: vg, size: 1Gi }"),
    CLASS,
  );
  expect(found).toEqual([
    {
      node: "n1",
      problems: [],
      spec: {
        localVolumes: [
          {
            name: "a",
            sparseLoopDevice: { size: "1073741824" },
            persistentVolume: { storageClassName: "fast", labels: { app: "x" } },
          },
        ],
        storageClasses: [{ name: "fast", fsType: "xfs", mkfsOptions: ["-K"], mountOptions: ["noatime"] }],
      },
    },
    {
      node: "n2",
      problems: [],
      spec: {
        localVolumes: [
          {
            name: "b",
            lvmLogicalVolume: { vgName: "vg", size: "1Gi" },
            persistentVolume: { mode: "Block", storageClassName: "raw" },
          },
        ],
        storageClasses: [],
      },
    },
  ]);
});

test.each([
  ["mode: block, rawBlockDevice: { devicePath: /dev/vdb }", CLASS, "error 0.yaml spec.mode"],
  ["mdoe: Block, rawBlockDevice: { devicePath: /dev/vdb }", CLASS, "error 0.yaml spec.mdoe"],
  ["rawBlockDevice: { devicePath: <device> }", CLASS, "error 0.yaml spec.rawBlockDevice.devicePath"],
  ["mode: Block", CLASS, "error 0.yaml spec"],
  ["sparseLoopDevice: { size: 1Gi }", CLASS.replace("xfs", "zfs"), "error 1.yaml parameters.fsType"],
  ["sparseLoopDevice: { size: 1Gi }", "kind: Other", "warning 0.yaml spec.storageClassName"],
])("a problem with `%s` is reported in MetalK8s's terms", (spec, storageClass, expected) => {
  const [host] = hosts(volume("a", `nodeName: n1, storageClassName: fast, ${spec}`), storageClass);
  expect(host!.problems.map(({ severity, file, path }) => `${severity} ${file} ${formatPath(path)}`)).toEqual([
    expected,
  ]);
});
