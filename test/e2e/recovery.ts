// What the suites of the Recover page share: commands under their own policies, and a stand-in for the guests.
import * as ec2 from "@aws-sdk/client-ec2";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { flowed } from "../account/clusters";
import { EXAMPLE } from "../docs/runbooks";
import { ivol, spawnIvol } from "../testbed/cli";
import type { Emulator } from "../testbed/emulator";
import { asEnvironment } from "../testbed/iam";
import { plannedActions, workspace } from "../testbed/terraform";
import { tagsOf } from "./deployed-group";

export function recoveryBed(aws: Emulator) {
  const sessions = new Map<string, NodeJS.ProcessEnv>();
  const policyOf = async (command: string) => (await ivol(["schema", "iam", command, "--cluster", "prod"])).json;

  /** A stack of the pages' own manifest, with these fields of its spec changed. */
  function stack(name: string, spec: object, region = "us-east-1") {
    const terraform = workspace({ ...aws.env, AWS_REGION: region, TF_CLI_ARGS_apply: "-parallelism=20" });
    const file = join(terraform.folder, name);
    const client = new ec2.EC2Client({ endpoint: aws.endpoint, region, credentials: aws.ec2.config.credentials });
    const example = parse(EXAMPLE);
    terraform.write(name, stringify({ ...example, spec: { ...example.spec, ...spec } }));
    const byTags = (tags: object) =>
      Object.entries(tags).map(([key, value]) => ({ Name: `tag:ivol:${key}`, Values: [value] }));

    const it = {
      terraform,
      client,
      edit(change: (spec) => unknown) {
        const manifest = parse(readFileSync(file, "utf8"));
        change(manifest.spec);
        terraform.write(name, stringify(manifest));
      },

      /** Runs a command in the manifest's folder, under its own policy. */
      async run(args: string[]) {
        const command = args[0]!;
        if (!sessions.has(command)) {
          sessions.set(command, {
            ...aws.env,
            ...asEnvironment(await aws.iam.assumeNewRole(command, await policyOf(command))),
          });
        }
        const result = await spawnIvol([...args, "--format", "json"], {
          cwd: terraform.folder,
          env: sessions.get(command),
        });
        return { code: result.code, stderr: flowed(result.stderr), ...(result.stdout && result.json) };
      },

      async plan() {
        expect(await ivol(["synth", file, "--out", terraform.folder])).toMatchObject({ code: 0 });
        return terraform.plan();
      },

      /** Applies the manifest, plays the guests, and gives the plan. */
      async apply() {
        const plan = await it.plan();
        await terraform.apply("tfplan");
        await it.boot();
        return { plan, actions: plannedActions(plan) };
      },

      async volumes(tags: object) {
        const { Volumes = [] } = await client.send(
          new ec2.DescribeVolumesCommand({ Filters: byTags({ retain: "true", ...tags }) }),
        );
        const place = (volume) => `${tagsOf(volume)["ivol:slot"]} ${tagsOf(volume)["ivol:device"]}`;
        return Volumes.sort((a, b) => place(a).localeCompare(place(b)));
      },

      async instances(tags: object) {
        const Filters = [...byTags(tags), { Name: "instance-state-name", Values: ["running"] }];
        const { Reservations = [] } = await client.send(new ec2.DescribeInstancesCommand({ Filters }));
        return Reservations.flatMap(({ Instances = [] }) => Instances);
      },

      /** The volumes that running instances have attached, in the order of their slots and devices. */
      async inUse(tags: object) {
        const running = (await it.instances(tags)).map(({ InstanceId }) => InstanceId);
        return (await it.volumes(tags)).filter(({ Attachments }) => running.includes(Attachments?.[0]?.InstanceId));
      },

      /** Each new instance attaches the volumes that its user data names, and reports what `verdict` makes of them. */
      async boot(cluster = "prod", verdict: (volumes: ec2.Volume[]) => string = () => "ready") {
        for (const { InstanceId } of (await it.instances({ cluster })).filter((each) => !tagsOf(each)["ivol:status"])) {
          const { UserData } = await client.send(
            new ec2.DescribeInstanceAttributeCommand({ InstanceId, Attribute: "userData" }),
          );
          const text = Buffer.from(UserData!.Value!, "base64").toString();
          const named = (await it.volumes({ cluster })).filter(({ VolumeId }) => text.includes(VolumeId!));
          for (const volume of named) {
            await client.send(
              new ec2.AttachVolumeCommand({
                InstanceId,
                VolumeId: volume.VolumeId,
                Device: tagsOf(volume)["ivol:device"],
              }),
            );
          }
          await client.send(
            new ec2.CreateTagsCommand({
              Resources: [InstanceId!],
              Tags: [{ Key: "ivol:status", Value: verdict(named) }],
            }),
          );
        }
      },
    };
    return it;
  }
  return { stack, policyOf };
}

export type RecoveryStack = ReturnType<ReturnType<typeof recoveryBed>["stack"]>;
