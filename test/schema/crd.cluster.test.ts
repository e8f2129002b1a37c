import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { checkSpec } from "../../src/spec/check";
import { hasErrors } from "../../src/spec/problem";
import { RULE_SETS } from "../../src/spec/rules";
import { ivol } from "../testbed/cli";
import { scratch } from "../testbed/files";
import { type Kubernetes, startKubernetes } from "../testbed/kubernetes";
import { generatedSpecs, manifest, tangledGroup } from "./groups";
import { largestSpec } from "./largest";
import { seeded } from "./random";
import { inTurns, rulesBrokenBy, rulesNamedIn } from "./verdicts";

const RULES = RULE_SETS.flatMap(({ rules }) => rules);
const TRIAL = "?dryRun=All&fieldValidation=Strict";

let kubernetes: Kubernetes;
let groups: string;

beforeAll(async () => {
  kubernetes = await startKubernetes();
  const applied = await kubernetes.kubectl(["apply", "-f", "-"], { stdin: (await ivol(["schema", "crd"])).stdout });
  expect(applied).toMatchObject({ code: 0, stderr: "" });
  groups = await kubernetes.collectionOf(manifest({}));
});
afterAll(() => kubernetes?.stop());

const create = (spec: unknown) => kubernetes.request("POST", groups + TRIAL, manifest(spec));

describe("generated groups", () => {
  async function tryAll() {
    const specs = generatedSpecs();
    // An update is held against the stored group, so that differs too.
    const valid = specs.slice(-100).filter((spec) => rulesBrokenBy(manifest(spec)).length === 0);
    const stored = await kubernetes.apply(valid.slice(0, 10).map((spec, index) => manifest(spec, `stored-${index}`)));
    const trials = await inTurns(specs, async (spec, index) => {
      const old = stored[index % stored.length];
      const { name, resourceVersion } = old.metadata;
      const changed = { ...manifest(spec), metadata: { name, resourceVersion } };
      const [created, updated] = [
        await create(spec),
        await kubernetes.request("PUT", `${groups}/${name}${TRIAL}`, changed),
      ];
      return { spec, broken: rulesBrokenBy(manifest(spec)), created, updated };
    });
    await kubernetes.must("DELETE", groups);
    return trials;
  }
  let trials: Awaited<ReturnType<typeof tryAll>>;
  beforeAll(async () => void (trials = await tryAll()), 600_000);

  test("there are at least 2,000, about half of them valid, and they break every rule", () => {
    const valid = trials.filter(({ broken }) => broken.length === 0);
    expect(trials.length).toBeGreaterThanOrEqual(2000);
    expect(Math.abs(valid.length / trials.length - 0.5)).toBeLessThan(0.1);
    const alone = new Set(trials.flatMap(({ broken }) => (broken.length === 1 ? broken : [])));
    expect(RULES.filter(({ name, severity }) => severity === "error" && !alone.has(name))).toEqual([]);
  });

  test.each(["created", "updated"] as const)("the API server and ivol agree on which can be %s", (verb) => {
    const disagreements = trials
      .filter(({ broken, [verb]: answer }) => (broken.length === 0 ? !answer.ok : ![400, 422].includes(answer.status)))
      .map(({ spec, broken, [verb]: answer }) => [JSON.stringify(spec).slice(0, 600), broken, answer.body.message]);
    expect(disagreements.slice(0, 20)).toEqual([]);
  });

  test("a refusal names the same rules as ivol does, in their own words", () => {
    const inCel = new Set(RULES.filter(({ cel }) => typeof cel === "function").map(({ name }) => name));
    const misworded = trials
      .filter(({ broken }) => broken.length > 0 && broken.every((name) => inCel.has(name)))
      // The API server refuses the root's other name, but does not also call it a duplicate.
      .filter(({ spec, broken }) => broken.length === 1 || !/\/dev\/(sd|xvd)a1/.test(JSON.stringify(spec)))
      .map(({ broken, created }) => ({ broken, message: created.body.message ?? "" }))
      // A list's key has words of its own.
      .filter(({ message }) => !message.includes("Duplicate value"))
      .filter(({ broken, message }) => !broken.every((name) => rulesNamedIn(message).includes(name)));
    expect(misworded.slice(0, 10)).toEqual([]);
  });

  test("what the API server stores, with its defaults, is still valid", () => {
    const stored = trials.filter(({ created }) => created.ok).map(({ created }) => created.body);
    expect(stored.filter((group) => hasErrors(checkSpec(group.spec ?? {})))).toEqual([]);
  });
});

test("a refusal gives the figures and the way out", async () => {
  const { body } = await create({ volumes: [{ device: "/dev/xvdd", size: 100, throughput: 1000 }] });
  expect(body.details.causes).toMatchObject([{ field: "spec.volumes[0].throughput" }]);
  expect(body.message).toContain(
    "gp3 allows 0.25 MiB/s per IOPS, so 750 at 3000 IOPS; got 1000. Set iops to 4000 or more, or throughput to 750 or less.",
  );
});

test.each([
  ["mounts", "ext4"],
  ["persistentVolumes", "ext4"],
] as const)("the largest group, with %s of %s, is within the cost budget", async (use, filesystem) => {
  const spec = largestSpec(use, filesystem);
  expect(rulesBrokenBy(manifest(spec))).toEqual([]);
  const { ok, body } = await create(spec);
  expect([ok, body.message]).toEqual([true, undefined]);
});

describe("with kubectl", () => {
  afterEach(() => kubernetes.must("DELETE", groups));

  test("the columns show the launch kind and the size", async () => {
    await kubernetes.apply(manifest({ machineType: "m6i.large", minSize: 2, maxSize: 5, rootVolumeSize: 64 }));
    const { stdout } = await kubernetes.kubectl(["get", "instancegroups.ivol.dev"]);
    expect(stdout).toMatch(/^NAME +LAUNCH +MACHINE +MIN +MAX +ROOT GIB +AGE\ndb +LaunchTemplate +m6i.large +2 +5 +64 /);
  });

  test("groups read back from the cluster give the same Terraform as their manifests", async () => {
    const random = seeded(2);
    const written = Array.from({ length: 12 }, (_, index) => manifest(tangledGroup(random, 0), `g${10 + index}`))
      .filter((group) => rulesBrokenBy(group).length === 0 && (group.spec as { slots?: [] }).slots?.length !== 0)
      .map((group) => JSON.stringify(group));
    expect(written.length).toBeGreaterThan(8);
    const stdin = written.join("\n---\n");
    expect(await kubernetes.kubectl(["apply", "-f", "-"], { stdin })).toMatchObject({ code: 0 });
    const { stdout: readBack } = await kubernetes.kubectl(["get", "instancegroups.ivol.dev", "-o", "yaml"]);
    expect(readBack).toContain("rootVolumeType: gp3");

    const terraformOf = async (text: string) => {
      const out = scratch();
      expect(await ivol(["synth", "-", "--out", out], { stdin: text })).toMatchObject({ code: 0 });
      const files = readdirSync(out, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".tf.json"));
      return files.map((name) => JSON.parse(readFileSync(join(out, name), "utf8")).resource);
    };
    const expected = await terraformOf(stdin);
    expect(expected[0]).toHaveProperty("aws_autoscaling_group");
    expect(await terraformOf(readBack)).toEqual(expected);
  });
});
