export {
  type Disk,
  ec2Id,
  hashDisk,
  INSTANCE_STORE_MODEL,
  MiB,
  newDisk,
  newStoreDisk,
  pathInGuest,
  serialOf,
  storeNode,
} from "./disks";
export { createGuest, describeGuest, type Guest, type GuestFiles } from "./guest";
export { type Metadata, startMetadata } from "./metadata";
export { fromGuest, HOST_FROM_GUEST } from "./network";
