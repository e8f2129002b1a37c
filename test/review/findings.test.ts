import { ivol } from "../testbed/cli";
import { scratchFile } from "../testbed/files";
import { constructCases } from "./construct-cases";
import { EKS_CASES, HCL_CASES } from "./hcl-cases";
import { brief, changeOf, constructPlan, expectFindings, fixture, hclPlan, jsonOf, slice } from "./plans";

const GROUP = "autoscaling_group.db";
const TEMPLATE = "launch_template.db";
const lost = (amount: string, group = GROUP) => `FAIL data-loss ${group} /dev/xvdd ${amount}×500`;
const roots = (amount: string, group = GROUP, size = 20) => `pass data-loss ${group} root ${amount}×${size}`;
const left = (group = GROUP, amount = 3) => `pass orphan ${group} /dev/xvdd ${amount}×500`;
const BLANK = `FAIL disruption ${GROUP} /dev/xvdd 3×500`;
const abandoned = (group: string) => `pass orphan dlm_lifecycle_policy.ivol_${group} - ?×?`;
const doubted = (group = GROUP) => `FAIL unknown ${group} /dev/xvdd 3×500`;
const changed = (source = TEMPLATE) => `pass change ${source} /dev/xvdd 3×500`;
const unretained = (source = TEMPLATE, amount = 3) => `FAIL retention-removed ${source} /dev/xvdd ${amount}×500`;
const MAYBE = [`FAIL unknown ${GROUP} /dev/xvdd ≤3×500`, `pass unknown ${GROUP} root ≤3×20`];
const UNSEEN = `FAIL unknown ${GROUP} - ?×?`;
const NODES = "eks_node_group.db";

/** For each case, every finding in its order, and then what the first one's message says. */
const PLAIN: Record<string, [string[], ...RegExp[]]> = {
  destroy: [[lost("3"), roots("3")], /destroys the group/, /`ivol protect --group destroy --device \/dev\/xvdd --yes`/],
  destroy_retained: [[left(), roots("3")], /stay behind and keep costing/],
  destroy_empty: [[]],
  destroy_no_flag: [[doubted(), `pass unknown ${GROUP} root 3×?`], /left to the image/],
  rename: [[lost("3"), roots("3")], /a change of name forces it/],
  scale_in: [[lost("2"), roots("2")], /scales in from 3 to 1/],
  scale_in_by_max: [[lost("1"), roots("1")], /scales in from 3 to 2/],
  scale_unknown: [MAYBE, /size is not known until apply/],
  refresh: [[lost("3"), roots("3")], /instance refresh replaces/],
  refresh_and_retain: [
    [lost("3"), changed(), roots("3")],
    /deleteOnTermination true -> false/,
    /were launched with deleteOnTermination true/,
    /`ivol protect --cluster prod --group db --device \/dev\/xvdd --yes`/,
  ],
  refresh_by_trigger: [[lost("3"), roots("3")]],
  second_pull_request: [[BLANK, doubted(), left(), roots("3")], /come up on blank disks/],
  zone_removed: [MAYBE, /zones change/],
  zone_added: [MAYBE, /gains a subnet or zone/],
  lifetime: [[lost("3"), roots("3")], /max_instance_lifetime/],
  deposed: [[lost("3"), roots("3")], /unfinished replacement/],
  pinned: [[UNSEEN], /uses version 1 of .* shows only version 2/],
  default_version: [[UNSEEN], /uses version 1 of/],
  mixed: [[lost("3"), roots("3")]],
  mixed_override: [[lost("≤3"), roots("3")]],
  keyed: [[lost("1", `${GROUP}["b"]`), roots("1", `${GROUP}["b"]`)]],
  forget_group: [[`pass orphan ${GROUP} root 3×20`, left()], /forgets the group/],

  image_update: [[roots("3")]],
  image_root: [[`pass unknown ${GROUP} root 3×?`]],
  disposable: [[roots("3"), `pass data-loss ${GROUP} /dev/xvdd 3×500`]],
  disposable_too_late: [[lost("3"), unretained(GROUP), roots("3")]],
  precious_root: [[`FAIL data-loss ${GROUP} root 3×20`], /--device root --yes/],

  unretain: [[unretained()], /false -> true/],
  retain: [[changed()], /Running instances keep what they have/, /ivol protect/],
  drop_retained: [[unretained()], /no longer get this retained device/],
  drop_flag: [[unretained()], /false is no longer stated/],
  flag_unknown: [[`pass unknown ${TEMPLATE} /dev/xvdd 3×500`], /not known until apply/],
  flag_unknown_refresh: [[BLANK, doubted(TEMPLATE), left(), roots("3")]],
  mappings_unknown: [[`pass unknown ${TEMPLATE} - ?×?`], /devices are not known/],
  resize: [
    [`pass change ${TEMPLATE} /dev/xvdd 3×600`, `pass change ${TEMPLATE} /dev/xvde 3×100`],
    /size 500 -> 600\. type gp3 -> io2\. iops \(not set\) -> 5000\. encrypted \(not set\) -> true/,
  ],
  switch_by_reference: [[unretained(GROUP)]],
  switch_by_name: [[unretained(GROUP)]],
  switch_by_key: [[unretained(`${GROUP}["b"]`, 1)]],
  switch_across_modules: [[unretained(GROUP)]],
  switch_by_local: [[`pass unknown ${GROUP} - ?×?`], /Which launch template it will use is not known/],
  template_replaced: [[unretained()]],
  shared: [[]],
  secrets: [[`FAIL data-loss ${GROUP} - 3×?`, `pass change ${TEMPLATE} - 3×?`, roots("3")]],

  configuration_refresh: [[lost("3"), changed("launch_configuration.db"), roots("3")]],
  configuration_unretain: [[unretained("launch_configuration.db")]],
  configuration_image: [[]],
  configuration_drop: [[unretained("launch_configuration.db")]],
  configuration_destroy: [[doubted(), left(), roots("3")]],
  configuration_to_template: [[unretained(GROUP)]],

  instance_replace: [
    [
      "FAIL data-loss instance.db root 1×30",
      "FAIL data-loss instance.db /dev/sdg 1×100",
      "FAIL disruption instance.db /dev/sdh 1×50",
      "pass orphan instance.db /dev/sdh 1×50",
    ],
    /a change of ami forces it/,
  ],
  instance_replace_and_retain: [
    ["FAIL data-loss instance.db root 1×30", "pass change instance.db root 1×30"],
    /false reaches only its replacement/,
    /`aws ec2 modify-instance-attribute --instance-id i-\w+ --block-device-mappings 'DeviceName=\/dev\/sda1,Ebs=\{DeleteOnTermination=false\}'`/,
  ],
  instance_tainted: [["FAIL data-loss instance.db root 1×8"], /it is tainted/],
  instance_count: [["FAIL data-loss instance.db[1] root 1×8"]],
  instance_unretain: [["FAIL retention-removed instance.db root 1×30"]],
  instance_grow: [["pass change instance.db root 1×40"], /true -> false\. size 30 -> 40\. .*in place/],
  instance_forget: [["pass orphan instance.db root 1×30"]],
  reattach: [["FAIL data-loss instance.db root 1×30"]],
  attach: [["pass change volume_attachment.db /dev/sdf 1×200"]],
  detach: [["pass orphan volume_attachment.db /dev/sdf 1×200"]],
  volume_delete: [["FAIL data-loss ebs_volume.db /dev/sdf 1×200"], /No final snapshot is taken/],
  volume_snapshot: [["FAIL data-loss ebs_volume.db - 1×200"], /A final snapshot is taken/],
  volume_zone: [
    ["FAIL data-loss ebs_volume.db - 1×200"],
    /availability_zone forces it/,
    /No final snapshot.*Apply it alone first/,
  ],
  volume_grow: [["pass change ebs_volume.db - 1×300"], /size 200 -> 300\. iops 3000 -> 4000/],
  volume_shrink: [["pass change ebs_volume.db - 1×100"], /can't shrink/],
  volume_forget: [["pass orphan ebs_volume.db - 1×200"], /forgets the volume/],
  hostile: [[expect.stringMatching(/^FAIL data-loss ebs_volume\.db\["a\|b/)]],

  eks_destroy: [[lost("3", NODES), roots("3", NODES)]],
  eks_roll: [[lost("3", NODES), changed(), roots("3", NODES)], /update replaces its nodes/],
  eks_scale_in: [[lost("1", NODES), roots("1", NODES)]],
  eks_upgrade: [[roots("3", NODES, 80)]],
};

const ours = (name: string) => `autoscaling_group.ivol_${name}`;
const ourRoots = (name: string, amount = "3") => roots(amount, ours(name), 128);
const unguarded = (address: string) => `FAIL retention-removed ${address} - ?×?`;
const slotLost = (name: string) => lost("1", `ebs_volume.ivol_${name}__d`);

const CONSTRUCTS: typeof PLAIN = {
  destroy: [[lost("3", ours("destroy")), ourRoots("destroy"), `pass data-loss ${ours("destroy")} /dev/xvde 3×100`]],
  keep: [[`pass orphan ${ours("keep")} root 3×128`, left(ours("keep"))]],
  scale: [[lost("2", ours("scale")), ourRoots("scale", "2")]],
  late: [
    [lost("3", ours("late")), changed("launch_template.ivol_late"), ourRoots("late")],
    /`ivol protect --cluster prod --group late --device \/dev\/xvdd --yes`/,
  ],
  image: [[ourRoots("image"), `pass data-loss ${ours("image")} /dev/xvde 3×100`]],
  mixed: [[lost("3", ours("mixed")), ourRoots("mixed")]],
  unretain: [[unretained("launch_template.ivol_unretain")]],
  unretainroot: [["FAIL retention-removed launch_template.ivol_unretainroot root 3×128"]],
  drop: [[unretained("launch_template.ivol_drop")]],
  grow: [
    ["pass change launch_template.ivol_grow /dev/xvdd 3×600", "pass change launch_template.ivol_grow /dev/xvde 3×100"],
  ],
  reorder: [[]],
  legacylate: [
    [lost("3", ours("legacylate")), changed("launch_configuration.ivol_legacylate"), ourRoots("legacylate")],
  ],
  legacydrop: [[unretained("launch_configuration.ivol_legacydrop")]],
  slotremove: [
    [slotLost("slotremove__b"), ourRoots("slotremove__b", "1")],
    /volume of slot b\. A final snapshot is taken/,
  ],
  slotzone: [[slotLost("slotzone__a")], /availability_zone forces it/],
  slotkey: [[slotLost("slotkey__a")], /kms_key_id forces it/],
  slotsnapshot: [[slotLost("slotsnapshot__a")], /snapshot_id forces it/, /starts from snap-/],
  slotpause: [[ourRoots("slotpause__a", "1")]],
  slotimage: [[]],
  slotadd: [[]],
  slotgrow: [["pass change ebs_volume.ivol_slotgrow__a__d /dev/xvdd 1×600"]],
  slotguarded: [[slotLost("slotguarded__b"), ourRoots("slotguarded__b", "1")], /`ivol undelete` .* for 3 days/],
  guardedloss: [[lost("3", ours("guardedloss")), ourRoots("guardedloss")], /for 7 days/, /snapshots every 6 hours/],
  guardeddestroy: [
    [lost("3", ours("guardeddestroy")), abandoned("guardeddestroy"), ourRoots("guardeddestroy")],
    /for 7 days/,
    /every 6 hours/,
  ],
  guardadded: [
    ["pass change dlm_lifecycle_policy.ivol_guardadded - ?×?"],
    /after the apply: `ivol protect --cluster prod --group guardadded --yes`/,
  ],
  guardlate: [[lost("3", ours("guardlate")), ourRoots("guardlate")], /^(?!.*(undelete|snapshots))/],
  guardremoved: [
    [
      unguarded("dlm_lifecycle_policy.ivol_guardremoved"),
      unguarded("rbin_rule.ivol_guardremoved"),
      abandoned("guardremoved"),
    ],
    /No more backups/,
  ],
  guardtooearly: [
    [lost("3", ours("guardtooearly")), unguarded("rbin_rule.ivol_guardtooearly"), ourRoots("guardtooearly")],
    /^(?!.*undelete).*every 6 hours/,
  ],
  guardshorter: [
    [unguarded("dlm_lifecycle_policy.ivol_guardshorter"), unguarded("rbin_rule.ivol_guardshorter")],
    /keep 14 days -> 2 days/,
  ],
};

const plainNames = [...Object.keys(HCL_CASES), ...Object.keys(EKS_CASES).map((name) => `eks_${name}`)];

test.each(plainNames.filter((name) => !name.includes("quiet_")))("plain HCL: %s has just its findings", (name) =>
  expectFindings(hclPlan(name), PLAIN[name]!),
);

test.each(plainNames.filter((name) => name.includes("quiet_")))(
  "plain HCL: %s does something, to no volume",
  async (name) => {
    const plan = hclPlan(name);
    expect(plan.resource_changes.some((each) => each.previous_address || each.change.actions[0] !== "no-op")).toBe(
      true,
    );
    await expectFindings(plan, [[]]);
  },
);

test.each(Object.keys(constructCases(["a", "b"], "snap-1")))("constructs: %s has just its findings", (name) =>
  expectFindings(constructPlan(name), CONSTRUCTS[name]!),
);

test("a loss names its safeguards in JSON", async () => {
  expect((await jsonOf(constructPlan("guardedloss"))).json.findings).toMatchObject([
    { undo: ["undelete", "backup"] },
    { undo: [] },
  ]);
  expect((await jsonOf(constructPlan("guardremoved"))).json.verdict).toMatch(
    /^This plan removes or weakens 2 safeguards\./,
  );
});

test("resources in one plan don't disturb each other's findings", async () => {
  const { json } = await jsonOf(fixture("hcl"));
  const apart = await Promise.all(Object.keys(HCL_CASES).map((name) => jsonOf(hclPlan(name))));
  const sorted = (findings) => findings.map((each) => JSON.stringify(each)).sort();
  expect(sorted(json.findings)).toEqual(sorted(apart.flatMap((each) => each.json.findings)));
});

test("a finding has its volumes' cost, with IOPS", async () => {
  expect((await jsonOf(hclPlan("destroy"))).json.findings[0].monthlyUsd).toBe(3 * 500 * 0.08);
  expect((await jsonOf(hclPlan("resize"))).json.findings[0].monthlyUsd).toBe(3 * (600 * 0.125 + 5000 * 0.065));
});

test("a targeted plan finds the template in its state, and is noted as incomplete", async () => {
  const plan = fixture("targeted");
  expect(plan.resource_changes.map(({ type }) => type)).toEqual(["aws_autoscaling_group"]);
  await expectFindings(plan, PLAIN.destroy!);
  expect((await jsonOf(plan)).json.notes).toEqual([expect.stringContaining("is incomplete")]);
});

describe("a group that OpenTofu planned, on another stack's template", () => {
  const other = (name: string) => slice(fixture("other-stack"), new RegExp(`^module\\.${name}\\.`));
  const together = async (name: string) => {
    const paths = [hclPlan("shared"), other(name)].map((plan) => scratchFile("plan.json", JSON.stringify(plan)));
    return (await ivol(["review", ...paths, "--format", "json"])).json.findings.map(brief);
  };

  test("is unknown alone", () => expectFindings(other("outside"), [[UNSEEN], /template is outside the plan/]));

  test("is followed to it when both plans are given", async () => {
    expect(await together("outside")).toEqual([lost("3"), roots("3")]);
  });

  test("may be refreshed by that stack's new version, though its own plan is empty", async () => {
    await expectFindings(other("follower"), [[]]);
    expect(await together("follower")).toEqual(MAYBE);
  });
});

describe("on a real plan, edited where the emulator can't go", () => {
  const edited = (name: string, edit: (group, template) => void) => {
    const plan = hclPlan(name);
    edit(changeOf(plan, "aws_autoscaling_group"), changeOf(plan, "aws_launch_template"));
    return plan;
  };

  test("sizes in vCPUs give no count", () =>
    expectFindings(
      edited("destroy", ({ before }) => (before.desired_capacity_type = "vcpu")),
      [[lost("?"), roots("?")]],
    ));

  test("a warm pool's instances count", () =>
    expectFindings(
      edited("destroy", ({ before }) => (before.warm_pool_size = 2)),
      [[lost("5"), roots("5")]],
    ));

  test("a group that does not rebalance may gain a zone", () =>
    expectFindings(
      edited("zone_added", ({ after }) => (after.suspended_processes = ["AZRebalance"])),
      [[]],
    ));

  test("a group that is rolled back while its template is edited is not taken for following the edit", () =>
    expectFindings(
      edited("quiet_image", (group, template) => {
        [template.before.latest_version, group.before.launch_template[0].version] = [5, "5"];
        [group.after.launch_template[0].version, group.after_unknown] = ["2", {}];
      }),
      [[`pass unknown ${GROUP} - ?×?`], /uses version 2/],
    ));

  test.each([
    [[0, 100], [0, 0], MAYBE],
    [[0, 0], [0, 100], MAYBE],
    [[3, 0], [1, 0], MAYBE],
    [[0, 100], [0, null], MAYBE],
    [[0, 100], [2, 100], []],
    [[3, 0], [5, 0], []],
  ])("On-Demand going from %j to %j replaces instances only if their number changes", (old, next, findings) =>
    expectFindings(
      edited("mixed", (group, template) => {
        Object.assign(template, { actions: ["no-op"], after: template.before, after_unknown: {} });
        const policy = ([base, above]: unknown[]) => [
          {
            instances_distribution: [
              { on_demand_base_capacity: base, on_demand_percentage_above_base_capacity: above },
            ],
          },
        ];
        const buying = (split: unknown[]) => ({
          ...group.before,
          instance_refresh: [],
          mixed_instances_policy: [{ ...group.before.mixed_instances_policy[0], ...policy(split)[0] }],
        });
        [group.before, group.after] = [buying(old), buying(next)];
        group.after_unknown = { mixed_instances_policy: policy(next.map((value) => value === null)) };
      }),
      [findings],
    ),
  );

  test("a trigger that names the template starts no refresh that the template would not", () =>
    expectFindings(
      edited("quiet_template_tags", ({ after }) => (after.instance_refresh[0].triggers = ["launch_template"])),
      [[]],
    ));

  test("a group on the default version is redirected when that is rolled back", () =>
    expectFindings(
      edited("quiet_image", (group, template) => {
        group.before.launch_template[0].version = "$Default";
        Object.assign(group, { actions: ["no-op"], after: group.before, after_unknown: {} });
        Object.assign(template.before, { latest_version: 2, default_version: 2 });
        Object.assign(template, { after: { ...template.before, default_version: 1 }, after_unknown: {} });
      }),
      [[`pass unknown ${GROUP} - ?×?`], /uses version 1/],
    ));

  test("an instance store is no volume", () =>
    expectFindings(
      edited("destroy", (_, { before }) =>
        before.block_device_mappings.push({ device_name: "/dev/sdb", virtual_name: "ephemeral0", ebs: [] }),
      ),
      PLAIN.destroy!,
    ));

  test("of two names that could be the root's, neither is disposable", () =>
    expectFindings(
      edited("destroy", (_, { before }) => (before.block_device_mappings[1].device_name = "/dev/xvda")),
      [
        [
          `FAIL data-loss ${GROUP} /dev/sda1 3×20`,
          `FAIL data-loss ${GROUP} /dev/xvda 3×500`,
          `pass unknown ${GROUP} root 3×?`,
        ],
      ],
    ));

  test("a type with no price is carried along", async () => {
    const plan = edited("destroy", (_, { before }) => (before.block_device_mappings[1].ebs[0].volume_type = "gp9"));
    expect((await jsonOf(plan)).json.findings[0]).toMatchObject({ type: "gp9", monthlyUsd: null, fails: true });
  });

  test("tags on a template's volumes make a version, and so a refresh", () =>
    expectFindings(
      edited("quiet_template_tags", (_, { before, after }) => {
        before.tag_specifications = [{ resource_type: "volume", tags: { a: "1" } }];
        after.tag_specifications = [{ resource_type: "volume", tags: { a: "2" } }];
      }),
      [[lost("3"), roots("3")]],
    ));
});

test.each(["aws_spot_instance_request", "aws_ec2_fleet", "awscc_ec2_volume"])(
  "%s is not read, so destroying it is unknown and fails",
  async (type) => {
    const retyped = (name: string) => JSON.parse(JSON.stringify(hclPlan(name)).replaceAll("aws_instance", type));
    const address = type.replace(/^aws_/, "");
    await expectFindings(retyped("instance_replace"), [
      [expect.stringMatching(`^FAIL unknown .*${address}.db - `)],
      /ami forces it.*does not read/,
    ]);
    expect((await jsonOf(retyped("instance_grow"))).json).toMatchObject({
      findings: [],
      unread: [{ type, action: "update" }],
    });
  },
);
