export { quantityBytes } from "../kubernetes/quantity";
export { type PoolCapacity, poolCapacities, type PoolUsage, rawFreeCapacity, type Redundancy } from "./arithmetic";
