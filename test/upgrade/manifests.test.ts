// Manifests that each release accepted still give the same resources. The suites in test/e2e/upgrade* apply some of them.
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { ivol } from "../testbed/cli";
import { publicCases, scratch } from "../testbed/files";
import { inRelease, RELEASES } from "../testbed/release";

const SHIPPED = ["stacks/manifests/ceph.yaml", "templates/init/db.yaml", "test/manifest/fixtures/kops.yaml"];
const FIXTURES = { "9084ae5": ["groups.yaml"], c189d14: ["groups.yaml", "safeguarded.yaml"] };
const PUBLIC = [...publicCases(67, "kops", /\.yaml$/, 4), ...publicCases(12, "kops-wild", /./, 4)];

/** What a release may change, as the changelog says. Any other difference would surprise someone in a plan. */
const MAY_CHANGE = /^(user_data|user_data_base64|policy)$/;

/** What only Terraform heeds: its order, its waits and its checks. */
const NOT_IN_AWS = /^(\/\/|depends_on|lifecycle|desired_capacity|wait_for_capacity_timeout)$/;

/** Tags that an upgrade adds in place. */
const NEW_TAGS = /^ivol:(kubernetes|mounts|persistent|backup-region)$/;

/** kops's externalLoadBalancers and detailedInstanceMonitoring, which the releases left out of a kops group. */
const NOW_CARRIED = /^(load_balancers|target_group_arns|monitoring)$/;

function comparable(key: string, value) {
  if (NOT_IN_AWS.test(key) || NOW_CARRIED.test(key) || NEW_TAGS.test(key)) return undefined;
  if (key === "tag") return value.filter((tag) => !NEW_TAGS.test(tag.key)).sort((a, b) => a.key.localeCompare(b.key));
  return MAY_CHANGE.test(key) ? "may change" : value;
}

async function synthesized(file: string, options = {}) {
  const out = scratch();
  const { code, json } = await ivol(["synth", file, "--out", out, "--cluster", "prod", "--format", "json"], options);
  if (code !== 0) return { code };
  const {
    resource,
    provider,
    terraform,
    import: imports = [],
  } = JSON.parse(readFileSync(json.file, "utf8"), comparable);
  // A volume that is taken over has the zone that it has: Terraform ignores the declared one.
  for (const { to } of imports) delete resource.aws_ebs_volume[to.split(".")[1]].availability_zone;
  return { resource, provider, terraform };
}

describe.each(RELEASES)("since %s", (release) => {
  const released = { program: jest.requireActual(inRelease("dist/cli/main.js", release)).main };
  const manifests = [
    ...FIXTURES[release].map((name) => join(__dirname, "fixtures", name)),
    ...SHIPPED.map((path) => inRelease(path, release)),
    ...PUBLIC,
  ];

  describe.each(manifests.map((file) => [basename(file), file]))("%s", (_, file) => {
    test("has the same groups and volumes", async () => {
      const show = ["show", file, "--format", "json"];
      const [before, now] = [await ivol(show, released), await ivol(show)];
      expect([before.code, now.code]).toEqual([0, 0]);
      expect(now.json.groups).toMatchObject(before.json.groups);
    });

    test("gives the same resources, apart from the guest program, its permissions and new tags", async () => {
      expect(await synthesized(file)).toEqual(await synthesized(file, released));
    });
  });
});
