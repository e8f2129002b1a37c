/** The calls of Organizations, the Price List and Data Lifecycle Manager, which speak JSON. */
import type { offers } from "../price-list";

export interface Member {
  id: string;
  name: string;
  state?: string;
}

interface Contents {
  organization: Member[];
  keyStates: Record<string, string>;
  offers: ReturnType<typeof offers>;
}

function page<Item>(items: Item[], { NextToken = "0" }, size: number) {
  const end = Number(NextToken) + size;
  return { items: items.slice(Number(NextToken), end), NextToken: end < items.length ? String(end) : undefined };
}

export const JSON_ACTIONS: Record<string, (input, contents: Contents) => object> = {
  // Tests that need a policy use the emulator.
  GetLifecyclePolicies: () => ({ Policies: [] }),
  DescribeKey: ({ KeyId }, { keyStates }) => ({ KeyMetadata: { KeyId, KeyState: keyStates[KeyId] ?? "Enabled" } }),
  ListAccounts(input, { organization }) {
    const { items, NextToken } = page(organization, input, 20);
    const Accounts = items.map(({ id: Id, name: Name, state: State = "ACTIVE" }) => ({
      ...{ Id, Name, State },
      Arn: `arn:aws:organizations::${organization[0]!.id}:account/o-1/${Id}`,
    }));
    return { Accounts, NextToken };
  },
  GetProducts(input, contents) {
    const matching = contents.offers.filter(({ product }) =>
      input.Filters.every(({ Field, Value }) => ({ ...product, ...product.attributes })[Field] === Value),
    );
    // AWS may give fewer than were asked for.
    const { items, NextToken } = page(matching, input, 4);
    return { PriceList: items.map((offer) => JSON.stringify(offer)), NextToken };
  },
};
