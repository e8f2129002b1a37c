// Each case is a group's props, applied, and then as planned. With no second entry, the group is removed.
import type { InstanceGroupProps } from "../../src";
import { NEW_IMAGE } from "./hcl";

type Props = Partial<InstanceGroupProps>;

export function constructCases([a, b]: string[], snapshotId: string): Record<string, Props[]> {
  const data = (more = {}) => ({ device: "/dev/xvdd", size: 500, deleteOnTermination: true, ...more });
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
    volumes: [data({ persistent: true, deleteOnTermination: undefined, ...volume })],
    ...more,
  });
  const paused = { ...first, paused: true };
  const fromSnapshot = [{ device: "/dev/xvdd", snapshotId }];
  const guarded = { ...refreshed, backup: { every: "6h", keep: "14d" }, undelete: "7d" };
  const newImage = { image: NEW_IMAGE };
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
    slotzone: [slots([paused]), slots([{ ...paused, subnet: b! }])],
    slotkey: [
      slots([paused]),
      slots([paused], { key: "arn:aws:kms:us-east-1:123456789012:key/0a1b2c3d-0a1b-0a1b-0a1b-0a1b2c3d4e5f" }),
    ],
    slotsnapshot: [slots([paused]), slots([{ ...paused, volumes: fromSnapshot }])],
    slotpause: [slots([first]), slots([paused])],
    slotimage: [slots([first]), slots([first], {}, { image: NEW_IMAGE })],
    slotadd: [slots([first]), slots([second, first])],
    slotgrow: [slots([first]), slots([first], { size: 600 })],
    slotguarded: [slots([first, second], {}, { undelete: "3d" }), slots([first], {}, { undelete: "3d" })],
    guardedloss: [group([data()], guarded), group([data()], { ...guarded, ...newImage })],
    guardeddestroy: [group([data()], guarded)],
    guardadded: [group([data()], refreshed), group([data()], guarded)],
    guardlate: [group([data()], refreshed), group([data()], { ...guarded, ...newImage })],
    guardremoved: [group([data()], guarded), group([data()], refreshed)],
    guardtooearly: [group([data()], guarded), group([data()], { ...guarded, ...newImage, undelete: undefined })],
    guardshorter: [
      group([data()], guarded),
      group([data()], { ...guarded, backup: { every: "6h", keep: "2d" }, undelete: "1d" }),
    ],
  };
}
