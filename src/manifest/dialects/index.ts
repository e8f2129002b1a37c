import type { Dialect } from "../dialect";
import { EKSCTL } from "./eksctl";
import { FRAGMENT, IVOL } from "./ivol";
import { KARPENTER } from "./karpenter";
import { KOPS } from "./kops";
import { METALK8S } from "./metalk8s";
import { STORAGE_OBJECTS } from "./storage-objects";

/** Every dialect that is read. No two own the same document. */
export const DIALECTS: readonly Dialect[] = [IVOL, METALK8S, KOPS, KARPENTER, EKSCTL, STORAGE_OBJECTS, FRAGMENT];
