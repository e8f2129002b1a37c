import type { Group } from "../spec/group";
import { wholeProgram } from "./program";

/** Where in `guest.bucket` a group's program is. */
export interface StoredProgram {
  readonly bucket: string;
  readonly key: string;
  /** `BUCKET/KEY`, as the guest's context takes it. */
  readonly object: string;
  /** `BUCKET/PREFIX/`, under which every release's program for the group lies, and no other group's. */
  readonly folder: string;
}

export function storedProgram({ name, cluster, spec }: Group): StoredProgram | undefined {
  const bucket = spec.guest?.bucket;
  if (bucket === undefined || cluster === undefined) return undefined;
  const prefix = `ivol/${cluster}/${name}/`;
  const key = `${prefix}${wholeProgram().hash}.sh`;
  return { bucket, key, object: `${bucket}/${key}`, folder: `${bucket}/${prefix}` };
}
