// A stranger's view: the package is installed, with npm's own cache and registry, in folders outside the checkout.
import { DescribeVolumesCommand } from "@aws-sdk/client-ec2";
import { cpSync, existsSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DEPLOYABLE, manifest } from "../manifest/manifests";
import { run, succeed } from "../testbed/cli";
import { type Emulator, startEmulator } from "../testbed/emulator";
import { ROOT, scratch } from "../testbed/files";
import { workspace } from "../testbed/terraform";
import { tool, TOOLS } from "../testbed/tools";

jest.setTimeout(900_000);

const LTS = join(TOOLS, "node-lts/bin/node");
const PACKAGE = "cdktf-instance-volumes";
// Under `npm test`, npm's own variables would point a nested npm at this checkout.
const npmSettings = {
  npm_config_prefer_offline: "true",
  npm_config_fetch_retries: "5",
  npm_config_audit: "false",
  npm_config_local_prefix: undefined,
};
const npmEnv = { ...process.env, ...npmSettings };
const npm = (cwd: string, ...args: string[]) => succeed("npm", args, { cwd, env: npmEnv });
const npxIvol = (cwd: string, args: string[], stdin = "") =>
  run("npx", ["--no", "--", "ivol", ...args], { cwd, env: npmEnv, stdin });
const emptyProject = () => scratch({ "package.json": "{}" });

const USE = `
const stack = new cdktf.TerraformStack(new cdktf.App({ outdir: "out" }), "test");
new InstanceGroup(stack, "db", {
  cluster: "prod", image: "ami-1", machineType: "m5.large", subnets: ["subnet-1"],
  volumes: [{ device: "/dev/xvdd", size: 500, deleteOnTermination: false, persistentVolume: { mode: "Block" } }],
});
console.log(stack.toTerraform().resource.aws_launch_template.ivol_db.user_data, String(quantityBytes("1Ki")));`;
const IMPORTS = `import * as cdktf from "cdktf";\nimport { InstanceGroup } from "${PACKAGE}";\nimport { quantityBytes } from "${PACKAGE}/capacity";`;
const REQUIRES = IMPORTS.replace(/import (?:\* as )?(.*) from (.*);/g, "const $1 = require($2);");

/** Synthesises from CommonJS and from an ES module, on both Node versions, and type-checks both kinds of import. */
async function expectUsable(cwd: string) {
  const misuse = `\n// @ts-expect-error\nnew InstanceGroup(stack, "x", { cluster: "c", rootVolumeSize: "20Gi" });`;
  const sources = {
    "use.cjs": REQUIRES + USE,
    "use.mjs": IMPORTS + USE,
    "use.cts": IMPORTS + USE + misuse,
    "use.mts": IMPORTS + USE + misuse,
  };
  for (const [name, text] of Object.entries(sources)) writeFileSync(join(cwd, name), text);
  const outputs = new Set<string>();
  for (const node of [process.execPath, LTS]) {
    for (const file of ["use.cjs", "use.mjs"]) outputs.add((await succeed(node, [file], { cwd })).stdout);
    expect((await succeed(node, ["node_modules/.bin/ivol", "--version"], { cwd })).stdout).toMatch(/^\d+\.\d+\.\d+\n$/);
  }
  expect([...outputs]).toEqual([expect.stringMatching(/^[\w+/=]{5000,} 1024\n$/)]);
  const tsc = [
    join(ROOT, "node_modules/typescript/bin/tsc"),
    "--noEmit",
    "--strict",
    "--skipLibCheck",
    "--module",
    "node16",
  ];
  await succeed(process.execPath, [...tsc, "use.cts", "use.mts"], { cwd });
}

/** The PostgreSQL guide up to its deploy, in a folder that finds the packages which `cwd` has installed. */
async function expectGuideStarts(cwd: string) {
  expect(await npxIvol(cwd, ["init", "my-database", "--example", "postgres"])).toMatchObject({ code: 0 });
  expect((await npxIvol(cwd, ["show", "my-database/manifests"])).stdout).toContain("slots a b c");
  const project = join(cwd, "my-database");
  await succeed(process.execPath, ["--import", require.resolve("tsx"), "main.ts"], { cwd: project });
  const { resource } = JSON.parse(readFileSync(join(project, "cdktf.out/stacks/postgres/cdk.tf.json"), "utf8"));
  expect(Object.keys(resource.aws_ebs_volume)).toHaveLength(6);
}

let emulator: Emulator;
beforeAll(async () => void (emulator = await startEmulator()));
afterAll(() => emulator?.stop());

async function retainedVolumes(group: string) {
  const Filters = [{ Name: "tag:ivol:group", Values: [group] }];
  const { Volumes } = await emulator.ec2.send(new DescribeVolumesCommand({ Filters }));
  return Volumes!.filter((volume) => !volume.Attachments![0]!.DeleteOnTermination).map((volume) => volume.Size);
}

describe("from the tarball", () => {
  const project = emptyProject();
  let packed: { filename: string; files: { path: string }[] };
  beforeAll(async () => {
    // `npm test` has built dist/. Building it again would delete it under the suite that runs beside this one.
    [packed] = (await npm(ROOT, "pack", "--ignore-scripts", "--json", "--pack-destination", project)).json;
    await npm(project, "install", `./${packed.filename}`);
  });

  test("the package holds what it needs and no more, and publint is clean", async () => {
    const others = packed.files
      .map(({ path }) => path)
      .filter((path) => !/^(dist\/.*\.(js|d\.ts)|templates\/.*|stacks\/postgres\/.*|schema\/.*\.json)$/.test(path));
    expect(others.sort()).toEqual(["LICENSE", "README.md", "package.json"]);
    const { stdout } = await succeed(join(ROOT, "node_modules/.bin/publint"), [
      "--strict",
      join(project, packed.filename),
    ]);
    expect(stdout).toContain("All good");
  });

  test("with no peer installed, review, audit and capacity run, and synth says what to install", async () => {
    expect(existsSync(join(project, "node_modules/@cdktf"))).toBe(false);
    const plan = JSON.stringify({ format_version: "1.2", planned_values: {}, resource_changes: [] });
    expect(await npxIvol(project, ["review", "-"], plan)).toMatchObject({ code: 0, stderr: "" });
    expect((await npxIvol(project, ["capacity", "--volumes", "-"], '{"kind":"List","items":[]}')).code).toBe(0);
    const audit = await run("node_modules/.bin/ivol", ["audit", "--format", "json"], {
      cwd: project,
      env: emulator.env,
    });
    expect([audit.code, audit.json.volumes]).toEqual([0, []]);
    expect(await npxIvol(project, ["synth", "-", "--out", "out"], manifest(DEPLOYABLE))).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/npm install cdktf@\S+ constructs@\S+ @cdktf\/provider-aws@\S+\n/),
    });
  });

  test("`ivol init` and the commands that it prints deploy a group, here with OpenTofu", async () => {
    const { stdout } = await npxIvol(project, ["init", "disks"]);
    const script = `${stdout.match(/^ {2}.*/gm)!.join("\n")} --auto-approve --skip-provider-lock`;
    const env = { ...emulator.env, ...npmSettings, TERRAFORM_BINARY_NAME: tool("tofu") };
    const ended = await succeed("sh", ["-ec", script], { cwd: project, env });
    expect(ended.stdout).toMatch(/\/dev\/xvdd .* retained[^]*OpenTofu[^]*Apply complete!/);
    expect(await retainedVolumes("db")).toEqual([20]);
  });

  test("the constructs work from CommonJS and ES modules, with types, and give the same user data on each Node", async () => {
    await expectUsable(join(project, "disks"));
  });

  test("the PostgreSQL guide's project synthesises", () => expectGuideStarts(join(project, "disks")));

  test("the examples synthesise under cdktn, and what it makes deploys with OpenTofu", async () => {
    const cwd = scratch();
    cpSync(join(ROOT, "stacks"), join(cwd, "stacks"), { recursive: true });
    cpSync(join(project, "node_modules"), join(cwd, "node_modules"), {
      recursive: true,
      filter: (path) => !/\/(@aws-sdk|@smithy|\.bin)$/.test(path),
    });
    const installed = join(TOOLS, "cdktn/node_modules");
    for (const name of ["cdktf", "constructs", "@cdktf"])
      symlinkSync(join(installed, name), join(cwd, "node_modules", name));
    await succeed(LTS, ["--import", require.resolve("tsx"), "stacks/main.ts"], { cwd });
    const stacks = join(cwd, "cdktf.out/stacks");
    expect(readdirSync(stacks)).toEqual([
      "database",
      "eks",
      "from-manifest",
      "launch-configuration",
      "network",
      "persistent-database",
      "postgres",
    ]);

    const configuration = JSON.parse(readFileSync(join(stacks, "from-manifest/cdk.tf.json"), "utf8"));
    // cdktn's bindings pin a newer provider than the one that is installed here.
    expect(configuration.terraform.required_providers.aws.version).not.toBe("6.25.0");
    delete configuration.terraform.required_providers.aws.version;
    const tofu = workspace(emulator.env, { program: "tofu" });
    tofu.write("main.tf.json", JSON.stringify(configuration));
    await tofu.apply();
    expect(await retainedVolumes("ceph")).toEqual([1000, 1000, 1000]);
  });
});

test("from a git URL, the package builds itself and works", async () => {
  const project = emptyProject();
  const { devDependencies } = JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8"));
  const peers = ["cdktf", "constructs", "@cdktf/provider-aws"].map((name) => `${name}@${devDependencies[name]}`);
  await npm(project, "install", `git+file://${ROOT}`, ...peers);
  expect((await npxIvol(project, ["show", join(ROOT, "templates/init/db.yaml")])).stdout).toContain("retained");
  await expectUsable(project);
  await expectGuideStarts(project);
});
