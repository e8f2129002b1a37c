// Reviews a large plan, beside a process that only reads and parses the same file, and a plan a tenth its size.
// The plan is a real one's group and template, repeated in the changes, state, planned values and configuration.
// A group that changes is refreshed and loses a volume, and gives three findings. All change, or one in ten.
// Other plans destroy 10,000 copies of a real group and its template, 10,000 KMS keys, and 10,000 namespaces.
import { fixture, hclPlan } from "../test/review/plans";
import { BIN } from "../test/testbed/cli";
import { scratchFile } from "../test/testbed/files";
import { type Ratio, sideBySide } from "./measure";

const CASE = "refresh_and_retain";
const MEGABYTES = 50;

const unchanged = ({ change, ...resource }) => ({
  ...resource,
  change: { ...change, actions: ["no-op"], after: change.before, after_unknown: {} },
});

function planOf(groups: number, changeEvery = 1) {
  const { prior_state, planned_values } = fixture("hcl");
  const { resource_changes, configuration, ...plan } = hclPlan(CASE);
  const moduleIn = ({ root_module }) => root_module.child_modules.find(({ address }) => address === `module.${CASE}`);
  const one = JSON.stringify({
    changes: resource_changes,
    stored: moduleIn(prior_state.values),
    planned: moduleIn(planned_values),
    call: configuration.root_module.module_calls[CASE],
  });
  const copies = Array.from({ length: groups }, (_, index) =>
    JSON.parse(one.replaceAll(CASE, `group_${index}`).replace(/lt-[0-9a-f]+/g, `lt-${index}`)),
  );
  return JSON.stringify({
    ...plan,
    planned_values: { root_module: { child_modules: copies.map(({ planned }) => planned) } },
    resource_changes: copies.flatMap(({ changes }, index) =>
      index % changeEvery === 0 ? changes : changes.map(unchanged),
    ),
    prior_state: { values: { root_module: { child_modules: copies.map(({ stored }) => stored) } } },
    configuration: {
      root_module: { module_calls: Object.fromEntries(copies.map(({ call }, index) => [`group_${index}`, call])) },
    },
  });
}

/** Denser than Terraform's own: of its prior state, it has only as much as it takes to fill the plan to its size. */
function teardownOf(groups: number) {
  const { resource_changes, ...plan } = hclPlan("destroy");
  const copies = (part: unknown, count: number) => {
    const one = JSON.stringify(part);
    return Array.from({ length: count }, (_, index) =>
      JSON.parse(one.replaceAll("destroy", `group_${index}`).replace(/lt-[0-9a-f]+/g, `lt-${index}`)),
    );
  };
  const changes = copies(resource_changes, groups).flat();
  const stored = fixture("hcl").prior_state.values.root_module.child_modules.find(
    ({ address }) => address === "module.destroy",
  );
  const room = MEGABYTES * 2 ** 20 - JSON.stringify(changes).length;
  const child_modules = copies(stored, Math.floor(room / JSON.stringify(stored).length));
  return JSON.stringify({
    ...plan,
    resource_changes: changes,
    prior_state: { values: { root_module: { child_modules } } },
  });
}

const change = (type: string, name: string, before: object, isDeleted = false) => ({
  address: `${type}.${name}`,
  mode: "managed",
  type,
  name,
  change: { actions: [isDeleted ? "delete" : "no-op"], before, after: isDeleted ? null : before },
});

/** Resources whose findings depend on others in the plan: each is deleted, and has dependants that stay. */
const DELETIONS = {
  "KMS keys": (name: string) => [
    change("aws_kms_key", name, { id: name }, true),
    change("aws_kms_alias", name, { name: `alias/${name}`, target_key_id: name }),
    change("aws_ebs_volume", name, { id: `vol-${name}`, size: 100, type: "gp3", kms_key_id: name }),
  ],
  namespaces: (name: string) => [
    change("kubernetes_namespace", name, { metadata: [{ name }] }, true),
    change("kubernetes_persistent_volume_claim", name, { metadata: [{ name: "data", namespace: name }] }),
  ],
};

function growthOfDeletions(): Ratio[] {
  return Object.entries(DELETIONS).map(([noun, changesOf]) => {
    const plan = (length: number) => {
      const resource_changes = Array.from({ length }, (_, index) => changesOf(`n${index}`)).flat();
      return scratchFile("plan.json", JSON.stringify({ format_version: "1.2", resource_changes }));
    };
    const [large, small] = sideBySide([10_000, 1000].map((count) => [BIN, "review", plan(count)]));
    const name = `review of 10,000 ${noun} destroyed, against 1,000`;
    return { name, unit: "ms", measured: large!.ms, baseline: small!.ms, limit: 12 };
  });
}

export async function measure(): Promise<Ratio[]> {
  const tenth = Math.ceil((MEGABYTES * 2 ** 20 * 10) / planOf(100).length);
  const [large, small] = [tenth * 10, tenth].map((groups) => scratchFile("plan.json", planOf(groups)));
  const calm = scratchFile("plan.json", planOf(tenth * 10, 10));
  const torn = scratchFile("plan.json", teardownOf(10_000));
  const parse = ["-e", `JSON.parse(require("fs").readFileSync(process.argv[1], "utf8"))`];
  const [reviewed, parsed, smaller, calmReviewed, calmParsed, tornReviewed, tornParsed] = sideBySide([
    [BIN, "review", large!],
    [...parse, large!],
    [BIN, "review", small!],
    [BIN, "review", calm],
    [...parse, calm],
    [BIN, "review", torn],
    [...parse, torn],
  ]);
  const name = `review of ${MEGABYTES} MB`;
  return [
    { name: `${name}, a tenth change`, unit: "ms", measured: calmReviewed!.ms, baseline: calmParsed!.ms, limit: 3 },
    { name: `${name}, all groups change`, unit: "ms", measured: reviewed!.ms, baseline: parsed!.ms, limit: 3 },
    { name: `${name}, all groups change`, unit: "MB", measured: reviewed!.mb, baseline: parsed!.mb, limit: 3 },
    {
      name: `${name}, 10,000 groups destroyed`,
      unit: "ms",
      measured: tornReviewed!.ms,
      baseline: tornParsed!.ms,
      limit: 3,
    },
    {
      name: `review of ${tenth * 10} groups, against ${tenth}`,
      unit: "ms",
      measured: reviewed!.ms,
      baseline: smaller!.ms,
      limit: 12,
    },
    ...growthOfDeletions(),
  ];
}
