import { LaunchTemplate } from "@cdktf/provider-aws/lib/launch-template";
import { VolumeSet } from "../../src";
import { newStack, synthesize, terraformOf } from "../testbed/synth";

const volumes = [{ device: "/dev/xvdd", size: 500, deleteOnTermination: false }];

function mappings(props) {
  const stack = newStack();
  new LaunchTemplate(stack, "mine", { blockDeviceMappings: new VolumeSet(stack, "disks", props).blockDeviceMappings });
  return terraformOf(stack).resource.aws_launch_template.mine.block_device_mappings;
}

test("it gives the mappings that a group would have", () => {
  const [root, data] = synthesize({ db: { volumes } }).resource.aws_launch_template.ivol_db.block_device_mappings;
  expect(mappings({ image: "ami-1", volumes })).toEqual([
    { ...root, device_name: expect.stringMatching(/root_device_name/) },
    data,
  ]);
  expect(mappings({ rootDeviceName: "/dev/sda1" })).toEqual([{ ...root, device_name: "/dev/sda1" }]);
  expect(mappings({ volumes })).toEqual([data]);
});

test("with a cluster it gives the user data, tags and policy that a group would have", () => {
  const spec = {
    volumes: [
      { ...volumes[0], persistentVolume: {} },
      { device: "/dev/xvde", size: 1, disposable: true },
    ],
  };
  const { aws_launch_template, aws_iam_role_policy } = synthesize({ db: spec }).resource;
  const disks = new VolumeSet(newStack(), "db", { cluster: "prod", ...spec });
  expect([disks.userData, disks.guestPolicy]).toEqual([
    aws_launch_template.ivol_db.user_data,
    aws_iam_role_policy.ivol_db.policy,
  ]);
  expect(aws_launch_template.ivol_db.tag_specifications[0].tags).toMatchObject(disks.volumeTags);
  expect(disks.groupTags).toEqual({ ...disks.volumeTags, "ivol:disposable": "root xvde" });
  expect(disks.userDataParts).toMatchObject([{ name: "00-ivol.sh", content: expect.stringMatching(/^#!/) }]);
});

test.each([
  [{ volumes: [{ device: "/dev/xvdd", size: 0 }] }, "gp3 allows 1 to 65,536 GiB"],
  [{ rootVolumeDeleteOnTermination: false }, "Set image, or rootDeviceName."],
  [{ rootDeviceName: "/dev/sdd", volumes }, "is where the root volume is attached"],
  [{ volumes: [{ ...volumes[0], persistentVolume: {} }] }, "Mappings alone can't carry persistentVolume."],
  [{ volumes, cloudLabels: { a: "b" } }, "Set cluster"],
  [{ cluster: "prod", volumes: [{ device: "/dev/xvdd", size: 1, persistent: true }] }, 'no field "persistent"'],
])("it refuses %j", (props, message) => {
  expect(() => mappings(props)).toThrow(message);
});
