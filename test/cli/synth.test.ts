// test/e2e/fleets.test.ts applies each of these under a hand-written root.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { groupText, RETAINED } from "../karpenter/synth";
import { BASE_PROPS } from "../testbed/synth";
import { ivol } from "../testbed/cli";
import { scratch } from "../testbed/files";

const { image, machineType, subnets } = BASE_PROPS;
const WHOLE = { image, machineType, subnets };

async function synth(stdin: string, flags: string[] = [], files: Record<string, string> = {}) {
  const folder = scratch(files);
  const result = await ivol(["synth", "-", "--out", folder, ...flags], { stdin });
  const { code, stderr } = result;
  return {
    code,
    stderr,
    module: code === 0 ? JSON.parse(readFileSync(join(folder, "ivol.tf.json"), "utf8")) : undefined,
  };
}

describe("a root module beside files of one's own", () => {
  const REQUIRED = 'terraform {\n  required_providers {\n    aws = { source = "hashicorp/aws" }\n  }\n}\n';
  test.each([
    [{}, true, true],
    [{ "main.tf": 'provider "aws" {}' }, false, true],
    [
      {
        "main.tf": `\uFEFF${REQUIRED}provider "aws" {\r\n  region = "eu-west-1"\r\n}\r\nresource "a" "b" {\n  alias = 1\n}`,
      },
      false,
      false,
    ],
    [{ "main.tf": 'provider "aws" {\n  default_tags {\n  }\n  alias = "other"\n}\nprovider "helm" {}' }, true, true],
    [
      { "main.tf": '# provider "aws" {}\n/*\nprovider "aws" {}\n*/\nlocals {\n  a = <<E\nprovider "aws" {}\nE\n}' },
      true,
      true,
    ],
    [{ "main.tf.json": '{"provider":{"aws":[{}]},"terraform":[{"required_providers":{}}]}' }, false, false],
    [{ "aws_override.tf": `${REQUIRED}provider "aws" {}`, "ivol.tf.json": '{"provider":{"aws":{}}}' }, true, true],
  ])("with %j has a provider: %j, and required providers: %j", async (files, hasProvider, hasRequired) => {
    const { module } = await synth(groupText(WHOLE), [], files);
    expect(["provider" in module, "required_providers" in module.terraform]).toEqual([hasProvider, hasRequired]);
  });

  test.each([
    [["--region", "us-east-1"], 'provider "aws" {}'],
    [["--backend", "s3"], 'terraform {\n  backend "local" {}\n}'],
  ])("refuses %j, which %j would overrule or clash with", async (flags, text) => {
    expect(await synth(groupText(WHOLE), flags, { "main.tf": text })).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/main\.tf already sets/),
    });
  });
});

describe("a child module", () => {
  test.each([
    ["module", groupText({ ...WHOLE, additionalSecurityGroups: ["sg-1"] }), []],
    ["module", groupText({}, "db", null), ["cluster", "image_id", "machine_type", "security_group_ids", "subnet_ids"]],
    ["module", groupText({ launch: "EksNodeGroup", machineType, subnets }), ["security_group_ids"]],
    ["disks", groupText({ image }), []],
    ["disks", groupText({ launch: "EksNodeGroup" }), []],
    ["disks", groupText({}, "db", null), ["cluster", "root_device_name"]],
  ])("--as %s has no provider or backend, and for %j the variables %j", async (kind, stdin, variables) => {
    const { module } = await synth(stdin, ["--as", kind]);
    expect([module.provider, Object.keys(module.terraform)]).toEqual([undefined, ["required_providers"]]);
    expect(Object.keys(module.variable ?? {}).sort()).toEqual(variables);
  });

  test("of disks makes nothing, says what it leaves out, and refuses slots", async () => {
    const { module, stderr } = await synth(groupText({ machineType, role: "Bastion", volumes: [RETAINED] }), [
      "--as",
      "disks",
    ]);
    expect([module.resource, stderr]).toEqual([undefined, expect.stringContaining("leaves out machineType")]);
    expect(module.output.block_device_mappings.value.db.map(({ ebs }) => ebs.volume_size)).toEqual([32, 100]);
    const slots = await synth(groupText({ slots: [{ name: "a", subnet: "subnet-1" }] }), ["--as", "disks"]);
    expect(slots).toMatchObject({ code: 1, stderr: expect.stringContaining("can't have slots") });
  });

  test.each([{ backup: { every: "6h", keep: "7d" } }, { undelete: "7d" }, { guest: { bucket: "mine" } }])(
    "with %j is refused for disks alone, and makes more resources for a whole group",
    async (field) => {
      const types = async (spec: object) =>
        Object.keys(
          (await synth(groupText({ launch: "EksNodeGroup", volumes: [RETAINED], ...spec }), ["--as", "module"])).module
            .resource,
        );
      expect((await types(field)).length).toBeGreaterThan((await types({})).length);
      expect(await synth(groupText({ volumes: [RETAINED], ...field }), ["--as", "disks"])).toMatchObject({
        code: 1,
        stderr: expect.stringContaining(`can't have ${Object.keys(field)}`),
      });
    },
  );

  test("of disks replaces an earlier one, but never a file that has groups", async () => {
    const folder = scratch();
    const write = async (kind: string) =>
      (await ivol(["synth", "-", "--as", kind, "--out", folder], { stdin: groupText(WHOLE) })).code;
    expect([await write("disks"), await write("disks"), await write("root"), await write("disks")]).toEqual([
      0, 0, 0, 2,
    ]);
  });

  // Users' HCL refers to these.
  test.each([
    [
      "module",
      "autoscaling_group_names backup_role_arn iam_policy launch_template_ids node_group_arn role_arn role_name slots volume_ids",
    ],
    [
      "disks",
      "block_device_mappings block_device_mappings_by_name group_tags iam_policy tag_specifications user_data user_data_parts volume_tags",
    ],
  ])("--as %s has the outputs %s", async (kind, names) => {
    expect(
      Object.keys((await synth(groupText({}), ["--as", kind])).module.output)
        .sort()
        .join(" "),
    ).toBe(names);
  });
});

test.each([
  [["--as", "module", "--backend", "s3"], "--backend can be used only with --as root."],
  [["--node-role", "nodes"], "--node-role can be used only with --as karpenter."],
])("%j is refused", async (flags, message) => {
  expect(await synth(groupText(WHOLE), flags)).toMatchObject({ code: 2, stderr: `error: ${message}\n` });
});

describe("the file that a folder already has", () => {
  const [DB, WEB] = ["db", "web"].map((name) => groupText(WHOLE, name)) as [string, string];
  const BOTH = `${DB}---\n${WEB}`;
  const PLACE = ["--region", "eu-west-1", "--backend", "s3", "--backend-config", "bucket=state"];
  const earlier = async (flags = PLACE) => ({ "ivol.tf.json": JSON.stringify((await synth(BOTH, flags)).module) });
  const placeOf = ({ module }) => [module.terraform.backend, module.provider?.aws[0].region];

  test("keeps its backend and region, until they are dropped or a file of one's own sets them", async () => {
    const files = await earlier();
    expect(placeOf(await synth(BOTH, [], files))).toEqual([{ s3: { bucket: "state" } }, "eu-west-1"]);
    expect(placeOf(await synth(BOTH, ["--drop", "backend", "--drop", "region"], files))).toEqual([
      undefined,
      undefined,
    ]);
    const own = 'terraform {\n  backend "s3" {}\n}\nprovider "aws" {}';
    expect(placeOf(await synth(BOTH, [], { ...files, "main.tf": own }))).toEqual([undefined, undefined]);
  });

  test.each([
    ["group:web", DB, [], PLACE],
    ["group:web", DB, ["--as", "module"], ["--as", "module"]],
    ["region", BOTH, ["--region", "us-east-1"], PLACE],
    ["root", BOTH, ["--as", "module"], PLACE],
    ["root", BOTH, ["--as", "module"], []],
  ])("gives up %s only when --drop names it", async (drop, stdin, flags, first) => {
    const files = await earlier(first);
    expect(await synth(stdin, flags, files)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`--drop ${drop}\n`),
    });
    expect((await synth(stdin, [...flags, "--drop", drop], files)).code).toBe(0);
  });

  test("is not replaced if it can't be read", async () => {
    expect(await synth(DB, [], { "ivol.tf.json": "<<<<<<< HEAD" })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("is not valid JSON"),
    });
  });
});
