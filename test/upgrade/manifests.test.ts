import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { ivol } from "../testbed/cli";
import { publicCases, scratch } from "../testbed/files";
import { inRelease } from "../testbed/release";

const RELEASE = { program: jest.requireActual(inRelease("dist/cli/main.js")).main };

const MANIFESTS = [
  join(__dirname, "fixtures/groups.yaml"),
  ...["stacks/manifests/ceph.yaml", "templates/init/db.yaml", "test/manifest/fixtures/kops.yaml"].map((path) =>
    inRelease(path),
  ),
  ...publicCases(67, "kops", /\.yaml$/, 2),
  ...publicCases(12, "kops-wild", /./, 2),
];

/** What a release may change, as docs/upgrade.md says. Any other difference would surprise someone in a plan. */
const MAY_CHANGE = /^(user_data|user_data_base64|policy)$|__user_data$/;

/** What only Terraform heeds: how it waits, and what it checks. test/e2e/upgrade.test.ts holds the plan to that. */
const ADDED =
  /^(desired_capacity|wait_for_capacity_timeout|aws_ebs_volumes|aws_ebs_snapshot_ids|ignore_changes|(pre|post)condition|replace_triggered_by)$/;

function comparable(key: string, value) {
  if (ADDED.test(key) || (key === "lifecycle" && Object.keys(value).length === 0)) return undefined;
  return MAY_CHANGE.test(key) ? "may change" : value;
}

async function synthesized(file: string, options = {}) {
  const out = scratch();
  const { code, json } = await ivol(["synth", file, "--out", out, "--cluster", "prod", "--format", "json"], options);
  if (code !== 0) return { code };
  return JSON.parse(readFileSync(json.file, "utf8"), comparable);
}

describe.each(MANIFESTS.map((file) => [basename(file), file]))("%s", (_, file) => {
  test("has the groups and volumes that it had in the last release", async () => {
    const show = ["show", file, "--format", "json"];
    const [before, now] = [await ivol(show, RELEASE), await ivol(show)];
    expect([before.code, now.code]).toEqual([0, 0]);
    expect(now.json.groups).toMatchObject(before.json.groups);
  });

  test("gives the last release's Terraform, apart from the guest program, its rights, and waits and checks", async () => {
    expect(await synthesized(file)).toEqual(await synthesized(file, RELEASE));
  });
});
