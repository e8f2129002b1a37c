/**
 * A site is what a slot has in one subnet: an Auto Scaling group, its template and its network interface.
 *
 * Deleting those waits for the instance, which a lost zone never releases. So while `previous` names another subnet,
 * each subnet has a site at an address of its own, and only the current one runs an instance. Otherwise the one site is
 * at the slot's own address. `moved` blocks carry a site from one form to the other, so that it is never replaced.
 */
import { DefaultTokenResolver, StringConcat, Tokenization } from "cdktf";
import type { PreviousGeneration, Slot } from "../../spec/instances/types";
import { groupedBy } from "../../text/order";
import { type Declarer, shortHash } from "../declarer";

export interface SlotSites {
  readonly current: Declarer;
  /** One for each subnet that the slot has left, with the last generation that ran there. */
  readonly retired: readonly { readonly declarer: Declarer; readonly entry: PreviousGeneration }[];
}

/** `types` are the Terraform resource types that a site has. */
export function slotSites(declarer: Declarer, slot: Slot, types: readonly string[]): SlotSites {
  const siteIn = (subnet: string): Declarer => declarer.within(`in_${shortHash(expressionOf(declarer, subnet))}`);
  const current = siteIn(slot.subnet);
  const elsewhere = (slot.previous ?? []).filter(({ subnet }) => siteIn(subnet).address !== current.address);
  const retired = [...groupedBy(elsewhere, ({ subnet }) => siteIn(subnet).address).values()]
    .map((entries) => entries.at(-1) as PreviousGeneration)
    .map((entry) => ({ declarer: siteIn(entry.subnet), entry }));

  // A site is at the slot's own address only until its first move, and then it is the only one that is retired.
  const [first] = retired;
  if (first === undefined) current.moveTo(declarer, types);
  else declarer.moveTo(first.declarer, types);
  return { current: first === undefined ? declarer : current, retired };
}

/** A token's own text changes from one synthesis to the next, but the expression that it stands for does not. */
function expressionOf({ scope }: Declarer, text: string): string {
  const resolver = new DefaultTokenResolver(new StringConcat());
  return String(Tokenization.resolve(text, { scope, resolver, preparing: false }));
}
