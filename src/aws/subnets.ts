/** Anything else in `subnets` is a name. */
export function isSubnetId(subnet: string): boolean {
  return /^subnet-[0-9a-z]+$/.test(subnet);
}
