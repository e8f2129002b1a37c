import fc from "fast-check";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { TerraformOutput, TerraformStack, TerraformVariable, App } from "cdktf";
import { literal } from "../../src/constructs/tokens";
import { ivol, succeed } from "../testbed/cli";
import { offlineEnvironment } from "../testbed/emulator";
import { publicData, ROOT, scratch } from "../testbed/files";
import { synthesize, terraformOf } from "../testbed/synth";
import { workspace } from "../testbed/terraform";

const TIMEOUT = 600_000;
const env = offlineEnvironment();

/** Each configuration as a module of one root, so that a tool starts only once. */
function asModules(configurations: Record<string, { provider?: object; terraform: { backend?: object } }>) {
  const modules = Object.entries(configurations).map(([name, configuration]) => {
    delete configuration.provider;
    delete configuration.terraform.backend;
    return [`m-${name.replace(/\W/g, "-")}`, JSON.stringify(configuration)];
  });
  const root = { module: Object.fromEntries(modules.map(([name]) => [name, { source: `./${name}` }])) };
  return {
    "main.tf.json": JSON.stringify(root),
    ...Object.fromEntries(modules.map(([name, text]) => [`${name}/main.tf.json`, text])),
  };
}

describe("the examples, the largest volumes, and what `synth` makes of kops's manifests", () => {
  const configurations = {};
  beforeAll(async () => {
    const outdir = scratch();
    await succeed(process.execPath, ["--import", "tsx", "stacks/main.ts"], {
      cwd: ROOT,
      env: { ...env, CDKTF_OUTDIR: outdir },
    });
    for (const stack of readdirSync(join(outdir, "stacks"))) {
      configurations[`example-${stack}`] = JSON.parse(
        readFileSync(join(outdir, "stacks", stack, "cdk.tf.json"), "utf8"),
      );
    }
    const largest = [
      { device: "/dev/xvdd", size: 65_536, iops: 80_000, throughput: 2000 },
      { device: "/dev/xvde", size: 65_536, type: "io2", iops: 256_000 },
    ];
    configurations["limits"] = synthesize({
      launched: { volumes: largest },
      persistent: {
        slots: [{ name: "a", subnet: "subnet-1" }],
        volumes: largest.map((volume) => ({ ...volume, persistent: true })),
      },
    });
    for (const manifest of [join(ROOT, "test/manifest/fixtures/kops.yaml"), ...publicData("kops", /\.yaml$/)]) {
      const folder = scratch();
      const { code, stdout, stderr } = await ivol(["synth", manifest, "--out", folder]);
      if (code !== 0) throw new Error(stdout + stderr);
      configurations[basename(manifest)] = JSON.parse(readFileSync(join(folder, "ivol.tf.json"), "utf8"));
    }
  }, TIMEOUT);

  test.each(["terraform", "tofu"])(
    "pass `%s validate`",
    async (program) => {
      const { json } = await workspace(env, { program, folder: scratch(asModules(configurations)) }).attempt(
        "validate",
        "-json",
      );
      expect(Object.keys(configurations)).toEqual(
        expect.arrayContaining(["example-database", "example-eks", "kops.yaml"]),
      );
      expect(json).toMatchObject({ valid: true, diagnostics: [] });
    },
    TIMEOUT,
  );
});

test("any text comes out of Terraform as it went in, alone or between tokens", async () => {
  const piece = fc.constantFrom(
    "$",
    "%",
    "{",
    "}",
    "${",
    "%{",
    "$${",
    '"',
    "\\",
    "\n",
    "~",
    "x",
    "1e5",
    "-",
    "1.50e+3",
    "é",
    " ",
  );
  const text = fc.array(piece, { maxLength: 8 }).map((pieces) => pieces.join(""));
  const cases = fc.sample(fc.array(text, { minLength: 1, maxLength: 3 }), { seed: 7, numRuns: 600 });
  const stack = new TerraformStack(new App({ outdir: scratch() }), "text");
  const token = new TerraformVariable(stack, "v", { default: "<v>" }).stringValue;
  new TerraformOutput(stack, "texts", { value: "" }).addOverride(
    "value",
    cases.map((texts) => literal(texts.join(token))),
  );

  const terraform = workspace(env);
  writeFileSync(join(terraform.folder, "main.tf.json"), JSON.stringify(terraformOf(stack)));
  expect((await terraform.plan()).planned_values.outputs.texts.value).toEqual(cases.map((texts) => texts.join("<v>")));
});
