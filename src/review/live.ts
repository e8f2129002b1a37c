import type { LiveAnswer, LiveInstance } from "../cloud/records";
import { groupedBy } from "../text/order";
import { UserError } from "../text/user-error";
import { listed } from "../text/wording";
import type { Resource } from "./plan/plan";
import type { Lookup, Running } from "./reader";

/** Asks one region, or without one the default region, for the instances of groups and for instances by id. */
export type InstanceReader = (
  region: string | undefined,
  wanted: { readonly groups: readonly string[]; readonly instanceIds: readonly string[] },
) => Promise<LiveAnswer>;

/**
 * The instances that the plans terminate. Where AWS shows none, the credentials may be another account's: that is
 * noted, and the plan's own evidence stands.
 */
export async function askRunning(
  lookups: ReadonlyMap<Resource, Lookup>,
  read: InstanceReader,
): Promise<{ running: Running; notes: string[] }> {
  refuseSeveralAccounts([...lookups.keys()]);
  const byRegion = groupedBy(lookups, ([resource]) => resource.region);
  const running = new Map<Resource, readonly LiveInstance[]>();
  const answers = [...byRegion].map(async ([region, asked]) => {
    const keys = (by: Lookup["by"]): string[] => asked.flatMap(([, each]) => (each.by === by ? (each.key ?? []) : []));
    const { instances } = await read(region, { groups: keys("groups"), instanceIds: keys("instanceIds") });
    const found = {
      groups: groupedBy(instances, (each) => each.autoScalingGroup),
      instanceIds: groupedBy(instances, ({ id }) => id),
    };
    for (const [resource, { by, key = "" }] of asked) {
      const own = found[by].get(key);
      if (own !== undefined) running.set(resource, own);
    }
  });
  await Promise.all(answers);
  const notes = [...lookups]
    .filter(([resource, { expectsInstances }]) => expectsInstances && !running.has(resource))
    .map(
      ([resource]) =>
        `AWS shows no instance of ${resource.address}, so its findings come from the plan alone. ` +
        "Check that the credentials are for the plan's account.",
    );
  return { running, notes };
}

/** Two accounts may each have a group of the same name, and one's flags must not answer for the other's. */
function refuseSeveralAccounts(resources: readonly Resource[]): void {
  const accounts = [...new Set(resources.flatMap(({ account }) => account ?? []))];
  if (accounts.length < 2) return;
  throw new UserError(
    `--live reads one account, and these plans terminate instances in ${listed(accounts, "and")}. ` +
      "Review each account's plans apart, with its --profile.",
  );
}
