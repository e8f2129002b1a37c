/**
 * One cluster from `cdktf deploy` to `ivol cleanup`. The tests are its steps, in order. What the commands say is held
 * against what the SDK shows. On the emulator, each command has only the rights of its published policy.
 * test/testbed/account.ts says how to run it on a real account.
 */
import { join } from "node:path";
import { TerminateInstanceInAutoScalingGroupCommand } from "@aws-sdk/client-auto-scaling";
import { CreateSnapshotCommand, DescribeSnapshotsCommand, DescribeVolumesCommand } from "@aws-sdk/client-ec2";
import type { InstanceGroupProps } from "../../src";
import { ownershipTags } from "../../src/aws/tags";
import { changed, planOf } from "../review/plans";
import { type Account, hasLaunchConfigurations, openAccount, wantsRealAccount } from "../testbed/account";
import { cdktfProject } from "../testbed/cdktf";
import { spawnIvol } from "../testbed/cli";
import { scratch, scratchFile } from "../testbed/files";
import { plannedActions } from "../testbed/terraform";

jest.setTimeout((wantsRealAccount() ? 45 : 10) * 60_000);

const LAUNCHES: Record<string, InstanceGroupProps["launch"]> = {
  lt: "LaunchTemplate",
  ...(hasLaunchConfigurations() && { lc: "LaunchConfiguration" }),
};
const KINDS = Object.keys(LAUNCHES);
const DATA = "/dev/xvdd";
const FLIPPED = "/dev/xvde";

let account: Account;
let project: ReturnType<typeof cdktfProject>;

/**
 * For each launch kind, `still` retains its root and keeps its instance through an apply, and `rolling` deletes its
 * root and is refreshed by one. Both retain DATA, and delete FLIPPED until the flip.
 */
function groups({ flipped }: { flipped: boolean }) {
  const { cluster, image, subnet } = account;
  const base = { cluster, image, machineType: "t3.micro", rootVolumeSize: 10 };
  const volumes = [
    { device: DATA, size: 2, deleteOnTermination: false },
    { device: FLIPPED, size: 3, deleteOnTermination: !flipped },
  ];
  const declared: Record<string, InstanceGroupProps> = {
    slotted: {
      ...base,
      slots: [{ name: "a", subnet, paused: true }],
      volumes: [{ device: DATA, size: 1, persistent: true }],
    },
  };
  for (const [kind, launch] of Object.entries(LAUNCHES)) {
    const group = { ...base, launch, subnets: [subnet], minSize: 1, maxSize: 1, volumes };
    declared[`${kind}-still`] = { ...group, rootVolumeDeleteOnTermination: false };
    declared[`${kind}-rolling`] = { ...group, instanceRefresh: { minHealthyPercentage: 0, instanceWarmup: 0 } };
  }
  return declared;
}

/** The instances' volumes by the SDK, once each group has one running instance that is not among `replaced`. */
async function attached(replaced: string[] = []) {
  const instances = await account.until("one instance in each group", async () => {
    const found = await account.instances();
    const isReady = ({ State, InstanceId, BlockDeviceMappings }: (typeof found)[number]) =>
      State!.Name === "running" && BlockDeviceMappings!.length === 3 && !replaced.includes(InstanceId!);
    return found.length === 2 * KINDS.length && found.every(isReady) ? found : undefined;
  });
  return instances!.flatMap(({ InstanceId, RootDeviceName, BlockDeviceMappings, Tags }) =>
    BlockDeviceMappings!.map(({ DeviceName, Ebs }) => ({
      id: Ebs!.VolumeId!,
      instanceId: InstanceId!,
      group: Tags!.find(({ Key }) => Key === "ivol:group")!.Value!,
      device: DeviceName === RootDeviceName ? "root" : DeviceName!,
      deleted: Ebs!.DeleteOnTermination!,
    })),
  );
}

type Attached = Awaited<ReturnType<typeof attached>>;

const ids = (volumes: { id: string }[]) => volumes.map(({ id }) => id).sort();
const ofGroups = (volumes: Attached, name: string) => volumes.filter(({ group }) => group.endsWith(name));
const flipped = (volumes: Attached) => volumes.filter(({ device }) => device === FLIPPED);
const instancesOf = (volumes: Attached) => [...new Set(volumes.map(({ instanceId }) => instanceId))];
const withFate = (audit, fate: string) => ids(audit.volumes.filter((volume) => volume.fate === fate));

async function ivol(code: number, ...args: string[]) {
  const ended = await spawnIvol([...args, "--format", "json"], { env: await account.envFor(args[0]) });
  if (ended.code !== code) {
    throw new Error(`ivol ${args.join(" ")} exited ${ended.code}, not ${code}\n${ended.stderr}\n${ended.stdout}`);
  }
  return ended.json;
}

const onCluster = (code: number, ...args: string[]) => ivol(code, ...args, "--cluster", account.cluster);

/** Waits until exactly these of the suite's volumes are detached. */
async function expectDetached(expected: string[]) {
  const detached = async () =>
    (await account.volumes()).flatMap(({ State, VolumeId }) => (State === "available" ? VolumeId! : [])).sort();
  const sorted = expected.toSorted();
  await account.until("the volumes", async () => `${await detached()}` === `${sorted}`).catch(() => undefined);
  expect(await detached()).toEqual(sorted);
}

let unfinished: string | undefined;

/** A test that fails at once if one before it did, instead of waiting and spending on a cluster in an unknown state. */
function step(name: string, run: () => Promise<void>) {
  test(name, async () => {
    if (unfinished) throw new Error(`An earlier step failed: ${unfinished}`);
    unfinished = name;
    await run();
    unfinished = undefined;
  });
}

describe("the life of a cluster's volumes", () => {
  const saved = join(scratch(), "before.json");
  let [stackExists, bystander, slotVolume] = [false, "", ""];
  let first: Attached;
  let plan;
  /** The volumes that should have outlived their instances so far. */
  const retained: string[] = [];

  beforeAll(async () => {
    account = await openAccount();
    project = cdktfProject(account.env);
    if (wantsRealAccount()) process.stderr.write(`If this is interrupted, remove ivol:cluster=${account.cluster}*.\n`);
    bystander = await account.createVolume({ "ivol:cluster": `${account.cluster}-2` });
  });
  afterAll(() => account?.close(async () => stackExists && project.destroy()));

  step("`cdktf deploy` gives each instance the declared flags", async () => {
    await project.declare(groups({ flipped: false }));
    stackExists = true;
    await project.deploy();
    first = await attached();
    expect(first.map(({ group, device, deleted }) => `${group} ${device} ${deleted}`).sort()).toEqual(
      KINDS.flatMap((kind) => [
        ...["root false", `${DATA} false`, `${FLIPPED} true`].map((flag) => `${kind}-still ${flag}`),
        ...["root true", `${DATA} false`, `${FLIPPED} true`].map((flag) => `${kind}-rolling ${flag}`),
      ]).sort(),
    );
    slotVolume = (await account.volumes()).find(({ Tags }) => Tags?.some(({ Key }) => Key === "ivol:slot"))!.VolumeId!;
  });

  step("the next plan is empty, and nothing has drifted", async () => {
    expect(plannedActions(await project.terraform.plan())).toEqual({});
    expect(await onCluster(0, "drift")).toMatchObject({ instances: 2 * KINDS.length, differences: [], notes: [] });
  });

  step("`protect` tags every volume, which a launch configuration can't, and changes no flag", async () => {
    expect(await onCluster(0, "protect", "--yes")).toMatchObject({ differences: [] });
    const tagged = (await account.volumes()).filter(({ Tags }) => Tags?.some(({ Value }) => Value === account.cluster));
    expect(tagged.map(({ VolumeId }) => VolumeId).sort()).toEqual([...ids(first), slotVolume].sort());
  });

  step("a flipped flag shows in the plan as true -> false", async () => {
    await project.declare(groups({ flipped: true }));
    plan = await project.terraform.plan();
    const flag = (values) =>
      values.block_device_mappings?.find(({ device_name }) => device_name === FLIPPED).ebs[0].delete_on_termination ??
      values.ebs_block_device.find(({ device_name }) => device_name === FLIPPED).delete_on_termination;
    const flips = plan.resource_changes
      .filter(({ type, address }) => type.startsWith("aws_launch_") && !address.includes("slotted"))
      .map(({ change }) => `${flag(change.before)} -> ${flag(change.after)}`);
    expect(flips).toEqual(Array(2 * KINDS.length).fill("true -> false"));
    const { stdout } = await project.terraform.call("show", "-no-color", "tfplan");
    expect(stdout).toMatch(/delete_on_termination += "true" -> "false"/);
  });

  step("running the very commands that `review` prints, then applying, loses no data volume", async () => {
    const file = scratchFile("plan.json", JSON.stringify(plan));
    const failing = (await ivol(1, "review", file)).findings.filter(({ fails }) => fails);
    const losses = failing.filter(({ kind }) => kind === "data-loss");
    expect(losses.map(({ command }) => command).sort()).toEqual(
      KINDS.map(
        (kind) => `ivol protect --cluster ${account.cluster} --group ${kind}-rolling --device ${FLIPPED} --yes`,
      ).sort(),
    );
    for (const { command } of failing.filter(({ kind }) => kind !== "disruption"))
      await ivol(0, ...command.split(" ").slice(1));
    // The new instances still come up on blank disks, which is a disruption and no loss.
    await ivol(0, "review", file, "--live", "--fail-on", "data-loss,unknown");

    await project.terraform.apply("tfplan");
    const rolled = ofGroups(first, "rolling");
    await attached(instancesOf(rolled));
    retained.push(...ids(rolled.filter(({ device }) => device !== "root")));
    await expectDetached([bystander, slotVolume, ...retained]);
  });

  step("`drift` finds the instances that the apply left, and `protect` mends them", async () => {
    const atRisk = flipped(ofGroups(first, "still"));
    const { differences } = await onCluster(1, "drift");
    expect(ids(differences.map(({ volumeId }) => ({ id: volumeId })))).toEqual(ids(atRisk));
    expect(differences).toMatchObject(
      atRisk.map(() => ({ field: "deleteOnTermination", declared: false, actual: true })),
    );

    await onCluster(1, "protect");
    expect(flipped(ofGroups(await attached(), "still")).map(({ deleted }) => deleted)).not.toContain(false);
    await onCluster(0, "protect", "--yes");
    await onCluster(0, "drift");
  });

  step("the mended volumes survive their instances' termination", async () => {
    const still = ofGroups(first, "still");
    for (const InstanceId of instancesOf(still)) {
      const command = new TerminateInstanceInAutoScalingGroupCommand({
        InstanceId,
        ShouldDecrementDesiredCapacity: false,
      });
      await account.autoScaling.send(command);
    }
    await attached(instancesOf(still));
    retained.push(...ids(still));
    await expectDetached([bystander, slotVolume, ...retained]);
  });

  step("`cleanup` takes nothing from a cluster that runs, nor a paused slot's volume even by its id", async () => {
    await onCluster(1, "cleanup", "--yes");
    expect((await ivol(0, "cleanup", slotVolume, "--yes")).volumes).toMatchObject([{ hold: "slot" }]);
    await expectDetached([bystander, slotVolume, ...retained]);
  });

  step("`cleanup` deletes a snapshot by its id, having looked through the images and templates", async () => {
    const Tags = Object.entries(ownershipTags(account.cluster, "slotted")).map(([Key, Value]) => ({ Key, Value }));
    const { SnapshotId } = await account.ec2.send(
      new CreateSnapshotCommand({ VolumeId: slotVolume, TagSpecifications: [{ ResourceType: "snapshot", Tags }] }),
    );
    await account.until("the snapshot", async () => (await account.snapshots())[0]?.State === "completed");
    await ivol(0, "cleanup", SnapshotId!, "--prices", "live", "--yes");
    await account.until("the snapshot to go", async () => (await account.snapshots()).length === 0);
  });

  step("`cdktf destroy` leaves exactly the retained volumes, as the audit before it said", async () => {
    // Again, for the instances that have been launched since.
    await onCluster(0, "protect", "--yes");
    const last = await attached();
    const preview = await onCluster(1, "audit", "--save", saved);
    expect(withFate(preview, "will-be-retained")).toEqual(ids(last.filter(({ deleted }) => !deleted)));
    expect(withFate(preview, "deleted-with-instance")).toEqual(ids(last.filter(({ deleted }) => deleted)));
    expect(withFate(preview, "deleted-with-cluster")).toEqual([slotVolume]);

    await project.destroy();
    stackExists = false;
    retained.push(...ids(last.filter(({ deleted }) => !deleted)));
    await expectDetached([bystander, ...retained]);
    expect(await account.volumes()).toHaveLength(retained.length + 1);

    const after = await onCluster(1, "audit");
    expect(withFate(after, "retained")).toEqual(retained.toSorted());
    expect(ids(after.volumes)).toEqual(
      [...withFate(preview, "retained"), ...withFate(preview, "will-be-retained")].sort(),
    );
    expect(after.snapshots).toMatchObject([{ volumeId: slotVolume }]);
    expect(await onCluster(1, "audit", "--since", saved)).toMatchObject({ missing: [], totals: after.totals });
  });

  step("the audit with no cluster then holds every volume and snapshot that is left, once", async () => {
    const { volumes, snapshots } = await ivol(1, "audit");
    const { Volumes } = await account.ec2.send(new DescribeVolumesCommand({}));
    const { Snapshots } = await account.ec2.send(new DescribeSnapshotsCommand({ OwnerIds: ["self"] }));
    // A real account has more than the suite's.
    const left = wantsRealAccount()
      ? [bystander, ...retained, ...(await account.snapshots()).map(({ SnapshotId }) => SnapshotId)]
      : [...Volumes!.map(({ VolumeId }) => VolumeId), ...Snapshots!.map(({ SnapshotId }) => SnapshotId)];
    const listed = ids([...volumes, ...snapshots]);
    expect(wantsRealAccount() ? listed.filter((id) => left.includes(id)) : listed).toEqual(left.sort());
    expect(snapshots).toContainEqual(
      expect.objectContaining({ volumeId: slotVolume, idle: "final", cluster: account.cluster }),
    );
  });

  step("`cleanup --yes` leaves a snapshot of each, and another cluster's volume alone", async () => {
    await onCluster(0, "cleanup", "--yes");
    await expectDetached([bystander]);
    const snapshots = await account.snapshots();
    expect(snapshots.map(({ VolumeId, State }) => `${VolumeId} ${State}`).sort()).toEqual(
      [slotVolume, ...retained].map((id) => `${id} completed`).sort(),
    );
    expect(await onCluster(0, "audit", "--since", saved)).toMatchObject({ volumes: [], missing: [] });
  });

  step("`cleanup --snapshots` deletes its own, and not the one that the slot left", async () => {
    await onCluster(0, "cleanup", "--snapshots", "--older-than", "0h", "--yes");
    await account.until("the snapshots to go", async () => (await account.snapshots()).length <= 1);
    expect(await account.snapshots()).toMatchObject([{ VolumeId: slotVolume }]);
  });

  if (!wantsRealAccount()) {
    step("IAM has refused no command a call, and each command has used every right of its policy", async () => {
      for (const command of ["audit", "cleanup", "drift", "protect"]) {
        const args = [command, "--cluster", account.cluster, "--all-regions"];
        await spawnIvol(args, { env: await account.envFor(command) });
      }
      const keyDeleted = JSON.stringify(planOf(changed("aws_kms_key.unused", { id: "unused" }, null)));
      await ivol(0, "review", scratchFile("plan.json", keyDeleted), "--live");
      expect(account.iam!.refusals()).toEqual([]);
      // The other commands' own suites use up their policies: for `audit`, that of an organisation.
      const commands = ["cleanup", "drift", "protect", "review"];
      // No instance here is older than its group's backup. The runbooks' suite has such.
      const protect = ["ByIvolTag", "ByKubernetesTag"].map((by) => `TagInstancesForBackup${by} ec2:CreateTags`);
      // No group here has a backup policy. The teardown suite has one.
      const cleanup = ["Read dlm:GetLifecyclePolicies", "Read dlm:GetLifecyclePolicy"];
      expect(await account.iam!.unusedGrants(commands)).toEqual({ cleanup, drift: [], protect, review: [] });
    });
  }
});
