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

test.each([
  [{ volumes: [{ device: "/dev/xvdd", size: 0 }] }, "gp3 allows 1 to 65,536 GiB"],
  [{ rootVolumeDeleteOnTermination: false }, "Set image, or rootDeviceName."],
  [{ rootDeviceName: "/dev/sdd", volumes }, "is where the root volume is attached"],
  [{ volumes: [{ ...volumes[0], persistentVolume: {} }] }, 'no field "persistentVolume"'],
])("it refuses %j", (props, message) => {
  expect(() => mappings(props)).toThrow(message);
});
