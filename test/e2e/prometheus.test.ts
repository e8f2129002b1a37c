/** Prometheus's own checker on the metrics, and the example rules on what the commands really print. */
import { join } from "node:path";
import { readFileSync } from "node:fs";
import { parse, stringify } from "yaml";
import { database, persistentVolumes, PROD } from "../account/clusters";
import { bound, capacity, df, host, inPool, localOn, volume } from "../capacity/fixtures";
import { ivol, run } from "../testbed/cli";
import { ROOT, scratchFile } from "../testbed/files";
import { ACCOUNT, usePagingServer } from "../testbed/paging";
import { tool } from "../testbed/tools";

const aws = usePagingServer();
const RULES = join(ROOT, "templates/prometheus/alerts.yml");
const ALERTS: string[] = parse(readFileSync(RULES, "utf8")).groups.flatMap(({ rules }) =>
  rules.map(({ alert }) => alert),
);
const BACKED_UP = { "ivol:backup-target": "prod/db" };
const FORMAT = ["--format", "prometheus"];

const promtool = async (args: string[], stdin?: string) => {
  const { code, stdout, stderr } = await run(tool("promtool"), args, { stdin });
  return code === 0 ? "accepted" : stdout + stderr;
};
const metrics = async (...args: string[]) => (await ivol([...args, ...FORMAT])).stdout;
const pool = async (claimed: string, name = "rbd") => {
  const volumes = [...bound("db", claimed, inPool(name)), volume("spare", "1Gi", localOn(host("a")))];
  return (await capacity({ df: df({ rbd: [0, 100] }), volumes }, ...FORMAT)).stdout;
};
const status = (state: string, groupTags = {}) => {
  const { group, instance, data } = database(aws.region());
  instance.tags["ivol:usage"] = state === "ready" ? "xvdd=42" : "xvdd=95,ro";
  [data.key, aws.keyStates.key] = ["key", state === "ready" ? "Enabled" : "Disabled"];
  instance.tags["ivol:status"] = state;
  Object.assign(group.tags, groupTags);
  return metrics("status", "--cluster", "prod");
};

/** Whether just these alerts fire once the metrics have stood for four days. The last runs were `age` seconds ago. */
function firing(expected: string[], text: string, age = 0) {
  const [days, minutes] = [4, 4 * 24 * 60];
  const input_series = [...text.matchAll(/^(\w+\{.*\}) (\S+)$/gm)].map(([, series, value]) => ({
    series,
    values: /^ivol_(audit|status)_timestamp/.test(series!) ? `${-age}+300x${minutes / 5}` : `${value}+0x${minutes / 5}`,
  }));
  const exp_samples = expected.map((name) => ({ labels: `{alertname="${name}"}`, value: 1 }));
  const expr = 'group by (alertname) (ALERTS{alertstate="firing"})';
  const tests = [{ interval: "5m", input_series, promql_expr_test: [{ expr, eval_time: `${days}d`, exp_samples }] }];
  const file = scratchFile("test.yml", stringify({ rule_files: [RULES], evaluation_interval: "1h", tests }));
  return promtool(["test", "rules", file]);
}

test("promtool accepts the rules, and the metrics of each command whatever a tag holds", async () => {
  const name = 'a"\\\n}b';
  aws.region().volume({ "ivol:cluster": name, "cost centre": name }, { type: "gp2" });
  aws.region().volume({}, { type: "gp9" });
  aws.region().snapshot("vol-1");
  expect(await promtool(["check", "rules", RULES])).toBe("accepted");
  for (const text of [
    await metrics("audit", "--by-tag", "cost centre"),
    await status("ready", BACKED_UP),
    await pool("1Gi"),
  ]) {
    expect(text).toMatch(/^ivol_\w+_partial\{.*\} 0$/m);
    expect(await promtool(["check", "metrics"], text)).toBe("accepted");
  }
});

test("the audit's costs are those of its JSON, by account, region, owner and kind", async () => {
  for (const size of [1, 2]) aws.region().volume({ ...PROD, team: "data" }, { size, type: "gp2" });
  const labels = `{scope="",account="${ACCOUNT}",region="us-east-1",owner="prod",kind="retained"}`;
  expect((await metrics("audit", "--by-tag", "team")).split("\n")).toEqual(
    expect.arrayContaining([
      `ivol_audit_idle_monthly_usd${labels} 0.3`,
      `ivol_audit_idle_resources${labels} 2`,
      `ivol_audit_idle_bytes${labels} ${3 * 2 ** 30}`,
      'ivol_audit_tag_monthly_usd{scope="",key="team",value="data"} 0.3',
    ]),
  );
});

test("no alert fires on a healthy account", async () => {
  aws.region().volume(PROD);
  expect(await firing([], (await metrics("audit")) + (await status("ready")) + (await pool("1Gi")))).toBe("accepted");
});

test("every alert fires on one that is not", async () => {
  aws.region().volume(PROD, { size: 2000 });
  const dangling = await metrics("audit", "--cluster", "prod", "--volumes", persistentVolumes({ a: "vol-1" }));
  const others = (await status("failed: no disk", BACKED_UP)) + (await pool("200Gi"));
  aws.refuse("DescribeSnapshots", "UnauthorizedOperation");
  expect(await firing(ALERTS, dangling + others + (await metrics("audit")), 3 * 86_400)).toBe("accepted");
});

test("capacity is partial when Ceph does not report a pool that is in use", async () => {
  expect(await firing(["IvolRunPartial"], (await metrics("audit")) + (await pool("1Gi", "other")))).toBe("accepted");
});
