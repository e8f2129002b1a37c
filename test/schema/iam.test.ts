// The quick check of the commands' policies, by action alone. The lifecycle and runbook suites run the commands under them.
import { PROD } from "../account/clusters";
import { ivol } from "../testbed/cli";
import { usePagingServer } from "../testbed/paging";

const aws = usePagingServer();

test.each([
  ["drift", [[]]],
  ["resize", [["--yes"]]],
  ["protect", [["--yes"]]],
  [
    "cleanup",
    [
      ["vol-1", "--yes", "--prices", "live"],
      ["--snapshots", "--older-than", "0h", "--yes"],
      ["--backups"],
    ],
  ],
])("the policy of %s names exactly the calls that it makes", async (command, runs) => {
  const region = aws.region();
  const launch = { image: "ami-1", disks: { "/dev/xvda": { deleted: false, size: 200 } } };
  [region.templates["lt-1"], region.configurations.old] = [[launch], launch];
  region.instance(region.group("new", PROD, { template: { id: "lt-1" } }), { "/dev/xvda": {} });
  region.instance(region.group("old", PROD, { configuration: "old" }), { "/dev/xvda": {} });
  region.volume({ ...PROD }, { id: "vol-1" });
  region.snapshot("vol-2", { ...PROD, "ivol:backup": "1", "aws:dlm:lifecycle-policy-id": "policy-1" });
  aws.after("ModifyVolume", () => region.volumes.forEach(({ modification }) => modification && (modification.state = "completed")));
  await ivol([command, "--cluster", "prod", "--all-regions"]);
  for (const args of runs) await ivol([command, "--cluster", "prod", ...args]);

  const allowed = (await ivol(["schema", "iam", command])).json.Statement.flatMap(({ Action }) => Action);
  const called = aws.calls.map(({ action }) => action);
  // The paging server lists no policy to read. The teardown suite has one.
  if (called.includes("GetLifecyclePolicies")) called.push("GetLifecyclePolicy");
  expect(new Set(allowed.map((name) => name.split(":")[1]))).toEqual(new Set(called));
});

test.each([
  [["iam"], "cleanup, drift, "],
  [["iam", "validate"], "cleanup, drift, "],
  [["iam", "cleanup", "--role", "a"], "Only `ivol schema iam audit`"],
  [["iam", "audit", "--role", "*"], "a role's name"],
  [["crd", "audit"], "Only `ivol schema iam`"],
  [["json", "--cluster", "prod"], "Only `ivol schema iam`"],
  [["iam", "cleanup", "--cluster", ""], "empty"],
  [["iam", "cleanup", "--cluster", "${aws:username}"], "as a variable"],
])("`ivol schema` with %j prints nothing, and says why", async (args, reason) => {
  const { code, stdout, stderr } = await ivol(["schema", ...args]);
  expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
  expect(stderr).toContain(reason);
});
