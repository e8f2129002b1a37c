export const INSTANCE_ID = /^i-[0-9a-f]+$/;
export const VOLUME_ID = /^vol-[0-9a-f]+$/;
export const SNAPSHOT_ID = /^snap-[0-9a-f]+$/;

/** `us-east-1`, `us-gov-west-1`. A zone's name is not one. */
export const REGION_NAME = /^[a-z]+(-[a-z]+)+-\d+$/;
