export { checkMountOptions, type MountOptionProblem, type MountTarget } from "./check";
