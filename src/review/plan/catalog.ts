import { memoize } from "../../text/memoize";
import { groupedBy } from "../../text/order";
import { type Resource, willExist } from "./plan";
import { referencesAt, withoutIndexes } from "./references";

type Key = "id" | "name" | "nextName" | "address" | "block" | "volume" | "nextVolume" | "targetKey" | "scalingGroup";

const KEYS: Readonly<Record<Key, (resource: Resource) => string | undefined>> = {
  id: ({ before }) => before.at("id").text,
  name: ({ before }) => before.at("name").text,
  nextName: ({ after }) => after.at("name").text,
  address: ({ address }) => address,
  block: ({ address }) => withoutIndexes(address),
  volume: ({ before }) => before.at("volume_id").text,
  targetKey: ({ before }) => keyName(before.at("target_key_id").text),
  scalingGroup: ({ before }) => before.block("resources").block("autoscaling_groups").at("name").text,
  nextVolume: ({ after }) => after.at("volume_id").text,
};

/** The resources of all the plans under review, so that one stack's group finds another stack's template. */
export class Catalog {
  private readonly byType: ReadonlyMap<string, Resource[]>;
  private readonly index = memoize((type) => memoize((key: Key) => groupedBy(this.byType.get(type) ?? [], KEYS[key])));

  constructor(resources: readonly Resource[]) {
    this.byType = groupedBy(resources, ({ type }) => type);
  }

  ofType(...types: readonly string[]): Resource[] {
    return types.flatMap((type) => this.byType.get(type) ?? []);
  }

  all(type: string, key: Key, value: string | undefined): readonly Resource[] {
    return (value === undefined ? undefined : this.index(type)(key).get(value)) ?? [];
  }

  /** The one that `user` means. A name is unique only within an account and a region. */
  find(type: string, key: Key, value: string | undefined, user: Resource): Resource | undefined {
    const named = this.all(type, key, value).filter((each) => mayShareRegion(each, user));
    const own = named.find(({ plan }) => plan === user.plan);
    return own ?? (named.length === 1 ? named[0] : undefined);
  }

  /** The one that an expression of `user` refers to, if the configuration leaves no doubt. */
  referredTo(type: string, user: Resource, path: readonly (string | number)[]): Resource | undefined {
    const meant = referencesAt(user, path).flatMap((address) => {
      const among = (key: Key, value: string): Resource[] =>
        this.all(type, key, value).filter((each) => each.plan === user.plan && willExist(each));
      const exact = among("address", address);
      if (exact.length > 0) return exact;
      // `template[each.key]` and `template[count.index]` are listed without their index.
      const twin = among("address", `${address}[${JSON.stringify(user.index)}]`);
      if (twin.length > 0) return twin;
      const first = among("address", `${address}[0]`);
      if (first.length > 0 && among("address", `${address}[1]`).length === 0) return first;
      return among("block", withoutIndexes(address));
    });
    return new Set(meant).size === 1 ? meant[0] : undefined;
  }
}

export function mayShareRegion(a: Resource, b: Pick<Resource, "region" | "account">): boolean {
  const agree = (x?: string, y?: string): boolean => x === undefined || y === undefined || x === y;
  return agree(a.region, b.region) && agree(a.account, b.account);
}

/** A KMS key's id or `alias/NAME`, whether it is written alone or as an ARN. */
export function keyName(text: string | undefined): string | undefined {
  return text?.replace(/^arn:.*:(key\/)?/, "");
}
