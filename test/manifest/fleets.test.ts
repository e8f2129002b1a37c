// Karpenter's and eksctl's files, which `validate` and `show` read and nothing deploys.
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { parse } from "yaml";
import { readFleets } from "../../src/manifest/fleets";
import { groupsText, summariseStated } from "../../src/show/groups";
import { hasErrors } from "../../src/spec/problem";
import { ivol } from "../testbed/cli";
import { publicCases, scratch } from "../testbed/files";
import { DEPLOYABLE, manifest, read } from "./manifests";

/** `DEVICE SIZE TYPE IOPS/THROUGHPUT ENCRYPTED DELETED`, with `?` for what is unknown and `-` for what a type lacks. */
const line = ({ device, root, size, type, iops, throughput, encrypted, deleteOnTermination }) =>
  [root ? "root" : device, size, type, `${iops ?? "-"}/${throughput ?? "-"}`, encrypted, deleteOnTermination]
    .map((value) => value ?? "?")
    .join(" ");

async function shown(stdin: string | Buffer) {
  const { json } = await ivol(["show", "-", "--format", "json"], { stdin });
  return {
    volumes: json.groups.map(({ volumes }) => volumes.map(line).join(", ")),
    problems: json.problems.map(({ severity, rule, line, path }) => `${severity} ${rule} ${line} ${path}`),
    json,
  };
}

/** Its spec starts on line 5. */
const nodeClass = (spec: string, version = "v1") =>
  `apiVersion: karpenter.k8s.aws/${version}\nkind: EC2NodeClass\nmetadata: { name: db }\nspec:\n${spec.replace(/^/gm, "  ")}\n`;
const mapped = (ebs: string, device = "/dev/xvdd") =>
  nodeClass(
    `amiFamily: AL2023\nblockDeviceMappings:\n  - deviceName: ${device}\n    ebs: { ${ebs} }\ntags: { "ivol:disposable": ${device} }`,
  );

/** Its node group's fields start on line 6. */
const eksctl = (fields: string) =>
  `apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: { name: prod }\nmanagedNodeGroups:\n  - name: db\n${fields.replace(/^/gm, "    ")}\n`;

const IMAGE_ROOT = "root ? ? -/- ? ?";
const EKSCTL_ROOT = "root 80 gp3 3000/125 ? ?";

describe("an EC2NodeClass", () => {
  test.each([
    ["amiSelectorTerms: [{ alias: al2023@latest }]", "root 20 gp3 3000/125 true ?"],
    ["amiFamily: Bottlerocket", "root 4 gp3 3000/125 true ?, /dev/xvdb 20 gp3 3000/125 true ?"],
    ["amiFamily: Windows2022\nblockDeviceMappings:", "root 50 gp3 3000/125 true ?"],
    ["amiFamily: Custom", IMAGE_ROOT],
  ])("with no mappings and %j has Karpenter's defaults", async (spec, volumes) => {
    expect(await shown(nodeClass(spec))).toMatchObject({ volumes: [volumes], problems: [] });
  });

  test.each([
    ["volumeSize: 100G", "94 ? -/- ? ?"],
    ["volumeSize: 2Ti, volumeType: gp3, deleteOnTermination: false", "2048 gp3 3000/125 ? false"],
    ["snapshotID: snap-1, encrypted: true", "? ? -/- true ?"],
  ])("with %j shows what is stated, and the rest as unknown", async (ebs, volume) => {
    expect(await shown(mapped(ebs))).toMatchObject({ volumes: [`${IMAGE_ROOT}, /dev/xvdd ${volume}`], problems: [] });
  });

  test("says unknown in words, and why", async () => {
    const { stdout } = await ivol(["show", "-"], {
      stdin: mapped("volumeSize: 5Gi, volumeType: gp2, encrypted: true"),
    });
    expect(stdout).toMatch(/^db: EC2NodeClass\n[^]*\/dev\/xvdd +5 GiB +gp2 +- +- +yes +unknown\n\nWhat is unknown/);
  });

  test("takes `rootVolume` for the kubelet's disk, not for the one that boots", async () => {
    const spec =
      "amiFamily: Bottlerocket\nblockDeviceMappings: [{ deviceName: /dev/xvdb, rootVolume: true, ebs: { volumeSize: 9Gi } }]";
    expect((await shown(nodeClass(spec, "v1beta1"))).volumes).toEqual([`${IMAGE_ROOT}, /dev/xvdb 9 ? -/- ? ?`]);
  });

  const AT = "spec.blockDeviceMappings[0]";
  test.each([
    [mapped("volumeSize: 1Gi, deleteOnTerminaton: false"), `error unknown-field 8 ${AT}.ebs.deleteOnTerminaton`],
    [mapped('volumeSize: 1Gi, deleteOnTermination: "false"'), `error wrong-type 8 ${AT}.ebs.deleteOnTermination`],
    [mapped("volumeSize: 100"), `error wrong-type 8 ${AT}.ebs.volumeSize`],
    [mapped("volumeSize: 100Mi"), `error quantity 8 ${AT}.ebs.volumeSize`],
    [mapped("volumeSize: 59Ti"), `error karpenter-limit 8 ${AT}.ebs.volumeSize`],
    [mapped("volumeType: gp3"), `error karpenter-limit 8 ${AT}.ebs`],
    [mapped("volumeSize: 9Gi, volumeType: gp3, throughput: 1000"), `error throughput-per-iops 8 ${AT}.ebs.throughput`],
    [mapped("volumeSize: 9Gi, kmsKeyID: alias/a"), `error key-needs-encryption 8 ${AT}.ebs.kmsKeyID`],
    [mapped("volumeSize: 9Gi", "/dev/sda1"), `warning device-is-root 7 ${AT}.deviceName`],
    [nodeClass("blockDeviceMapping: []"), "error unknown-field 5 spec.blockDeviceMapping"],
    [nodeClass("role: a").replace("NodeClass", "Nodeclass"), "error kind 2 kind"],
  ])("%j gives %s", async (text, problem) => {
    expect((await shown(text)).problems).toEqual([problem]);
  });

  test.each([
    ["al2023@v1", "/dev/xvdd", "deleteOnTermination: true", ["karpenter-deletes-data"]],
    ["al2023@v1", "/dev/xvdd", "encrypted: true", ["karpenter-deletes-data"]],
    ["al2023@v1", "/dev/xvdd", "deleteOnTermination: false", []],
    ["al2023@latest", "/dev/xvdd", "deleteOnTermination: false", ["karpenter-image-unpinned"]],
    ["al2023@latest", "/dev/xvda", "deleteOnTermination: true", []],
    ["bottlerocket@latest", "/dev/xvdb", "deleteOnTermination: true", []],
  ])("of %s that maps %s with %s is warned of %j", async (alias, device, flag, rules) => {
    const mappings = `blockDeviceMappings: [{ deviceName: ${device}, ebs: { volumeSize: 9Gi, ${flag} } }]`;
    const { json } = await shown(nodeClass(`amiSelectorTerms: [{ alias: ${alias} }]\n${mappings}`));
    expect(json.problems).toMatchObject(rules.map((rule) => ({ severity: "warning", rule })));
  });

  test("gets advice in Karpenter's own words", async () => {
    const { json } = await shown(mapped("volumeSize: 10Gi, volumeType: st1"));
    expect(json.problems[0].message).toBe(
      "st1 allows 125 to 16,384 GiB; got 10. Set volumeSize to 125 or more, or change the type.",
    );
  });
});

describe("a node group of eksctl's", () => {
  test.each([
    ["volumeType: io1", "root 80 io1 100/- ? ?"],
    ["outpostARN: arn:aws:outposts:us-east-1:111122223333:outpost/op-1", "root 80 gp2 -/- ? ?"],
    ["volumeIops: 4000\nvolumeName: /dev/sda1", "root 80 gp3 4000/125 ? ?"],
    ["amiFamily: Bottlerocket\nvolumeSize: 50", `${IMAGE_ROOT}, /dev/xvdb 50 gp3 3000/125 ? ?`],
    ["amiFamily: Bottlerocket\nvolumeEncrypted: true", "root ? gp3 3000/125 true ?, /dev/xvdb 80 gp3 3000/125 true ?"],
  ])("with %j has %s", async (fields, volumes) => {
    expect(await shown(eksctl(fields))).toMatchObject({ volumes: [volumes], problems: [] });
  });

  test("has each volume and figure flagged that eksctl drops, and shown as eksctl makes it", async () => {
    const volumes = [
      "{ volumeName: /dev/xvdd, volumeSize: 0 }",
      "{ volumeSize: 9 }",
      "{ volumeName: /dev/xvdf, volumeSize: 9, volumeType: gp2, volumeIOPS: 500 }",
    ];
    expect(await shown(eksctl(`additionalVolumes:\n  - ${volumes.join("\n  - ")}`))).toMatchObject({
      volumes: [`${EKSCTL_ROOT}, /dev/xvdf 9 gp2 -/- ? ?`],
      problems: [
        "warning eksctl-dropped 7 managedNodeGroups[0].additionalVolumes[0]",
        "warning eksctl-dropped 8 managedNodeGroups[0].additionalVolumes[1]",
        "warning eksctl-dropped 9 managedNodeGroups[0].additionalVolumes[2].volumeIOPS",
      ],
    });
  });

  test.each(["", ", snapshotID: snap-1"])("has 80 GiB, and a warning, for a volume with no size%s", async (more) => {
    expect(await shown(eksctl(`additionalVolumes: [{ volumeName: /dev/xvdd${more} }]`))).toMatchObject({
      volumes: [`${EKSCTL_ROOT}, /dev/xvdd 80 gp3 3000/125 ? ?`],
      problems: ["warning eksctl-default-size 6 managedNodeGroups[0].additionalVolumes[0]"],
    });
  });

  test.each([
    ["deleteOnTermination: false", "unknown-field 6 managedNodeGroups[0].deleteOnTermination"],
    ["volumeSize: 80Gi", "wrong-type 6 managedNodeGroups[0].volumeSize"],
    ["volumeThroughput: 1000", "throughput-per-iops 6 managedNodeGroups[0].volumeThroughput"],
    [
      "additionalVolumes: [{ volumeName: /dev/sdf, volumeSize: 1 }, { volumeName: /dev/xvdf, volumeSize: 1 }]",
      "device-duplicate 6 managedNodeGroups[0].additionalVolumes[1].volumeName",
    ],
  ])("with %j is an error", async (fields, problem) => {
    expect((await shown(eksctl(fields))).problems).toEqual([`error ${problem}`]);
  });

  test.each([
    ["", 2, 2],
    ["desiredCapacity: 5", 5, 5],
    ["minSize: 1\ndesiredCapacity: 3", 1, 3],
    ["maxSize: 1", 1, 1],
  ])("with %j has %d to %d nodes", async (fields, minSize, maxSize) => {
    expect((await shown(eksctl(fields))).json.groups).toMatchObject([
      { cluster: "prod", launch: "EksNodeGroup", minSize, maxSize },
    ]);
  });
});

test("`validate` counts such groups, and a broken one beside a manifest fails it but stops no deploy", async () => {
  expect((await ivol(["validate", "-"], { stdin: `${eksctl("")}---\n${nodeClass("role: a")}` })).stdout).toBe(
    "Checked 2 groups: 0 errors, 0 warnings.\n",
  );
  const folder = scratch({ "ours.yaml": manifest(DEPLOYABLE), "class.yaml": mapped("volumeSize: 0") });
  expect((await ivol(["validate", folder])).code).toBe(1);
  expect(await ivol(["synth", folder, "--out", scratch()])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("1 group"),
  });
  expect(await ivol(["synth", "-", "--out", scratch()], { stdin: eksctl("") })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("eksctl"),
  });
});

const gp3 = (device: string, size: number, flags: string, figures = "3000/125") =>
  `${device} ${size} gp3 ${figures} ${flags}`;
const THREE = [
  [gp3("root", 20, "? true"), gp3("/dev/xvdb", 100, "? true"), gp3("/dev/xvdc", 2000, "? true")].join(", "),
];
const FAST = gp3("root", 100, "? ?", "16000/1000");

/** Worked out from each file and its tool's documented defaults. */
const PUBLIC = {
  "blueprints-multi-ebs.yaml": [`${gp3("root", 20, "? true")}, ${gp3("/dev/xvdb", 100, "? true")}`],
  "blueprints-soci-snapshotter.yaml": [
    FAST,
    `${gp3("root", 4, "true ?")}, ${gp3("/dev/xvdb", 100, "true ?", "16000/1000")}`,
    FAST,
  ],
  "bottlerocket.yaml": [`${gp3("root", 4, "? true")}, ${gp3("/dev/xvdb", 20, "? true")}`],
  "multiple-ebs-v1beta1.yaml": THREE,
  "multiple-ebs.yaml": THREE,
  "05-advanced-nodegroups.yaml": ["root 100 gp2 -/- ? ?", EKSCTL_ROOT, EKSCTL_ROOT],
  "10-encrypted-volumes.yaml": ["root 100 gp2 -/- true ?", "root 100 gp2 -/- true ?"],
  "15-managed-nodes.yaml": [gp3("root", 20, "? ?"), EKSCTL_ROOT, EKSCTL_ROOT, IMAGE_ROOT],
  "23-kubeflow-spot-instance.yaml": ["root 100 gp2 -/- ? ?", "root 80 gp2 -/- ? ?", ...Array(4).fill(EKSCTL_ROOT)],
  "additional-volumes.yaml": [`${EKSCTL_ROOT}, ${gp3("/tmp/mount-1", 80, "true ?")}, /tmp/mount-2 80 gp2 -/- ? ?`],
};

for (const file of [...publicCases(5, "karpenter"), ...publicCases(5, "eksctl")]) {
  test(`the public ${basename(file)} has the volumes that its tool would make`, async () => {
    const { volumes, problems } = await shown(readFileSync(file));
    expect(volumes).toEqual(PUBLIC[basename(file)]);
    const expected = /^warning (device-name|karpenter-deletes-data|karpenter-image-unpinned) /;
    expect(problems.filter((each) => !expected.test(each))).toEqual([]);
  });
}

test("any value in any place gives problems or volumes, and never a fault", () => {
  const ebs = "volumeSize: 9Gi, volumeType: gp3, iops: 3000, kmsKeyID: a, encrypted: true";
  const whole = [
    `${mapped(ebs)}  amiSelectorTerms: [{ alias: a@b }]\n`,
    eksctl(
      "amiFamily: Bottlerocket\nvolumeEncrypted: true\nlaunchTemplate: {}\nadditionalVolumes: [{ volumeName: a, volumeSize: 1 }]",
    ),
  ];
  const spoilt = (value): unknown[] => [
    ...[null, 0, -1.5, true, "", "__proto__", [], [[]], {}, { constructor: {} }],
    ...Object.keys(typeof value === "object" ? value : {}).flatMap((key) =>
      spoilt(value[key]).map((inner) => Object.assign(structuredClone(value), { [key]: inner })),
    ),
  ];
  const texts = whole.flatMap((text) => spoilt(parse(text))).map((value) => JSON.stringify(value));
  const results = texts.map((text) => readFleets(read(text).documents));
  for (const { groups, problems } of results)
    if (!hasErrors(problems)) groupsText(groups.map(summariseStated), { columns: 80, color: false });
  expect(results.filter(({ problems }) => hasErrors(problems)).length).toBeGreaterThan(100);
});
