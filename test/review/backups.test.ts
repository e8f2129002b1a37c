// Any plan after which fewer backups are taken or kept fails, and no other change of a safeguard does.
import { Value } from "../../src/review/plan/value";
import { cronInterval } from "../../src/review/safeguards/cron";
import { briefsOf, changed, expectFindings, jsonOf, planOf } from "./plans";

const POLICY = "aws_dlm_lifecycle_policy.p";
const WEAKER = (address: string) => [`FAIL retention-removed ${address.slice("aws_".length)} - ?×?`];
const ABANDONED = "pass orphan dlm_lifecycle_policy.p - ?×?";

const days = (interval: number) => [{ interval, interval_unit: "DAYS" }];
const schedule = (more = {}) => ({ name: "s", create_rule: [{ interval: 6 }], retain_rule: days(14), ...more });
const cron = (expression: string) => schedule({ create_rule: [{ cron_expression: `cron(${expression})` }] });
const copied = (keep: number) =>
  schedule({ cross_region_copy_rule: [{ target: "us-west-2", retain_rule: days(keep) }] });
const policy = (schedules = [schedule()], more = {}) => ({
  id: "policy-1",
  policy_details: [{ resource_types: ["VOLUME"], target_tags: { Backup: "yes" }, schedule: schedules, ...more }],
});
const byDefault = (details = {}) => ({ default_policy: "VOLUME", policy_details: [details] });

test.each([
  ["0 3 * * ? *", 24],
  ["30 */6 * * ? *", 6],
  ["0 1,13 ? * * *", 12],
  ["0 3 ? * SUN *", 168],
  ["0 3 ? * FRI-MON *", 42],
  ["0 3 ? * 2#1 *", 720],
  ["0 3 L * ? *", 720],
  ["0 3 1 JAN,JUL ? *", 4320],
  ["nonsense", undefined],
  ["0 3 * * ? 2020", undefined],
])("cron(%s) runs every %s hours", (expression, hours) => {
  expect(cronInterval(new Value(`cron(${expression})`)).number).toBe(hours);
});

describe("a lifecycle policy", () => {
  test.each([
    [
      "a longer interval",
      policy(),
      policy([schedule({ create_rule: [{ interval: 12 }] })]),
      /every 6 hours -> 12 hours/,
    ],
    [
      "a rarer cron expression",
      policy([cron("0 3 * * ? *")]),
      policy([cron("0 3 ? * SUN *")]),
      /every 1 day -> 7 days/,
    ],
    [
      "a count that spans less than its age did",
      policy(),
      policy([schedule({ retain_rule: [{ count: 4 }] })]),
      /keep 14 days -> 1 day/,
    ],
    ["a shorter-lived copy", policy([copied(30)]), policy([copied(7)]), /keep \(to us-west-2\) 30 days -> 7 days/],
    ["no copy any more", policy([copied(30)]), policy(), /to us-west-2\) \(set\) -> \(removed\)/],
    [
      "no root any more",
      policy(),
      policy(undefined, { parameters: [{ exclude_boot_volume: true }] }),
      /no longer selects/,
    ],
    ["a default retention cut", byDefault(), byDefault({ retain_interval: 2 }), /keep 7 days -> 2 days/],
    [
      "a newly excluded type",
      byDefault(),
      byDefault({ exclusions: [{ exclude_volume_types: ["gp2"] }] }),
      /no longer selects/,
    ],
    [
      "a newly excluded tag",
      byDefault(),
      byDefault({ exclusions: [{ exclude_tags: { a: "b" } }] }),
      /no longer selects/,
    ],
  ])("with %s fails", (_, before, after, said) =>
    expectFindings(planOf(changed(POLICY, before, after)), [WEAKER(POLICY), said]),
  );

  test.each([
    ["another hour of the day", policy([cron("0 3 * * ? *")]), policy([cron("0 4 * * ? *")])],
    ["the same retention as a count", policy(), policy([schedule({ retain_rule: [{ count: 56 }] })])],
    ["a copy", policy(), policy([copied(30)])],
    ["one more schedule, written first", policy(), policy([{ ...cron("0 3 1 * ? *"), name: "monthly" }, schedule()])],
    ["one exclusion less", byDefault({ exclusions: [{ exclude_volume_types: ["gp2"] }] }), byDefault()],
  ])("with %s passes", async (_, before, after) => {
    expect(await briefsOf(changed(POLICY, before, after))).toEqual([]);
  });

  test("with a schedule that can't be read is unknown if that or its count changes", async () => {
    const kept = (year: number, count: number) => policy([{ ...cron(`0 3 * * ? ${year}`), retain_rule: [{ count }] }]);
    const briefs = (after: object) => briefsOf(changed(POLICY, kept(2030, 30), after));
    const UNKNOWN = ["FAIL unknown dlm_lifecycle_policy.p - ?×?"];
    expect([await briefs(kept(2020, 30)), await briefs(kept(2030, 1))]).toEqual([UNKNOWN, UNKNOWN]);
    expect(await briefs({ ...kept(2030, 30), description: "new" })).toEqual([]);
  });

  test("that is replaced, or whose schedule is renamed, abandons its backups", async () => {
    const replaced = changed(POLICY, policy(), policy(), { actions: ["delete", "create"] });
    await expectFindings(planOf(replaced), [[ABANDONED], /replaces the policy, which abandons its backups/]);
    expect(await briefsOf(changed(POLICY, policy(), policy([schedule({ name: "new" })])))).toEqual([ABANDONED]);
  });

  test("that loses one of its schedules takes fewer backups, and abandons that schedule's", async () => {
    const before = policy([schedule(), schedule({ name: "monthly", retain_rule: days(365) })]);
    expect(await briefsOf(changed(POLICY, before, policy()))).toEqual([...WEAKER(POLICY), ABANDONED]);
  });

  test.each([
    [
      "a retention that is not known yet",
      policy([schedule({ retain_rule: [{ interval_unit: "DAYS" }] })]),
      { policy_details: [{ schedule: [{ retain_rule: [{ interval: true }] }] }] },
    ],
    ["a schedule for one year only", policy([cron("0 */6 * * ? 2020")]), {}],
    ["an attribute that nobody has decided about", policy(undefined, { made_up: 1 }), {}],
  ])("with %s is unknown, and fails", async (_, after, after_unknown) => {
    expect(await briefsOf(changed(POLICY, policy(), after, { after_unknown }))).toEqual([
      "FAIL unknown dlm_lifecycle_policy.p - ?×?",
    ]);
  });

  test("that is a group's weekly one is not made up for by the group's other policy", async () => {
    const tags = { "ivol:cluster": "prod", "ivol:group": "db" };
    const weekly = { ...policy([{ ...cron("0 3 ? * SUN *"), retain_rule: days(84) }]), tags };
    const staying = [
      changed("aws_dlm_lifecycle_policy.main", { ...policy(), tags }),
      changed("aws_ebs_volume.a", { tags }),
    ];
    expect(await briefsOf(changed(POLICY, weekly, null), ...staying)).toEqual([...WEAKER(POLICY), ABANDONED]);
  });

  test("shows no retention that is sensitive", async () => {
    const cut = changed(POLICY, policy(), policy([schedule({ retain_rule: days(13) })]), { before_sensitive: true });
    expect((await jsonOf(planOf(cut))).json.findings).toMatchObject([
      { fails: true, differences: [{ before: "(sensitive)", after: "(sensitive)" }] },
    ]);
  });
});

const rule = (more = {}) => ({ rule: [{ rule_name: "daily", schedule: "cron(0 5 * * ? *)", ...more }] });
const selection = (more = {}) => ({
  selection_tag: [{ key: "Backup", value: "yes" }],
  resources: ["arn:a:1"],
  ...more,
});
const bin = (value: number) => ({
  resource_type: "EBS_SNAPSHOT",
  retention_period: [{ retention_period_value: value, retention_period_unit: "DAYS" }],
});

test.each([
  ["aws_backup_plan", "expires what it kept", rule(), rule({ lifecycle: [{ delete_after: 365 }] })],
  ["aws_backup_plan", "runs less often", rule(), rule({ schedule: "cron(0 5 1 * ? *)" })],
  ["aws_backup_plan", "stops copying", rule({ copy_action: [{ destination_vault_arn: "arn:far" }] }), rule()],
  ["aws_backup_plan", "stops continuous backups", rule({ enable_continuous_backup: true }), rule()],
  ["aws_backup_selection", "selects by no tag", selection(), selection({ selection_tag: [] })],
  ["aws_backup_selection", "selects fewer ARNs", selection({ resources: ["arn:a:*"] }), selection()],
  ["aws_backup_selection", "leaves an ARN out", selection(), selection({ not_resources: ["arn:a:2"] })],
  [
    "aws_backup_selection",
    "has one more condition",
    selection(),
    selection({ condition: [{ string_like: [{ key: "a", value: "b*" }] }] }),
  ],
  ["aws_backup_vault", "may be emptied", { force_destroy: false }, { force_destroy: true }],
  ["aws_backup_vault_lock_configuration", "locks for less time", { min_retention_days: 30 }, { min_retention_days: 7 }],
  [
    "aws_backup_region_settings",
    "leaves EBS out",
    ...[true, false].map((EBS) => ({ resource_type_opt_in_preference: { EBS } })),
  ],
  ["aws_rbin_rule", "keeps snapshots for less time", bin(30), bin(7)],
  ["aws_db_instance", "keeps fewer backups", { backup_retention_period: 7 }, { backup_retention_period: 0 }],
  [
    "aws_dynamodb_table",
    "can't go back in time",
    ...[true, false].map((enabled) => ({ point_in_time_recovery: [{ enabled }] })),
  ],
])("an %s that %s fails, and the change back passes", async (type, _, before, after) => {
  expect(await briefsOf(changed(`${type}.a`, before, after))).toEqual(WEAKER(`${type}.a`));
  expect(await briefsOf(changed(`${type}.a`, after, before))).toEqual([]);
});

test.each([
  ["aws_backup_plan", rule()],
  ["aws_backup_selection", selection()],
  ["aws_backup_vault_lock_configuration", { min_retention_days: 30 }],
  ["aws_rbin_rule", bin(30)],
])("destroying an %s fails", async (type, before) => {
  expect(await briefsOf(changed(`${type}.a`, before, null))).toEqual(WEAKER(`${type}.a`));
});

describe("a selection with string_equals conditions", () => {
  const SELECTION = "aws_backup_selection.s";
  const [BACKUP, PROD] = [
    { key: "aws:ResourceTag/Backup", value: "yes" },
    { key: "aws:ResourceTag/Stage", value: "prod" },
  ];
  const needing = (string_equals: object[], resources = ["*"]) => ({ resources, condition: [{ string_equals }] });
  const VOLUMES = ["arn:aws:ec2:*:*:volume/*"];
  const BY_TAG = { selection_tag: [{ key: "Backup", value: "yes" }] };

  test.each([
    ["its first condition", needing([BACKUP, PROD]), needing([PROD])],
    ["its only condition", needing([BACKUP]), needing([])],
    ["a condition beside a selection tag", { ...BY_TAG, ...needing([PROD], []) }, BY_TAG],
    ["its limit to volumes", needing([BACKUP], VOLUMES), needing([BACKUP])],
    [
      "its limit to one volume",
      needing([BACKUP], ["arn:aws:ec2:us-east-1:1:volume/vol-1"]),
      needing([BACKUP], VOLUMES),
    ],
  ])("may lose %s, and not gain it", async (_, narrow, wide) => {
    expect(await briefsOf(changed(SELECTION, narrow, wide))).toEqual([]);
    expect(await briefsOf(changed(SELECTION, wide, narrow))).toEqual(WEAKER(SELECTION));
  });

  test.each([
    ["in another order", needing([BACKUP, PROD]), needing([PROD, BACKUP])],
    ["as a selection tag", needing([BACKUP]), BY_TAG],
    ["with no resources", needing([BACKUP]), needing([BACKUP], [])],
  ])("is the same %s", async (_, one, other) => {
    expect([await briefsOf(changed(SELECTION, one, other)), await briefsOf(changed(SELECTION, other, one))]).toEqual([
      [],
      [],
    ]);
  });

  test.each([
    ["another value", needing([{ ...BACKUP, value: "daily" }]), {}],
    [
      "a value that is not known yet",
      needing([{ key: BACKUP.key }]),
      { condition: [{ string_equals: [{ value: true }] }] },
    ],
    ["resources that are not known yet", needing([BACKUP], []), { resources: true }],
  ])("fails with %s", async (_, after, after_unknown) => {
    expect(await briefsOf(changed(SELECTION, needing([BACKUP]), after, { after_unknown }))).toEqual(WEAKER(SELECTION));
  });

  test("misses the tag only of a resource that it selected", async () => {
    const untagged = (type: string, arn: string, tags = { Backup: "yes", Stage: "prod" }) =>
      briefsOf(
        changed(SELECTION, needing([PROD, BACKUP], VOLUMES)),
        changed(`${type}.a`, { arn, tags }, { arn, tags: { Stage: tags.Stage } }),
      );
    const volume = "arn:aws:ec2:us-east-1:1:volume/vol-1";
    expect(await untagged("aws_ebs_volume", volume)).toEqual(["FAIL retention-removed ebs_volume.a - 1×?"]);
    expect(await untagged("aws_ebs_volume", volume, { Backup: "yes", Stage: "test" })).toEqual([]);
    expect(await untagged("aws_subnet", "arn:aws:ec2:us-east-1:1:subnet/subnet-1")).toEqual([]);
  });

  test("may lose a condition in the plan in which a resource loses that tag", async () => {
    const volume = changed("aws_ebs_volume.a", { tags: { Backup: "yes" } }, { tags: {} });
    expect(await briefsOf(changed(SELECTION, needing([BACKUP]), needing([])), volume)).toEqual([]);
  });
});

describe("a resource whose tags change", () => {
  const retagged = (before: object, after: object, type = "aws_ebs_volume", more = {}) =>
    changed(`${type}.a`, { size: 100, tags: before }, { size: 100, tags: after }, more);
  const LOST = ["FAIL retention-removed ebs_volume.a - 1×100"];
  const other = (interval: number) =>
    changed(
      "aws_dlm_lifecycle_policy.other",
      policy([schedule({ create_rule: [{ interval }] })], { target_tags: { Backup: "other" } }),
    );

  test("may move to a policy that is as good, and not to a weaker one", async () => {
    const moved = retagged({ Backup: "yes" }, { Backup: "other" });
    expect(await briefsOf(changed(POLICY, policy()), other(1), moved)).toEqual([]);
    expect(await briefsOf(changed(POLICY, policy()), other(24), moved)).toEqual(LOST);
  });

  test("is left out by a default policy once it has an excluded tag", async () => {
    const excluding = changed(POLICY, byDefault({ exclusions: [{ exclude_tags: { Skip: "yes" } }] }));
    expect(await briefsOf(excluding, retagged({ Name: "a" }, { Name: "a", Skip: "yes" }))).toEqual(LOST);
    expect(await briefsOf(excluding, retagged({ Name: "a" }, { Name: "b" }))).toEqual([]);
  });

  test("is selected by AWS Backup whatever its type", async () => {
    const table = retagged({ Backup: "yes" }, {}, "aws_dynamodb_table");
    expect(await briefsOf(changed("aws_backup_selection.s", selection()), table)).toEqual(
      WEAKER("aws_dynamodb_table.a"),
    );
  });

  test("keeps its provider's default tags, which are not known until apply", async () => {
    const before = { tags: { Name: "a" }, tags_all: { Name: "a", Backup: "yes" } };
    const renamed = changed("aws_ebs_volume.a", before, { tags: { Name: "b" } }, { after_unknown: { tags_all: true } });
    expect(await briefsOf(changed(POLICY, policy()), renamed)).toEqual([]);
  });

  test("also loses a tag that a resource of its own had set", async () => {
    const tag = changed("aws_ec2_tag.a", { resource_id: "vol-1", key: "Backup", value: "yes" }, null);
    expect(await briefsOf(changed(POLICY, policy()), tag)).toEqual(WEAKER("aws_ec2_tag.a"));
    const naming = (id: string) =>
      changed("aws_backup_selection.s", {
        resources: [`arn:aws:ec2:us-east-1:1:volume/${id}`],
        condition: [{ string_equals: [{ key: "aws:ResourceTag/Backup", value: "yes" }] }],
      });
    expect(await briefsOf(naming("vol-1"), tag)).toEqual(WEAKER("aws_ec2_tag.a"));
    expect(await briefsOf(naming("vol-2"), tag)).toEqual([]);
  });
});
