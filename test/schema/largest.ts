import type { Field, ListField } from "../../src/spec/field-kinds";
import { GROUP_SPEC } from "../../src/spec/group";
import { deviceAt } from "./groups";

function fieldAt(path: string) {
  const inner = (field: Field, name: string) => {
    const holder = field.kind === "list" ? field.items : field;
    return holder.kind === "object" ? holder.fields[name]! : holder;
  };
  return path.split(".").reduce(inner, GROUP_SPEC);
}

const full = <Item>(path: string, item: (index: number) => Item) =>
  Array.from({ length: (fieldAt(path) as ListField).maxItems }, (_, index) => item(index));

/** Padded in the middle, so that comparing two of them takes long. */
function longest(path: string, start: string, index: number | string = "") {
  const field = fieldAt(path);
  const { maxLength } = (field.kind === "list" ? field.items : field) as { maxLength: number };
  return start + String(index).padStart(maxLength - start.length, "0");
}

/** A valid group with every list that a rule walks at its largest, and every text in them at its longest. */
export function largestSpec(use: "mounts" | "persistentVolumes", filesystem = "ext4") {
  const options = (path: string, start: string) => full(path, (index) => longest(path, start, index));
  const labels = Object.fromEntries(Array.from({ length: 16 }, (_, index) => [`${"a".repeat(250)}/k${index}`, "v"]));
  const mounts = full("volumeMounts", (index) => ({
    device: deviceAt(index),
    path: longest("volumeMounts.path", "/mnt/", index),
    filesystem,
    formatOptions: options("volumeMounts.formatOptions", "-L"),
    mountOptions: options("volumeMounts.mountOptions", "x-"),
  }));
  return {
    launch: "LaunchConfiguration",
    volumes: full("volumes", (index) => ({
      device: deviceAt(index),
      ...{ size: 1000, iops: 4000, throughput: 1000, persistent: true },
      ...(use === "persistentVolumes" && { persistentVolume: { labels } }),
    })),
    volumeMounts: use === "mounts" ? mounts : [],
    localVolumes: full("localVolumes", (index) => ({
      name: longest("localVolumes.name", "v", index),
      rawBlockDevice: { devicePath: longest("localVolumes.rawBlockDevice.devicePath", "/dev/", index) },
      persistentVolume: { labels },
    })),
    storageClasses: full("storageClasses", (index) => ({
      name: longest("storageClasses.name", "c", index),
      fsType: filesystem,
      mkfsOptions: options("storageClasses.mkfsOptions", "-L"),
      mountOptions: options("storageClasses.mountOptions", "x-"),
    })),
    slots: full("slots", (slot) => ({
      name: longest("slots.name", "s", slot),
      subnet: "subnet-1",
      volumes: full("slots.volumes", (index) => ({
        device: deviceAt(39 - index),
        volumeId: longest("slots.volumes.volumeId", "vol-", `${slot}x${index}`),
      })),
    })),
  };
}
