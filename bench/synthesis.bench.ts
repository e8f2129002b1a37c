// Whole processes, from start to a written cdk.tf.json. The baseline declares the same resources by hand, with deep
// imports of the provider. Each group has four volumes, one of them retained, so each also gets a guest script; the
// baseline is handed that script ready-made.
import { join } from "node:path";
import { ROOT, scratch } from "../test/testbed/files";
import { synthesize } from "../test/testbed/synth";
import { type Ratio, sideBySide } from "./measure";

const VOLUMES = [..."defg"].map((letter) => ({
  device: `/dev/xvd${letter}`,
  size: 100,
  deleteOnTermination: letter !== "d",
}));

const app = (imports: string, group: string) => `
const load = require("node:module").createRequire(${JSON.stringify(join(ROOT, "package.json"))});
const aws = (name) => load("@cdktf/provider-aws/lib/" + name);
const { App, TerraformStack, Token } = load("cdktf");
${imports}
const app = new App({ outdir: __dirname + "/out" });
const stack = new TerraformStack(app, "bench");
new (aws("provider").AwsProvider)(stack, "aws");
const volumes = ${JSON.stringify(VOLUMES)};
for (let index = 0; index < Number(process.argv[2]); index++) {
  const name = "group-" + index;
  ${group}
}
app.synth();`;

const OURS = app(
  `const { InstanceGroup } = load("cdktf-instance-volumes");`,
  `new InstanceGroup(stack, name, { cluster: "prod", image: "ami-1", machineType: "m5.large", subnets: ["subnet-1"], volumes });`,
);

function byHand() {
  const { resource } = synthesize({ db: { volumes: VOLUMES } });
  const [trust, policy, userData] = [
    resource.aws_iam_role.ivol_db.assume_role_policy,
    resource.aws_iam_role_policy.ivol_db.policy,
    resource.aws_launch_template.ivol_db.user_data,
  ].map((text) => JSON.stringify(text));
  return app(
    `const { DataAwsAmi } = aws("data-aws-ami"), { IamRole } = aws("iam-role"), { IamRolePolicy } = aws("iam-role-policy");
     const { IamInstanceProfile } = aws("iam-instance-profile"), { LaunchTemplate } = aws("launch-template");
     const { AutoscalingGroup } = aws("autoscaling-group");`,
    `const owner = { "ivol:cluster": "prod", "ivol:group": name, "kubernetes.io/cluster/prod": "owned" };
     const tags = { Name: name + ".prod", ...owner };
     const image = new DataAwsAmi(stack, name + "-image", { filter: [{ name: "image-id", values: ["ami-1"] }], includeDeprecated: true });
     const role = new IamRole(stack, name + "-role", { namePrefix: name, assumeRolePolicy: ${trust}, tags: owner });
     const profile = new IamInstanceProfile(stack, name + "-profile", { namePrefix: name, role: role.name });
     const policy = new IamRolePolicy(stack, name + "-policy", { name: "guest", role: role.name, policy: ${policy} });
     const template = new LaunchTemplate(stack, name + "-template", {
       namePrefix: name, imageId: "ami-1", instanceType: "m5.large", iamInstanceProfile: { name: profile.name },
       metadataOptions: { httpEndpoint: "enabled", httpTokens: "required", httpPutResponseHopLimit: 1 },
       blockDeviceMappings: [{ device: image.rootDeviceName, size: 128, deleteOnTermination: true }, ...volumes].map((volume) => ({
         deviceName: volume.device,
         ebs: { volumeSize: volume.size, volumeType: "gp3", iops: 3000, throughput: 125, encrypted: "true",
           deleteOnTermination: String(volume.deleteOnTermination) },
       })),
       userData: ${userData}, tagSpecifications: [{ resourceType: "volume", tags }], tags, updateDefaultVersion: true,
     });
     new AutoscalingGroup(stack, name, {
       name: tags.Name, minSize: 1, maxSize: 1, vpcZoneIdentifier: ["subnet-1"], suspendedProcesses: ["AZRebalance"], dependsOn: [policy],
       launchTemplate: { id: template.id, version: Token.asString(template.latestVersion) },
       tag: Object.entries({ ...tags, "ivol:disposable": "root" }).map(([key, value]) => ({ key, value, propagateAtLaunch: true })),
     });`,
  );
}

export async function measure(): Promise<Ratio[]> {
  const folder = scratch({ "ours.js": OURS, "by-hand.js": byHand() });
  const runOf = (file: string, groups: number) => [join(folder, file), String(groups)];
  const [hand, ours] = sideBySide([runOf("by-hand.js", 100), runOf("ours.js", 100)], { runs: 21, exitCodes: [0] });
  const [few, many] = sideBySide([runOf("ours.js", 100), runOf("ours.js", 1000)], { runs: 3, exitCodes: [0] });
  return [
    { name: "synthesis, 100 groups, against by hand", unit: "ms", measured: ours!.ms, baseline: hand!.ms, limit: 1.5 },
    { name: "synthesis, 100 groups, against by hand", unit: "MB", measured: ours!.mb, baseline: hand!.mb, limit: 1.5 },
    { name: "synthesis, 1,000 groups, against 100", unit: "ms", measured: many!.ms, baseline: few!.ms, limit: 12 },
  ];
}
