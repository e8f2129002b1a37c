/**
 * Whether an instance type surely has no instance store. Since their fourth generation, the general, compute and memory
 * families mark it with a `d`, and the burstable ones have none. Other families are not told by their names.
 */
export function lacksInstanceStore(instanceType: string): boolean {
  return /^(t\d|a1|[cmr]([4-9]|\d\d))[a-ce-z-]*\./.test(instanceType);
}
