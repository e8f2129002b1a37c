// A node of EKS's and one of Karpenter's boot from user data as those merge it, under the policy that we give their role.
import * as ec2 from "@aws-sdk/client-ec2";
import { RETAINED, synthNodeClass } from "../karpenter/synth";
import { type Emulator, IMAGE, startEmulator } from "../testbed/emulator";
import { createGuest, describeGuest, newDisk, startMetadata } from "../testbed/guest";
import type { Kubernetes } from "../testbed/kubernetes";
import { eventually } from "../testbed/servers";
import { synthesize } from "../testbed/synth";
import { persistentVolumes, startCluster } from "./cluster";
import { type Gateway, startGateway } from "./ec2-gateway";
import { environment, MINUTES, volumeUuid } from "./host";
import { mergedByEks, mergedByKarpenter } from "./merges";

jest.setTimeout(8 * MINUTES);

const SPEC = {
  volumes: [
    { ...RETAINED, size: 1, persistentVolume: { mode: "Block" as const } },
    { device: "/dev/xvde", size: 1, disposable: true },
  ],
  volumeMounts: [{ device: "/dev/xvde", path: "/data" }],
  additionalUserData: [
    { name: "after.sh", type: "text/x-shellscript", content: "#!/bin/sh\nfindmnt -no UUID /data >/srv/saw" },
  ],
};

const LAUNCHERS = {
  async eks() {
    const { resource } = synthesize({ db: { ...SPEC, launch: "EksNodeGroup", image: undefined } });
    const { user_data, tag_specifications } = resource.aws_launch_template.ivol_db;
    return {
      userData: mergedByEks(Buffer.from(user_data, "base64").toString()),
      tags: tag_specifications[0].tags,
      // As Terraform reads it.
      policy: JSON.parse(resource.aws_iam_role_policy.ivol_db.policy.replaceAll("$${", () => "${")),
    };
  },
  async karpenter() {
    const { nodeClass, policies } = await synthNodeClass({ ...SPEC, image: "ami-1e749f67" });
    return {
      userData: mergedByKarpenter(nodeClass.spec.userData),
      tags: nodeClass.spec.tags,
      policy: policies[0].document,
    };
  },
};

describeGuest("merged user data", () => {
  let [emulator, cluster, gateway]: [Emulator, Kubernetes, Gateway] = [] as never;
  beforeAll(async () => {
    [emulator, cluster] = await Promise.all([startEmulator(), startCluster()]);
    gateway = await startGateway(emulator.endpoint);
  });
  afterAll(() => Promise.all([gateway, cluster, emulator].map((part) => part?.stop())));

  async function launch(name: string, tags: Record<string, string>, policy: object) {
    await emulator.iam.createRole(name, policy);
    await emulator.iam.administer("iam", "CreateInstanceProfile", { InstanceProfileName: name });
    await emulator.iam.administer("iam", "AddRoleToInstanceProfile", { InstanceProfileName: name, RoleName: name });
    const Tags = Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
    const LaunchTemplateData = {
      ImageId: IMAGE,
      IamInstanceProfile: { Name: name },
      BlockDeviceMappings: SPEC.volumes.map(({ device }) => ({
        DeviceName: device,
        Ebs: { VolumeSize: 1, DeleteOnTermination: device !== RETAINED.device },
      })),
      TagSpecifications: (["instance", "volume"] as const).map((ResourceType) => ({ ResourceType, Tags })),
    };
    await emulator.ec2.send(new ec2.CreateLaunchTemplateCommand({ LaunchTemplateName: name, LaunchTemplateData }));
    const { Instances } = await emulator.ec2.send(
      new ec2.RunInstancesCommand({ MinCount: 1, MaxCount: 1, LaunchTemplate: { LaunchTemplateName: name } }),
    );
    const [{ InstanceId, BlockDeviceMappings }] = Instances!;
    const ids = Object.fromEntries(BlockDeviceMappings!.map(({ DeviceName, Ebs }) => [DeviceName, Ebs!.VolumeId!]));
    return { instanceId: InstanceId!, ids };
  }

  async function tagOf(id: string, key: string) {
    const Filters = [{ Name: "resource-id", Values: [id] }];
    const { Tags } = await emulator.ec2.send(new ec2.DescribeTagsCommand({ Filters }));
    return Tags!.find(({ Key }) => Key === key)?.Value;
  }

  test.each(Object.keys(LAUNCHERS))(
    "from %s prepares the disks, then registers them once the node has joined",
    async (name) => {
      const { userData, tags, policy } = await LAUNCHERS[name]();
      expect(userData.length).toBeLessThanOrEqual(16_384);
      const { instanceId, ids } = await launch(name, tags, policy);
      const metadata = await startMetadata({ instanceId });
      const endpoints = { IVOL_METADATA_ENDPOINT: metadata.guestUrl, IVOL_EC2_ENDPOINT: gateway.guestUrl };
      const guest = await createGuest({
        userData,
        instanceId,
        rootVolumeId: ids["/dev/sda1"],
        ports: [metadata.port, gateway.port, cluster.port],
        files: { "/etc/ivol/env": environment(endpoints) },
      });
      try {
        await guest.boot({ disks: SPEC.volumes.map(({ device }) => newDisk(32, { volumeId: ids[device] })) });
        expect(await guest.booted()).toBe("running");
        expect(await guest.sh("cat /srv/saw")).toBe(volumeUuid(ids["/dev/xvde"]));

        // nodeadm starts the kubelet only now, when cloud-init has ended.
        await cluster.addNode(name);
        await guest.write(
          "/var/lib/kubelet/kubeconfig",
          cluster.kubeconfigFor(await cluster.nodeCertificate(name), cluster.guestUrl),
        );
        const isOurs = ({ metadata }) => metadata.labels["ivol.dev/volume-id"] === ids["/dev/xvdd"];
        const volume = await eventually(
          "its PersistentVolume",
          async () => (await persistentVolumes(cluster)).find(isOurs),
          120,
        );
        expect(volume.spec).toMatchObject({
          volumeMode: "Block",
          local: { path: `/dev/disk/by-partuuid/${volumeUuid(ids["/dev/xvdd"])}` },
        });
        await guest.sh(`test -b ${volume.spec.local.path}`);

        await eventually("the volume's tag", async () => (await tagOf(ids["/dev/xvdd"], "ivol:retain")) === "true", 60);
        await eventually("the node's state", async () => (await tagOf(instanceId, "ivol:status")) === "ready", 60);
        expect(emulator.iam.refusals()).toEqual([]);
      } finally {
        await Promise.all([guest.stop(), metadata.stop()]);
      }
    },
  );
});
