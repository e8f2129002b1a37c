import type { Dialect } from "../dialect";
import { FRAGMENT, IVOL } from "./ivol";
import { KOPS } from "./kops";
import { METALK8S } from "./metalk8s";
import { STORAGE_OBJECTS } from "./storage-objects";

/** Every dialect that is read. No two own the same document. */
export const DIALECTS: readonly Dialect[] = [IVOL, METALK8S, KOPS, STORAGE_OBJECTS, FRAGMENT];
