import { ivol, spawnIvol } from "../testbed/cli";
import { scratchFile } from "../testbed/files";
import { usePagingServer } from "../testbed/paging";
import { freePort } from "../testbed/servers";

const aws = usePagingServer();
const NO_KEYS = { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined };

/** In a process of its own, since the SDK reads its files once. */
const audit = (env: NodeJS.ProcessEnv, ...args: string[]) =>
  spawnIvol(["audit", ...args], { env: { ...aws.env, ...env } });
const callers = () => [...new Set(aws.calls.map(({ key, region }) => `${key} in ${region.name}`))];
const profile = () => ({
  AWS_CONFIG_FILE: scratchFile(
    "config",
    "[profile ops]\nregion = eu-north-1\naws_access_key_id = ops\naws_secret_access_key = x\n",
  ),
  AWS_REGION: undefined,
});

test("--profile gives the region and the keys, over those in the environment", async () => {
  expect(await audit(profile(), "--profile", "ops")).toMatchObject({ code: 0, stderr: "" });
  expect(callers()).toEqual(["ops in eu-north-1"]);
});

test("as in the AWS CLI, keys in the environment win over AWS_PROFILE, and AWS_DEFAULT_REGION counts", async () => {
  const ended = await audit({ ...profile(), AWS_PROFILE: "ops", AWS_DEFAULT_REGION: "sa-east-1" });
  expect([ended.stderr, callers()]).toEqual(["", ["testing in sa-east-1"]]);
});

test.each([
  ["no region", { AWS_REGION: undefined }, "No region is set. Pass --region"],
  ["no credentials", NO_KEYS, "No AWS credentials were found. Pass --profile"],
])("with %s it gives a one-line fix", async (_, env, fix) => {
  const ended = await audit(env);
  expect(ended).toMatchObject({ code: 2, stderr: expect.stringMatching(`^error: ${fix}.*\n$`) });
});

test("a profile that does not exist is refused, so that no other credentials stand in for it", async () => {
  Object.assign(process.env, profile());
  const { code, stderr } = await ivol(["audit", "--profile", "opz"]);
  expect([code, aws.calls, stderr]).toEqual([2, [], "error: There is no AWS profile called opz. Did you mean ops?\n"]);
});

test("an endpoint that does not answer is named as the cause", async () => {
  const { code, stderr } = await audit({
    AWS_ENDPOINT_URL: `http://127.0.0.1:${await freePort()}`,
    AWS_MAX_ATTEMPTS: "1",
  });
  expect([code, stderr]).toEqual([2, expect.stringMatching(/ECONNREFUSED.*AWS_ENDPOINT_URL/)]);
});

test.each(["us-east-1a", "useast1", ""])("%j is no region", async (region) => {
  const { code, stderr } = await ivol(["audit", "--region", region]);
  expect([code, aws.calls, stderr]).toEqual([2, [], expect.stringContaining("a region such as us-east-1")]);
});
