import { sourceChanges } from "../groups/launch-changes";
import type { Reader } from "../reader";
import { autoScalingGroupReader } from "./auto-scaling-group";
import { ebsVolumeReader } from "./ebs-volume";
import { eksNodeGroupReader } from "./eks-node-group";
import { instanceReader } from "./instance";
import { opaqueReader } from "./opaque";
import { volumeAttachmentReader } from "./volume-attachment";

const READERS: readonly Reader[] = [
  autoScalingGroupReader,
  eksNodeGroupReader,
  { types: ["aws_launch_template", "aws_launch_configuration"], findings: sourceChanges },
  instanceReader,
  ebsVolumeReader,
  volumeAttachmentReader,
  opaqueReader,
];

export const READER_OF = new Map(READERS.flatMap((reader) => reader.types.map((type) => [type, reader])));
