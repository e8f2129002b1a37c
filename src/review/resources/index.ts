import { launchSourceReader } from "../groups/launch-changes";
import type { Reader } from "../reader";
import { networkInterfaceReader } from "../slots/address";
import { autoScalingGroupReader, groupTagReader } from "./auto-scaling-group";
import { ebsVolumeReader } from "./ebs-volume";
import { eksClusterReader } from "./eks-cluster";
import { eksNodeGroupReader } from "./eks-node-group";
import { instanceReader, instanceStateReader } from "./instance";
import { defaultKeyReader, kmsKeyReader } from "./kms-key";
import { kubernetesReader } from "./kubernetes";
import { helmReleaseReader } from "./kubernetes/helm-release";
import { safeguardReaders } from "./safeguard";
import { imageReader, snapshotReader } from "./snapshot";
import { bucketReader, storeReader } from "./store";
import { volumeAttachmentReader } from "./volume-attachment";

const READERS: readonly Reader[] = [
  autoScalingGroupReader,
  eksNodeGroupReader,
  groupTagReader,
  launchSourceReader,
  instanceReader,
  instanceStateReader,
  ebsVolumeReader,
  volumeAttachmentReader,
  networkInterfaceReader,
  snapshotReader,
  imageReader,
  ...safeguardReaders,
  kmsKeyReader,
  defaultKeyReader,
  eksClusterReader,
  kubernetesReader,
  helmReleaseReader,
  storeReader,
  bucketReader,
];

export const READER_OF = new Map(READERS.flatMap((reader) => reader.types.map((type) => [type, reader])));
