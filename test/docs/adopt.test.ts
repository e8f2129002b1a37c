// The guide's commands that need no account are run, and its HCL is held to the modules that they write.
// test/e2e/adopt.test.ts runs its runbook, and test/e2e/fleets.test.ts applies its complete example.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ivol } from "../testbed/cli";
import { ROOT, scratch } from "../testbed/files";
import { adoptGuide } from "./adopt-guide";

const REFERENCE = readFileSync(join(ROOT, "docs/reference/import.md"), "utf8");
const manifest = (name: string, labels: object) =>
  JSON.stringify({
    ...{ apiVersion: "ivol.dev/v1alpha1", kind: "InstanceGroup", metadata: { name, labels } },
    spec: { machineType: "m6i.large", volumes: [{ device: "/dev/xvdd", size: 9, deleteOnTermination: false }] },
  });
const folder = scratch({
  "web.yaml": manifest("web", { "ivol.dev/cluster": "prod" }),
  "db.yaml": manifest("db", {}),
  "cache.yaml": adoptGuide("Karpenter").yaml[0],
});

function synthUnder(heading: string) {
  const words = adoptGuide(heading).sh[0].split("\n")[0].split(" ").slice(1);
  return ivol(
    words.map((word, at) => (word.endsWith(".yaml") || words[at - 1] === "--out" ? join(folder, word) : word)),
  );
}

test("the guide's manifest becomes a Karpenter class", async () => {
  expect(await synthUnder("Karpenter")).toMatchObject({ code: 0 });
});

test.each([
  ["web", "Call a group as a module"],
  ["disks", "Keep your own launch template"],
])("the call of the module %s sets just its variables, and the reference names its outputs", async (name, heading) => {
  expect(await synthUnder(heading)).toMatchObject({ code: 0 });
  const { variable, output } = JSON.parse(readFileSync(join(folder, `modules/${name}/ivol.tf.json`), "utf8"));
  const [hcl] = adoptGuide(heading).hcl;
  const call = new RegExp(`^module "${name}" \\{\n +source.*\n([^}]*)`, "m").exec(hcl)![1];
  const required = Object.keys(variable).filter((each) => !("default" in variable[each]));
  expect(call.match(/\w+(?= +=)/g)!.sort()).toEqual(required.sort());
  const read = [...(hcl + REFERENCE).matchAll(new RegExp(`module\\.${name}\\.(\\w+)`, "g"))].map(([, each]) => each);
  expect(read.filter((each) => !(each in output))).toEqual([]);
  expect(Object.keys(output).filter((each) => !REFERENCE.includes(`\`${each}\``))).toEqual([]);
});
