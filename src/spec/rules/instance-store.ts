import { lacksInstanceStore } from "../../aws/instance-store";
import { listed } from "../../text/wording";
import { INSTANCE_STORE_PREFIX, mountsInstanceStore } from "../disks/defaults";
import type { LocalVolume } from "../disks/types";
import type { InstanceGroupSpec } from "../group";
import { isSet, knownEntries } from "../unknown-value";
import { isTrue, literal, some } from "./cel";
import { COMPARES_VALUES, type Wording } from "./enforcement";
import { having, implies, PRESENT } from "./json-schema";
import { each, earlierTwin, rulesFor } from "./rule";

/** How nodeadm and EKS's older bootstrap.sh are told to take the disks for the node. */
const TAKES_DISKS = /\bstrategy"?: *["']?(RAID\d+|Mount)\b|--local-disks\b|\bsetup-local-disks\b/;

export const mountsInstanceStoreInCel = (mount: string, volume: string): string =>
  `has(${volume}.instanceStore) && ${mount}.device == ${literal(INSTANCE_STORE_PREFIX)} + ${volume}.name`;

const isMounted = (volume: LocalVolume, spec: InstanceGroupSpec): boolean =>
  spec.volumeMounts?.some((mount) => mountsInstanceStore(mount, volume)) ?? false;

const IS_MOUNTED = some("spec.volumeMounts", "mount", mountsInstanceStoreInCel("mount", "self"));

const SECOND: Wording = {
  message: "Another local volume already uses the instance store, and it takes all the disks.",
  fix: "Keep one. Without raid0, it gives a volume for each disk.",
};

const ADOPTS: Wording = {
  message:
    "Instance store starts blank. Anything on it was put there by the image or by Karpenter, so it can't be adopted.",
  fix: "Remove adopt.",
};

const SEVERAL_DISKS: Wording = {
  message: "A mount takes one volume, and without raid0 there is one for each disk.",
  fix: "Set raid0 to true, which also works with a single disk.",
};

const TWO_WRITERS: Wording = {
  message: "This instance store is also mounted, so a pod and the node would both write to it.",
  fix: "Remove the mount, or persistentVolume.",
};

export const INSTANCE_STORE_RULES = rulesFor(each("localVolumes"), [
  {
    name: "instance-store-duplicate",
    summary: "At most one local volume is on instance store.",
    check: (_, site) =>
      earlierTwin(each("localVolumes"), site, (other) => (isSet(other, "instanceStore") ? "store" : undefined)) && {
        at: "instanceStore",
        ...SECOND,
      },
    cel: ({ path }) => ({
      on: path.replace("[]", ""),
      when: "self.filter(v, has(v.instanceStore)).size() > 1",
      message: SECOND,
    }),
    json: COMPARES_VALUES,
  },
  {
    name: "instance-store-adopt",
    summary: "Instance store is not adopted.",
    check: (volume) => (isSet(volume, "instanceStore") && volume.adopt ? { at: "adopt", ...ADOPTS } : undefined),
    cel: () => ({ when: `has(self.instanceStore) && ${isTrue("self.adopt")}`, at: "adopt", message: ADOPTS }),
    json: () => implies(having({ instanceStore: PRESENT }), { not: having({ adopt: { const: true } }) }),
  },
  {
    name: "instance-store-mount",
    summary: "Instance store that is mounted has raid0, and no persistentVolume.",
    check: (volume, { spec }) =>
      isMounted(volume, spec)
        ? [
            ...(volume.instanceStore?.raid0 ? [] : [{ at: "instanceStore", ...SEVERAL_DISKS }]),
            ...(isSet(volume, "persistentVolume") ? [{ at: "persistentVolume", ...TWO_WRITERS }] : []),
          ]
        : undefined,
    cel: () => [
      { when: `${IS_MOUNTED} && !${isTrue("self.instanceStore.raid0")}`, at: "instanceStore", message: SEVERAL_DISKS },
      { when: `has(self.persistentVolume) && ${IS_MOUNTED}`, at: "persistentVolume", message: TWO_WRITERS },
    ],
    json: COMPARES_VALUES,
  },
  {
    name: "instance-store-missing",
    severity: "warning",
    summary: "A group that declares instance store runs on types that have it.",
    check(volume, { spec }) {
      if (!isSet(volume, "instanceStore")) return undefined;
      const types = (spec.mixedInstancesPolicy?.instances ?? [spec.machineType ?? ""]).filter(lacksInstanceStore);
      if (types.length === 0) return undefined;
      return {
        at: "instanceStore",
        message: `There is no instance store on ${listed(types, "or")}, so this volume would fail at boot.`,
        fix: "Choose a type with local NVMe disks, such as i4i.large or r6id.large.",
      };
    },
  },
  {
    name: "instance-store-taken",
    severity: "warning",
    summary: "No user data of yours gives the declared instance store to the node.",
    check(volume, { spec }) {
      if (!isSet(volume, "instanceStore")) return undefined;
      const [, part] =
        knownEntries(() => spec.additionalUserData).find(([, { content }]) => TAKES_DISKS.test(content)) ?? [];
      return (
        part && {
          at: "instanceStore",
          message: `${part.name} also has the image set up the local disks, which may overwrite this volume.`,
          fix: "Remove that setting, or this volume.",
        }
      );
    },
  },
]);
