/**
 * Whether an instance type surely has no instance store. Since their fourth generation, the general, compute and memory
 * families mark it with a `d`, and the burstable ones have none. Other families are not told by their names.
 */
export function lacksInstanceStore(instanceType: string): boolean {
  return /^(t\d|a1|[cmr]([4-9]|\d\d))[a-ce-z-]*\./.test(instanceType);
}

/** The families that have instance store with no `d` among their letters. */
const UNMARKED = /^(i[0-9ms]|d[0-9]|dl1|h1|f[0-9]|gr?[5-9](?!g)|p[5-9]|trn|x1|c[13]$|m[123]$|r3$|mac-m4(pro)?$)/;

/** Whether an instance type is known to have instance store, which a stop or a termination wipes. */
export function hasInstanceStore(instanceType: string): boolean {
  const [family = ""] = instanceType.split(".");
  return /^[a-z]+\d[a-z]*d/.test(family) || UNMARKED.test(family);
}
