// Every whole manifest that the project shows, put as it is into the project that `ivol init` writes, and deployed.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as ec2 from "@aws-sdk/client-ec2";
import { parse } from "yaml";
import { initProject } from "../cli/init-project";
import { cdktf } from "../testbed/cdktf";
import { createEksCluster } from "../testbed/eks";
import { type Emulator, startEmulator } from "../testbed/emulator";
import { ROOT } from "../testbed/files";
import { createSubnets } from "../testbed/subnets";

jest.setTimeout(300_000);

const filesIn = (folder: string) => readdirSync(join(ROOT, folder)).map((name) => `${folder}/${name}`);
const read = (path: string) => readFileSync(join(ROOT, path), "utf8");

const EXAMPLES = [
  ...["templates/init/db.yaml", ...filesIn("stacks/manifests")].map((path) => ({ path, text: read(path) })),
  ...["README.md", ...filesIn("docs").filter((path) => path.endsWith(".md"))].flatMap((path) =>
    [...read(path).matchAll(/^```yaml\n([^]*?)^```/gm)].map(([, text]) => ({ path, text })),
  ),
]
  .filter(({ text }) => /^apiVersion: ivol\.dev\/.*\nkind: InstanceGroup$/m.test(text))
  .map((example) => {
    const { metadata, spec } = parse(example.text);
    const subnets: string[] | undefined = spec.subnets ?? spec.slots?.map(({ subnet }) => subnet);
    return { ...example, name: metadata.name, cluster: metadata.labels["ivol.dev/cluster"], spec, subnets };
  })
  // A manifest with no machine type is for Karpenter, which Terraform does not deploy.
  .filter(({ spec }) => spec.machineType !== undefined);

/** A project holds one group of a name, so namesakes go into different projects. */
const PROJECTS = EXAMPLES.reduce<(typeof EXAMPLES)[]>((projects, example) => {
  const free = projects.find((project) => project.every(({ name }) => name !== example.name));
  return free ? (free.push(example), projects) : [...projects, [example]];
}, []);

let aws: Emulator;
beforeEach(async () => void (aws = await startEmulator()));
afterEach(() => aws?.stop());

/** The emulator chooses a zone's id, so that is the one value of a manifest that the test replaces. */
async function createHostedZone(name: string) {
  const answer = await fetch(`${aws.endpoint}/2013-04-01/hostedzone`, {
    method: "POST",
    headers: { authorization: "AWS4-HMAC-SHA256 Credential=testing/20000101/us-east-1/route53/aws4_request" },
    body: `<CreateHostedZoneRequest><Name>${name}</Name><CallerReference>1</CallerReference></CreateHostedZoneRequest>`,
  });
  return /hostedzone\/(\w+)/.exec(await answer.text())![1]!;
}

test.each(PROJECTS.map((examples) => [examples.map(({ path }) => path).join(", "), examples] as const))(
  "%s deploy into the subnets that they name",
  async (_, examples) => {
    await createSubnets(aws, [...new Set(examples.flatMap(({ subnets = [] }) => subnets))]);
    const clusters = examples.flatMap(({ cluster, spec }) => (spec.launch === "EksNodeGroup" ? cluster : []));
    for (const cluster of new Set(clusters)) await createEksCluster(aws, cluster);
    const zoneId = await createHostedZone("prod.internal");
    const manifests = examples.map(({ text }) => text.replace(/(?<=zoneId: )\w+/, zoneId));
    const { stdout, stderr } = await cdktf("deploy", [], await initProject(manifests), aws.env);

    for (const { name, subnets } of examples) {
      const Filters = [{ Name: "tag:ivol:group", Values: [name] }];
      const { Reservations } = await aws.ec2.send(new ec2.DescribeInstancesCommand({ Filters }));
      const used = Reservations!.flatMap(({ Instances }) => Instances!.map(({ SubnetId }) => SubnetId));
      expect([name, used.length > 0, used.filter((id) => !(subnets ?? aws.subnets).includes(id!))]).toEqual([
        name,
        true,
        [],
      ]);
      expect((stdout + stderr).includes(`${name} names no subnets`)).toBe(subnets === undefined);
    }
  },
);
