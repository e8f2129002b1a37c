import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DEPLOYABLE, manifest } from "../manifest/manifests";
import { ivol, run } from "../testbed/cli";
import { scratch } from "../testbed/files";
import { initProject } from "./init-project";

const SHOP = join(__dirname, "../manifest/fixtures/kops.yaml");
const text = (...path: string[]) => readFileSync(join(...path), "utf8");

test("the example that it writes is valid", async () => {
  const folder = join(scratch(), "my disks");
  expect((await ivol(["init", folder])).stdout).toContain(`  cd '${folder}'\n`);
  expect((await ivol(["validate", join(folder, "manifests")])).stdout).toBe("Checked 1 group: 0 errors, 0 warnings.\n");
});

test("the PostgreSQL example is valid, is deployed stack by stack, and can't go with --from", async () => {
  const folder = scratch();
  const { stdout } = await ivol(["init", folder, "--example", "postgres"]);
  expect(stdout).toContain("  npx cdktf deploy network\n  npx cdktf deploy postgres\n");
  expect((await ivol(["validate", join(folder, "manifests")])).stdout).toBe("Checked 1 group: 0 errors, 0 warnings.\n");
  expect((await ivol(["init", scratch(), "--example", "postgres", "--from", SHOP])).code).toBe(2);
});

test("kops manifests are copied whole, also two of one name, and their region is used", async () => {
  const [folder, other] = [scratch(), scratch({ "kops.yaml": "kind: Other\n" })];
  const { code, stderr } = await ivol(["init", folder, "--from", SHOP, other]);
  expect([code, stderr]).toEqual([0, expect.stringContaining("no step to join a cluster")]);
  expect([text(folder, "manifests/kops.yaml"), text(folder, "manifests/kops-2.yaml")]).toEqual([
    text(SHOP),
    "kind: Other\n",
  ]);
  expect(text(folder, "main.ts")).toContain('new AwsProvider(stack, "aws", { region: "eu-west-1" });');
});

test("it keeps a package.json that is there, and writes nothing at all if one of its own files is", async () => {
  const kept = scratch({ "package.json": "mine" });
  expect((await ivol(["init", kept])).code).toBe(0);
  expect(text(kept, "package.json")).toBe("mine");

  const taken = scratch({ "main.ts": "mine" });
  expect(await ivol(["init", taken])).toMatchObject({ code: 2, stderr: expect.stringContaining("main.ts") });
  expect([readdirSync(taken), text(taken, "main.ts")]).toEqual([["main.ts"], "mine"]);
});

test.each([
  ["can't be deployed", manifest("minSize: 1"), 1],
  [
    "have too much user data",
    manifest(`${DEPLOYABLE}\nadditionalUserData: [{ name: a, type: a/b, content: ${"x".repeat(16_384)} }]`),
    1,
  ],
  ["are for two clusters", `${manifest(DEPLOYABLE)}---\n${manifest(DEPLOYABLE).replace("prod", "test")}`, 2],
])("it writes nothing for manifests that %s", async (_, stdin, code) => {
  const folder = join(scratch(), "new");
  expect((await ivol(["init", folder, "--from", "-"], { stdin })).code).toBe(code);
  expect(existsSync(folder)).toBe(false);
});

describe("the project's main.ts", () => {
  const synthesise = async (...manifests: string[]) => {
    const cwd = await initProject(manifests);
    const { code, stderr } = await run(process.execPath, ["--import", "tsx", "main.ts"], { cwd });
    return { cwd, code, stderr };
  };
  const INSTANCE = "image: ami-1e749f67\nmachineType: m5.large";

  test("takes the subnets and slots that a manifest names, and the default VPC, with a warning, only for the rest", async () => {
    const { cwd, stderr } = await synthesise(
      manifest(DEPLOYABLE),
      manifest(`${INSTANCE}\nslots: [{ name: a, subnet: subnet-2 }]`, { name: "pg" }),
      manifest(INSTANCE, { name: "open" }),
    );
    expect(stderr).toMatch(/^open names no subnets, so it goes into the default VPC\..*\n$/);
    const groups = JSON.parse(text(cwd, "cdktf.out/stacks/groups/cdk.tf.json")).resource.aws_autoscaling_group;
    expect(groups.ivol_db.vpc_zone_identifier).toEqual(["subnet-1"]);
    expect(groups.ivol_open.vpc_zone_identifier).toContain("data.aws_subnets");
    expect(JSON.stringify(groups.ivol_pg__a)).not.toContain("data.aws_subnets");
  });

  test("shows a manifest's fault by its line, with no stack trace", async () => {
    const { code, stderr } = await synthesise(manifest(`${DEPLOYABLE}\nminSize: many`));
    expect([code, stderr]).toEqual([
      1,
      expect.stringMatching(/^\nmanifests\/0\.yaml:10:3 {2}spec\.minSize\n.*\n.*\n$/),
    ]);
  });
});
