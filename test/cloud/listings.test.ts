import { withRegions } from "../../src/cloud/connect";
import { readLiveInstances } from "../../src/cloud/live-review";
import { ivol } from "../testbed/cli";
import { ACCOUNT, badReply, PROXY_PAGE, usePagingServer } from "../testbed/paging";

const aws = usePagingServer();
const PROD = { "ivol:cluster": "prod" };
const audit = (...args: string[]) => ivol(["audit", "--cluster", "prod", ...args]);
const repeat = <Made>(count: number, make: (at: number) => Made) => Array.from({ length: count }, (_, at) => make(at));

const liveInstances = (wanted) => withRegions({}, ([region]) => readLiveInstances(region!, wanted));

test("every listing is read to its end, past empty pages that have a next token", async () => {
  const region = aws.region();
  const groups = repeat(101, (at) => region.group(`group-${at}`, at === 100 ? PROD : {}));
  region.instance(groups[100]!, { "/dev/xvda": {} });
  region.snapshot(repeat(500, () => region.volume(PROD))[499]!.id);
  aws.emptyPages = true;
  const { json } = await audit("--format", "json");
  expect([json.volumes.length, json.snapshots.length]).toEqual([501, 1]);
  expect(aws.calls.length - aws.count("GetCallerIdentity")).toBe(2 * (2 + 2 + 1 + 1 + 1));
});

test("a volume that shows on two pages is counted once", async () => {
  const region = aws.region();
  repeat(501, () => region.volume(PROD));
  aws.before("DescribeVolumes", (_, count) => count === 2 && region.volumes.unshift(region.volume()));
  expect((await audit("--format", "json")).json.totals.retainedGiB).toBe(50_100);
});

test("more than 200 ids are asked for in several calls, and one that is gone is left out", async () => {
  const region = aws.region();
  const group = region.group("db");
  const member = region.instance(group, { "/dev/sda1": { size: 8 }, "/dev/xvdd": { type: "st1", deleted: false } });
  const leaving = region.instance(group, { "/dev/sda1": {} }, { state: "shutting-down" });
  region.instance(region.group("other"), { "/dev/sda1": {} });
  const ids = repeat(401, () => region.instance(null, { "/dev/xvda": {} }).id);
  const {
    account,
    instances: found,
    ending,
  } = await liveInstances({ groups: ["db"], instanceIds: [...ids, member.id, "i-0gone"] });
  expect(found.map(({ id }) => id)).toEqual([member.id, ...ids]);
  expect([account, ending]).toMatchObject([ACCOUNT, [{ id: leaving.id }]]);
  expect(found[0]).toMatchObject({
    autoScalingGroup: "db",
    volumes: [
      { id: member.volumes[0]!.id, device: "/dev/sda1", root: true, deleteOnTermination: true, sizeGiB: 8 },
      { device: "/dev/xvdd", root: false, deleteOnTermination: false, type: "st1" },
    ],
  });
});

test("an instance whose volumes EC2 does not describe yet comes back with their ids, devices and flags", async () => {
  const { id, volumes } = aws.region().instance(null, { "/dev/xvda": {}, "/dev/xvdd": { deleted: false } });
  for (const volume of volumes) volume.lag = "unlisted";
  const unknown = { described: false, sizeGiB: null, type: null };
  expect((await liveInstances({ groups: [], instanceIds: [id] })).instances).toMatchObject([
    {
      volumes: [
        { id: volumes[0]!.id, device: "/dev/xvda", root: true, deleteOnTermination: true, ...unknown },
        { id: volumes[1]!.id, device: "/dev/xvdd", root: false, deleteOnTermination: false, ...unknown },
      ],
    },
  ]);
});

test("the account is known with no instance, and never guessed", async () => {
  const read = () => liveInstances({ groups: ["db"], instanceIds: [] });
  expect(await read()).toEqual({ account: ACCOUNT, instances: [], ending: [] });
  aws.before("GetCallerIdentity", badReply(PROXY_PAGE));
  await expect(read()).rejects.toThrow("sts:GetCallerIdentity failed");
});

describe.each(["DescribeVolumes", "DescribeInstances", "DescribeSnapshots", "DescribeAutoScalingGroups"])(
  "a 200 to %s",
  (action) => {
    test.each([
      ["an empty body", ""],
      ["a proxy's page", PROXY_PAGE],
      ["JSON", '{"status":"ok"}'],
      ["another call's reply", "<DescribeRegionsResponse></DescribeRegionsResponse>"],
      ["half a reply", `<${action}Response><requestId>1</requestId>`],
    ])("with %s is a failure, not an empty account", async (_, body) => {
      aws.before(action, badReply(body));
      const { code, stdout, stderr } = await audit();
      expect([code, stdout]).toEqual([2, expect.stringMatching(/^This result is partial/)]);
      expect(stderr).toMatch(
        new RegExp(`:${action} failed \\(ForeignReply: .*Check the proxy and AWS_ENDPOINT_URL.\n$`),
      );
    });
  },
);

test("throttling is retried, by both services", async () => {
  aws.region().volume(PROD);
  aws.refuse("DescribeVolumes", "RequestLimitExceeded", (_, count) => count === 1);
  aws.refuse("DescribeAutoScalingGroups", "Throttling", (_, count) => count === 1);
  const { code, json } = await audit("--format", "json");
  expect([code, json.partial, json.volumes.length, aws.calls.length]).toEqual([1, false, 1, 8]);
});

test.each([
  ["DescribeVolumes", "UnauthorizedOperation", "ec2:DescribeVolumes", "IAM policy"],
  ["DescribeInstances", "RequestExpired", "ec2:DescribeInstances", "credentials have expired"],
  ["DescribeSnapshots", "RequestLimitExceeded", "ec2:DescribeSnapshots", "throttled every attempt"],
  ["DescribeAutoScalingGroups", "ExpiredToken", "autoscaling:DescribeAutoScalingGroups", "credentials have expired"],
])("%s ending in %s is exit 2, and never says that nothing is retained", async (call, fault, action, advice) => {
  process.env.AWS_MAX_ATTEMPTS = "1";
  aws.refuse(call, fault);
  const { code, stdout, stderr } = await audit();
  expect(stderr).toMatch(new RegExp(`^error: us-east-1: ${action} failed \\(${fault}: Refused\\)\\. .*${advice}.*\n$`));
  expect(stdout).toMatch(/^This result is partial/);
  expect([code, /No volume|matches/.test(stdout)]).toEqual([2, false]);
});

test("the pages before a failure are reported, marked as partial", async () => {
  repeat(501, () => aws.region().volume(PROD));
  aws.refuse("DescribeVolumes", "AuthFailure", ({ params }) => params.has("NextToken"));
  const { code, json } = await audit("--format", "json");
  expect([code, json.partial, json.volumes.length]).toEqual([2, true, 500]);
});

test("regions are read side by side, and one that fails hides nothing of the others", async () => {
  const names = ["eu-west-1", "us-east-1", "us-west-2"];
  for (const name of names) aws.region(name).volume(PROD);
  // No region is answered until all have asked.
  const allAsked = new Promise((resolve) => aws.before("DescribeVolumes", (_, count) => count === 3 && resolve(true)));
  aws.before("DescribeVolumes", () => allAsked);
  aws.refuse("DescribeVolumes", "AuthFailure", ({ region }) => region.name === "eu-west-1");
  const { code, json, stderr } = await audit("--all-regions", "--format", "json");
  expect([code, json.regions, json.volumes.map(({ region }) => region)]).toEqual([2, names, names.slice(1)]);
  expect(stderr).toContain("eu-west-1: ec2:DescribeVolumes failed");
});

test("a region that is named twice is read once", async () => {
  aws.region("us-west-2").volume(PROD);
  const { json } = await audit("--region", "us-west-2,eu-west-1", "--region", "us-west-2", "--format", "json");
  expect([json.regions, json.volumes.length]).toEqual([["us-west-2", "eu-west-1"], 1]);
});
