// Each case is a group's props, applied, and then as planned. With no second entry, the group is removed.
import type { InstanceGroupProps } from "../../src";
import { NEW_IMAGE } from "./hcl";

type Props = Partial<InstanceGroupProps>;

export function constructCases([a, b]: string[], snapshotId: string): Record<string, Props[]> {
  const data = (more = {}) => ({ device: "/dev/xvdd", size: 500, ...more });
  const retained = data({ deleteOnTermination: false });
  const logs = { device: "/dev/xvde", size: 100, disposable: true };
  const group = (volumes: Props["volumes"], more: Props = {}): Props => ({
    subnets: [a!],
    minSize: 3,
    maxSize: 3,
    volumes,
    ...more,
  });
  const refreshed = { instanceRefresh: {} };
  const legacy = { launch: "LaunchConfiguration" } as const;
  const mixed = { ...refreshed, mixedInstancesPolicy: { instances: ["m5.large", "m5.xlarge"] } };
  const [first, second] = [
    { name: "a", subnet: a! },
    { name: "b", subnet: a! },
  ];
  const slots = (list: Props["slots"], volume = {}, more: Props = {}): Props => ({
    slots: list,
    volumes: [data({ persistent: true, ...volume })],
    ...more,
  });
  return {
    destroy: [group([data(), logs])],
    keep: [group([retained], { rootVolumeDeleteOnTermination: false })],
    scale: [group([data()]), group([data()], { minSize: 1, maxSize: 1 })],
    late: [group([data()], refreshed), group([retained], refreshed)],
    image: [group([logs], refreshed), group([logs], { ...refreshed, image: NEW_IMAGE })],
    mixed: [group([data()], mixed), group([data()], { ...mixed, image: NEW_IMAGE })],
    unretain: [group([retained]), group([data()])],
    unretainroot: [group([], { rootVolumeDeleteOnTermination: false }), group([])],
    drop: [group([retained]), group([])],
    grow: [group([retained]), group([{ ...retained, size: 600 }, logs])],
    reorder: [group([retained, logs], refreshed), group([logs, retained], refreshed)],
    legacylate: [group([data()], { ...legacy, ...refreshed }), group([retained], { ...legacy, ...refreshed })],
    legacydrop: [group([retained], legacy), group([], legacy)],
    slotremove: [slots([first, second]), slots([first])],
    slotzone: [slots([first]), slots([{ ...first, subnet: b! }])],
    slotkey: [
      slots([first]),
      slots([first], { key: "arn:aws:kms:us-east-1:123456789012:key/0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d4e5f" }),
    ],
    slotsnapshot: [slots([first]), slots([{ ...first, volumes: [{ device: "/dev/xvdd", snapshotId }] }])],
    slotpause: [slots([first]), slots([{ ...first, paused: true }])],
    slotimage: [slots([first]), slots([first], {}, { image: NEW_IMAGE })],
    slotadd: [slots([first]), slots([second, first])],
    slotgrow: [slots([first]), slots([first], { size: 600 })],
  };
}
