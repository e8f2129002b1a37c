// One group `db` that real Terraform deploys to the emulator, and what a test needs to edit it and to look at it.
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as scaling from "@aws-sdk/client-auto-scaling";
import * as ec2 from "@aws-sdk/client-ec2";
import { parse, stringify } from "yaml";
import { ivol, spawnIvol } from "../testbed/cli";
import { type Emulator, IMAGE } from "../testbed/emulator";
import { asEnvironment } from "../testbed/iam";
import { spawnRelease } from "../testbed/release";
import { plannedActions, workspace } from "../testbed/terraform";

export const DEVICES = ["/dev/xvdd", "/dev/xvde"];

export const tagsOf = (holder): Record<string, string> =>
  Object.fromEntries((holder.Tags ?? []).map(({ Key, Value }) => [Key, Value]));

/** With `module`, the group is a child module of that name. `program` is `terraform` or `tofu`. */
export function deployedGroup(aws: Emulator, cluster: string, { program = "terraform", module = "" } = {}) {
  const terraform = workspace(aws.env, { program });
  const file = join(terraform.folder, "db.yaml");
  if (module) terraform.write("main.tf", `module "${module}" {\n  source = "./${module}"\n}\n`);
  const filters = (slot: string) =>
    Object.entries({ cluster, slot }).map(([key, value]) => ({ Name: `tag:ivol:${key}`, Values: [value] }));

  const group = {
    terraform,

    /** Writes the manifest and synthesises it, with today's code or with a release. Returns what `synth` printed. */
    async declare(spec: object, release?: "c189d14") {
      const metadata = { name: "db", labels: { "ivol.dev/cluster": cluster } };
      const whole = { image: IMAGE, machineType: "m5.large", ...spec };
      terraform.write(
        "db.yaml",
        stringify({ apiVersion: "ivol.dev/v1alpha1", kind: "InstanceGroup", metadata, spec: whole }),
      );
      const args = ["synth", file, "--out", join(terraform.folder, module), ...(module ? ["--as", "module"] : [])];
      const result = await (release ? spawnRelease(args, {}, release) : ivol(args));
      if (result.code !== 0) throw new Error(result.stderr);
      return result.stdout;
    },

    /** Saves a plan, and returns its actions by address, without the module. */
    async plan() {
      const actions = Object.entries(plannedActions(await terraform.plan()));
      return Object.fromEntries(actions.map(([address, action]) => [address.replace(/^module\.\w+\./, ""), action]));
    },

    /** The errors of a plan that must fail, on one line. */
    async planError() {
      const { code, stderr } = await terraform.attempt("plan", "-no-color", "-input=false");
      if (code !== 1) throw new Error(`The plan exited with ${code}.`);
      return stderr.replace(/\s+/g, " ");
    },

    async volumes(slot: string) {
      const { Volumes = [] } = await aws.ec2.send(new ec2.DescribeVolumesCommand({ Filters: filters(slot) }));
      const volumes = Volumes.map((volume) => ({
        ...volume,
        device: tagsOf(volume)["ivol:device"]!,
        generation: Number(tagsOf(volume)["ivol:generation"] ?? 1),
      }));
      return volumes.sort((a, b) => a.generation - b.generation || a.device.localeCompare(b.device));
    },

    async scalingGroups(slot: string) {
      const request = new scaling.DescribeAutoScalingGroupsCommand({ Filters: filters(slot) });
      return (await aws.autoScaling.send(request)).AutoScalingGroups ?? [];
    },

    async instances(slot: string) {
      const Filters = [...filters(slot), { Name: "instance-state-name", Values: ["running"] }];
      const { Reservations = [] } = await aws.ec2.send(new ec2.DescribeInstancesCommand({ Filters }));
      return Reservations.flatMap(({ Instances = [] }) => Instances);
    },

    /** Does the guest's part: attaches the volumes that the running instance's user data names. Returns their ids. */
    async boot(slot: string) {
      const [instance, ...others] = await group.instances(slot);
      if (!instance || others.length > 0) throw new Error(`Slot ${slot} does not run exactly one instance.`);
      const { InstanceId } = instance;
      const { UserData } = await aws.ec2.send(
        new ec2.DescribeInstanceAttributeCommand({ InstanceId, Attribute: "userData" }),
      );
      const text = Buffer.from(UserData!.Value!, "base64").toString();
      const named = (await group.volumes(slot)).filter(({ VolumeId }) => text.includes(VolumeId!));
      for (const { VolumeId, device, Attachments } of named) {
        if (Attachments?.[0]?.InstanceId === InstanceId) continue;
        await aws.ec2.send(new ec2.AttachVolumeCommand({ InstanceId, VolumeId, Device: device }));
      }
      return named.map(({ VolumeId }) => VolumeId!);
    },

    /** Backs the slot up, and returns it as `ivol restore` then writes it. */
    async restored(slot, ...flags: string[]) {
      await succeedIn(["backup", "--cluster", cluster], slot);
      return edited(slot, flags);
    },

    /** The slot as `ivol restore --undo` writes it. */
    undone: (slot) => edited(slot, ["--undo"]),
  };

  const sessions = new Map<string, NodeJS.ProcessEnv>();

  /** Runs a command under its own published policy. */
  async function succeedIn(command: string[], { name }) {
    const verb = command[0]!;
    if (!sessions.has(verb)) {
      const policy = (await ivol(["schema", "iam", verb, "--cluster", cluster])).json;
      sessions.set(verb, asEnvironment(await aws.iam.assumeNewRole(`${verb}-${randomUUID()}`, policy)));
    }
    const { code, stdout, stderr } = await spawnIvol([...command, "--group", "db", "--slot", name, "--yes"], {
      env: { ...aws.env, ...sessions.get(verb) },
    });
    if (code !== 0) throw new Error(stdout + stderr);
  }

  async function edited(slot, flags: string[]) {
    const read = () => parse(readFileSync(file, "utf8"));
    const manifest = read();
    manifest.spec.slots = manifest.spec.slots.map((each) => (each.name === slot.name ? slot : each));
    terraform.write("db.yaml", stringify(manifest));
    await succeedIn(["restore", file, ...flags], slot);
    return read().spec.slots.find(({ name }) => name === slot.name);
  }

  return group;
}

export type DeployedGroup = ReturnType<typeof deployedGroup>;
