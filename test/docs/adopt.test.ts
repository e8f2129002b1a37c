// The page Adopt: its commands that need no account are run, and its HCL is held to the modules that they write.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ivol } from "../testbed/cli";
import { ROOT, scratch } from "../testbed/files";

const PAGE = readFileSync(join(ROOT, "docs/adopt.md"), "utf8");
const blocks = (language: string) =>
  [...PAGE.matchAll(new RegExp(`^\`\`\`${language}\n([^]*?)^\`\`\``, "gm"))].map(([, text]) => text);

const [storage] = blocks("yaml");
const folder = scratch({
  "storage.yaml": storage,
  "db.yaml": storage.replace("name: storage", "name: db").replace(/ {2}(launch|subnets|eks):.*\n( {4}.*\n)*/g, ""),
  "cluster.yaml":
    "apiVersion: eksctl.io/v1alpha5\nkind: ClusterConfig\nmetadata: { name: prod }\nnodeGroups: [{ name: db }]\n",
});

test.each(blocks("sh").flatMap((text) => text.match(/^ivol (synth|show|validate) .*/gm) ?? []))(
  "`%s` succeeds",
  async (line) => {
    const words = line.split(" ").slice(1);
    const placed = words.map((word, index) =>
      word.endsWith(".yaml") || words[index - 1] === "--out" ? join(folder, word) : word,
    );
    expect(await ivol(placed)).toMatchObject({ code: 0 });
  },
);

test.each(["db", "disks"])("the call of the module %s sets just its variables, and reads only its outputs", (name) => {
  const { variable, output } = JSON.parse(readFileSync(join(folder, `modules/${name}/ivol.tf.json`), "utf8"));
  const hcl = blocks("hcl").join("");
  const call = new RegExp(`^module "${name}" \\{\n +source.*\n([^}]*)`, "m").exec(hcl)![1];
  const required = Object.keys(variable).filter((each) => !("default" in variable[each]));
  expect(call.match(/\w+(?= +=)/g)!.sort()).toEqual(required.sort());
  const read = [...hcl.matchAll(new RegExp(`module\\.${name}\\.(\\w+)`, "g"))].map(([, each]) => each);
  expect(read.filter((each) => !(each in output))).toEqual([]);
  expect(Object.keys(output).filter((each) => !PAGE.includes(`\`${each}\``))).toEqual([]);
});
