import type { LiveInstance } from "../cloud/records";
import { UserError } from "../text/user-error";
import { listed } from "../text/wording";
import { append } from "./plan/catalog";
import type { Resource } from "./plan/plan";
import type { Lookup, Running } from "./reader";

/** Asks one region, or without one the default region, for the instances of groups and for instances by id. */
export type InstanceReader = (
  region: string | undefined,
  wanted: { readonly groups: readonly string[]; readonly instanceIds: readonly string[] },
) => Promise<readonly LiveInstance[]>;

/**
 * The instances that the plans terminate. Where AWS shows none, the credentials may be another account's: that is
 * noted, and the plan's own evidence stands.
 */
export async function askRunning(
  lookups: ReadonlyMap<Resource, Lookup>,
  read: InstanceReader,
): Promise<{ running: Running; notes: string[] }> {
  refuseSeveralAccounts([...lookups.keys()]);
  const byRegion = new Map<string | undefined, [Resource, Lookup][]>();
  for (const entry of lookups) append(byRegion, entry[0].region, entry);

  const running = new Map<Resource, readonly LiveInstance[]>();
  const answers = [...byRegion].map(async ([region, asked]) => {
    const keys = (by: Lookup["by"]): string[] => asked.flatMap(([, each]) => (each.by === by ? (each.key ?? []) : []));
    const found = new Map<string | null | undefined, LiveInstance[]>();
    for (const instance of await read(region, { groups: keys("groups"), instanceIds: keys("instanceIds") })) {
      append(found, instance.id, instance);
      append(found, instance.autoScalingGroup, instance);
    }
    for (const [resource, { key }] of asked) {
      const instances = found.get(key);
      if (instances !== undefined) running.set(resource, instances);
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
