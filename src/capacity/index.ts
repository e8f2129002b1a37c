export { quantityBytes } from "../spec/quantity";
export { type PoolCapacity, poolCapacities, type PoolUsage, rawFreeCapacity, type Redundancy } from "./arithmetic";
