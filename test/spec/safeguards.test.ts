import { checkSpec } from "../../src/spec/check";

const backup = { every: "6h", keep: "14d" };
const volumes = [{ device: "/dev/xvdd", size: 10 }];
const labels = (count: number) => Object.fromEntries(Array.from({ length: count }, (_, index) => [`key${index}`, ""]));

test.each([
  ["a backup of a root alone", ["backup-without-volumes"], { backup }],
  ["a backup with 33 labels", [], { backup, volumes, cloudLabels: labels(33) }],
  ["a backup with 34 labels", ["backup-too-many-tags"], { backup, volumes, cloudLabels: labels(34) }],
  ["undelete of untagged volumes", ["undelete-untagged"], { undelete: "1d", launch: "LaunchConfiguration" }],
  [
    "undelete where the guest tags",
    [],
    { undelete: "1d", launch: "LaunchConfiguration", iam: { tagUntaggedVolumes: true } },
  ],
])("%s gets the warnings %j", (_, rules, spec) => {
  expect(checkSpec(spec).map(({ severity, rule }) => `${severity} ${rule}`)).toEqual(
    rules.map((rule) => `warning ${rule}`),
  );
});
