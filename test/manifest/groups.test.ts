import { parse } from "yaml";
import { formatPath } from "../../src/spec/problem";
import { KOPS, manifest, OURS, read, withVolumeField } from "./manifests";

const CLEAN = withVolumeField("deleteOnTermination: false");
const SPEC = { volumes: [{ device: "/dev/xvdd", size: 20, deleteOnTermination: false }] };

test.each(
  Object.entries({
    JSON: JSON.stringify(parse(CLEAN)),
    "JSON indented with tabs": JSON.stringify(parse(CLEAN), null, "\t"),
    "a List": JSON.stringify({ apiVersion: "v1", kind: "List", items: [{ kind: "Secret" }, parse(CLEAN)] }),
    "a bare list": JSON.stringify([parse(CLEAN)]),
    CRLF: CLEAN.replaceAll("\n", "\r\n"),
    "a bare CR": CLEAN.replaceAll("\n", "\r"),
    "empty documents": `---\n# nothing\n---\n${CLEAN}---\n`,
    "files joined with their byte order marks": `kind: Secret\n---\n\uFEFF${CLEAN}`,
    "another kind beside it": `apiVersion: v1\nkind: ConfigMap\ndata: { a: "{{ b }}" }\n---\n${CLEAN}`,
    False: withVolumeField("deleteOnTermination: False"),
    "a merge key": withVolumeField("<<: { deleteOnTermination: false }"),
    "a list with no items": `${CLEAN}  volumeMounts:\n`,
    "only a spec": CLEAN.slice(CLEAN.indexOf("spec:")),
    "only volume fields": JSON.stringify(SPEC),
  }),
)("a group is read the same from %s", (_, text) => {
  const { groups, problems } = read(text);
  expect(problems).toEqual([]);
  expect(groups.map((group) => group.spec)).toEqual([SPEC]);
});

describe.each([OURS, KOPS])("in a document of %s", (apiVersion) => {
  test.each([
    ["deleteOnTermination: no", "wrong-type", "Write false, without quotes."],
    ['deleteOnTermination: "false"', "wrong-type", "Write false, without quotes."],
    ["deleteOnTermination:", "wrong-type", "Write true or false"],
    ["deleteOnTerminaton: false", "unknown-field", "Did you mean deleteOnTermination?"],
    ["delete_on_termination: false", "unknown-field", "Did you mean deleteOnTermination?"],
    ["retainOnTermination: true", "unknown-field", "`deleteOnTermination: false` keeps the volume"],
    ["kmsKeyId: abc", "unknown-field", "Did you mean key?"],
    ["type: GP3", "not-a-choice", "Did you mean gp3?"],
    ["iops: ${iops}", "wrong-type", "Render it first"],
  ])("`%s` is refused on its line, with the fix", (field, rule, fix) => {
    const { groups, problems } = read(withVolumeField(field, { apiVersion }));
    expect(groups).toEqual([]);
    expect(problems).toMatchObject([
      { severity: "error", rule, file: "0.yaml", line: 10, column: 7, fix: expect.stringContaining(fix) },
    ]);
  });

  test.each([
    ["rootVolumeRetainOnTermination: true", "`rootVolumeDeleteOnTermination: false` keeps the volume"],
    ["rootVolumeDeleteOnTerminaton: false", "Did you mean rootVolumeDeleteOnTermination?"],
    ["deleteOnTermination: false", "It belongs under volumes"],
    ["rootVolumeSize: 20Gi", "Write 20, with no unit"],
    ["rootVolumeSize: 2TiB", "Write 2048, with no unit"],
  ])("`%s` in the spec is refused, with the fix", (field, fix) => {
    expect(read(manifest(field, { apiVersion })).problems).toMatchObject([
      { severity: "error", line: 7, fix: expect.stringContaining(fix) },
    ]);
  });

  test("volumes that lost their indentation are refused, not dropped", () => {
    const { problems } = read(`${manifest("minSize: 1", { apiVersion })}volumes: []\n`);
    expect(problems).toMatchObject([{ rule: "unknown-field", line: 8, fix: expect.stringContaining("under spec") }]);
  });
});

const bomb = [
  "a0: &a0 [x, x]",
  ...Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`),
].join("\n");

test.each([
  ["a missing ---", CLEAN + CLEAN, "duplicate-key", 11, "---"],
  ["a flag given twice", `${CLEAN}      deleteOnTermination: true\n`, "duplicate-key", 11, "Remove one"],
  ["a Helm value", manifest("minSize: {{ .Values.count }}"), "unrendered-template", 7, "Render it"],
  [
    "a Go range",
    manifest("subnets:\n{{- range .zones }}\n- {{ . }}\n{{- end }}"),
    "unrendered-template",
    8,
    "Render it",
  ],
  [
    "a Terraform directive",
    manifest("minSize: 1\n%{ if a ~}\nmaxSize: 2\n%{ endif ~}"),
    "unrendered-template",
    8,
    "Render it",
  ],
  ["tabs", CLEAN.replace("  volumes", "\tvolumes"), "tab-indent", 7, "spaces"],
  ["a no-break space", CLEAN.replace("kind: ", "kind:\u00a0"), "syntax", 2, "ordinary space"],
  ["a code fence", `\`\`\`yaml\n${CLEAN}\`\`\`\n`, "syntax", 1, "backticks"],
  ["a // comment", `// groups\n${JSON.stringify(parse(CLEAN), null, 2)}`, "syntax", 1, "start it with #"],
  ["a merge conflict", `${CLEAN}<<<<<<< HEAD\n`, "syntax", 11, "Resolve"],
  ["an empty file", "\n", "empty-file", 1, "remove the file"],
  ["a cut-off file", JSON.stringify(parse(CLEAN)).slice(0, -9), "syntax", 1, "cut off"],
  ["prose", "hello", "not-a-manifest", 1, "right file"],
  ["an alias bomb", bomb, "alias-expansion", 1, "fewer aliases"],
  ["an unknown version", CLEAN.replace("v1alpha1", "v2"), "api-version", 1, OURS],
  ["a misspelt API group", CLEAN.replace("ivol.dev", "ivol.io"), "api-version", 1, OURS],
  ["a misspelt kind", CLEAN.replace("InstanceGroup", "Instancegroup"), "kind", 2, "kind: InstanceGroup"],
  ["a misspelt key for the kind", CLEAN.replace("kind", "Kind").replace(OURS, KOPS), "kind", 1, "kind: InstanceGroup"],
  ["no name", CLEAN.replace("  name: db\n", ""), "required", 3, "metadata.name"],
  ["a group given twice", `${CLEAN}---\n${CLEAN}`, "group-duplicate", 15, "Rename"],
  ["a marker of cdktf's", manifest('cloudLabels: { a: "${TfToken[TOKEN.1]}" }'), "unrendered-template", 6, "override"],
])("%s is one error that names its cause", (_, text, rule, line, fix) => {
  expect(read(text).problems).toMatchObject([{ severity: "error", rule, line, fix: expect.stringContaining(fix) }]);
});

test.each(["# all commented out\n---\n", CLEAN.replace("ivol.dev", "example.com")])(
  "%j is not skipped without a word",
  (text) => {
    expect(read(text)).toMatchObject({ groups: [], problems: [{ severity: "warning" }] });
  },
);

test.each([
  [KOPS, "cluster", "Cluster"],
  ["storage.metalk8s.scality.com/v1alpha1", "VOLUME", "Volume"],
  ["storage.k8s.io/v1", "Storageclass.", "StorageClass"],
  ["v1", "ＰersistentVolume", "PersistentVolume"],
])("under %s, the kind %s is refused as a slip for %s, not skipped", (apiVersion, kind, meant) => {
  expect(read(JSON.stringify({ apiVersion, kind })).problems).toMatchObject([
    { rule: "kind", fix: `Write \`kind: ${meant}\`.` },
  ]);
});

test.each([
  [KOPS, "SSHCredential"],
  ["v1", "PersistentVolumeClaim"],
  ["cluster.x-k8s.io/v1beta1", "Cluster"],
  ["ocs.openshift.io/v1alpha1", "StorageClaim"],
  ["example.com/v1", "InstanceGroups"],
])("under %s, the kind %s is skipped", (apiVersion, kind) => {
  expect(read(JSON.stringify({ apiVersion, kind })).problems).toEqual([]);
});

test("a problem in a List, or behind an alias, has the line where the value stands", () => {
  const text = [
    "kind: List",
    "shared: &volume",
    "  device: /dev/xvdd",
    "  size: 0",
    "items:",
    `  - { apiVersion: ${OURS}, kind: InstanceGroup, metadata: { name: a }, spec: { volumes: [*volume] } }`,
  ].join("\n");
  expect(read(text).problems.map(({ line, path }) => [line, formatPath(path)])).toEqual([[4, "spec.volumes[0].size"]]);
});

test("an unknown field is an error in our documents, and a mount with no volume too", () => {
  const spec = "taints: []\nvolumeMounts: [{ device: /dev/nvme1n1, path: /mnt }]";
  const severities = (apiVersion) => read(manifest(spec, { apiVersion })).problems.map(({ severity }) => severity);
  expect(severities(OURS)).toEqual(["error", "error"]);
  expect(severities(KOPS)).toEqual(["warning", "warning"]);
});
