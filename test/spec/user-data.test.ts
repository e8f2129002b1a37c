import { checkSpec } from "../../src/spec/check";
import { formatPath } from "../../src/spec/problem";

const MOUNTED = { volumes: [{ device: "/dev/xvdd", size: 1 }], volumeMounts: [{ device: "/dev/xvdd", path: "/data" }] };
const problems = (part, disks: object = MOUNTED) =>
  checkSpec(
    {
      ...disks,
      additionalUserData: [{ name: "00-init.sh", type: "text/x-shellscript", content: "#!/bin/sh", ...part }],
    },
    { isToken: (value) => value === "TOKEN" },
  );
const multipart = (name: string, newline = "\n") => ({
  name: "all",
  type: "multipart/mixed",
  content: [
    ...["MIME-Version: 1.0", 'Content-Type: multipart/mixed; boundary="b"', ""],
    ...["--b", "Content-Type: text/x-shellscript", "", "#!/bin/sh"],
    ...[
      "--b",
      "Content-Type: text/x-shellscript",
      `Content-Disposition: attachment; filename="${name}"`,
      "",
      "#!/bin/sh",
    ],
    "--b--",
  ].join(newline),
});

test.each([
  [{}, "name"],
  [{ name: "0.sh" }, "name"],
  [{ name: ".setup" }, "name"],
  [{ name: "00-Zap.sh" }, "name"],
  [{ name: "~00-init.sh" }, "name"],
  [{ content: "TOKEN" }, "name"],
  [{ type: "text/plain" }, "name"],
  [{ type: "text/jinja2", content: "## template: jinja\n#!/bin/sh" }, "name"],
  [{ name: "zz.sh", type: "text/x-shellscript-per-boot" }, "type"],
  [multipart("00-init.sh"), "content"],
  [multipart("00-init.sh", "\r\n"), "content"],
])("the part %j runs before the disks are ready, and gets a warning at its %s", (part, field) => {
  expect(problems(part).map(({ severity, rule, path }) => [severity, rule, formatPath(path)])).toEqual([
    ["warning", "script-before-disks", `additionalUserData[0].${field}`],
  ]);
});

test.each([
  { name: "00-join.sh" },
  { name: "00_init.sh" },
  { name: "# setup.sh" },
  { name: "TOKEN" },
  { type: "text/cloud-config", content: "#cloud-config" },
  { type: "text/plain", content: "#cloud-config" },
  { type: "text/cloud-boothook" },
  { ...multipart("10-init.sh"), name: "00-all" },
])("the part %j gets no warning", (part) => {
  expect(problems(part)).toEqual([]);
});

test("the name that the warning offers ends it", () => {
  const [name] = /\S+\.sh/.exec(problems({})[0]!.fix!)!;
  expect(problems({ name })).toEqual([]);
});

test.each([
  [{ volumes: [{ device: "/dev/xvdd", size: 1, deleteOnTermination: true, persistentVolume: {} }] }, 1],
  [{ localVolumes: [{ name: "a", sparseLoopDevice: { size: "1Gi" } }] }, 1],
  [{ volumes: [{ device: "/dev/xvdd", size: 1, persistent: true }], slots: [{ name: "a", subnet: "s" }] }, 1],
  [{ volumes: [{ device: "/dev/xvdd", size: 1, deleteOnTermination: false }] }, 0],
])("the order matters only with disks to prepare: %j gives %d", (disks, count) => {
  expect(problems({}, disks)).toHaveLength(count);
});
