import type { LiveInstance } from "../cloud/records";
import { UserError } from "../text/user-error";
import { listed } from "../text/wording";
import type { Running } from "./context";
import type { Group } from "./group";
import { append, type Catalog } from "./plan/catalog";
import { isDestroyed, type Resource } from "./plan/plan";

/** Asks one region, or without one the default region, for the instances of groups and for instances by id. */
export type InstanceReader = (
  region: string | undefined,
  wanted: { readonly groups: readonly string[]; readonly instanceIds: readonly string[] },
) => Promise<readonly LiveInstance[]>;

interface Question {
  readonly resource: Resource;
  /** A group's name, or an instance's id. */
  readonly key: string | undefined;
  readonly expectsInstances: boolean;
}

/**
 * The instances that the plans terminate. Where AWS shows none, the credentials may be another account's: that is
 * noted, and the plan's own evidence stands.
 */
export async function askRunning(
  groups: readonly Group[],
  catalog: Catalog,
  read: InstanceReader,
): Promise<{ running: Running; notes: string[] }> {
  const questions: Question[] = [
    ...groups
      .filter(({ termination }) => termination !== undefined)
      .map(({ resource, name, capacity }) => ({ resource, key: name.text, expectsInstances: capacity !== 0 })),
    ...catalog
      .ofType("aws_instance")
      .filter(isDestroyed)
      .map((resource) => ({ resource, key: resource.before.at("id").text, expectsInstances: true })),
  ];
  refuseSeveralAccounts(questions);
  const byRegion = new Map<string | undefined, Question[]>();
  for (const question of questions) append(byRegion, question.resource.region, question);

  const running = new Map<Resource, readonly LiveInstance[]>();
  const answers = [...byRegion].map(async ([region, asked]) => {
    const keys = (isInstance: boolean): string[] =>
      asked.flatMap(({ resource, key }) => ((resource.type === "aws_instance") === isInstance ? (key ?? []) : []));
    const found = new Map<string | null | undefined, LiveInstance[]>();
    for (const instance of await read(region, { groups: keys(false), instanceIds: keys(true) })) {
      append(found, instance.id, instance);
      append(found, instance.autoScalingGroup, instance);
    }
    for (const { resource, key } of asked) {
      const instances = found.get(key);
      if (instances !== undefined) running.set(resource, instances);
    }
  });
  await Promise.all(answers);
  const notes = questions
    .filter(({ resource, expectsInstances }) => expectsInstances && !running.has(resource))
    .map(
      ({ resource }) =>
        `AWS shows no instance of ${resource.address}, so its findings come from the plan alone. ` +
        "Check that the credentials are for the plan's account.",
    );
  return { running, notes };
}

/** Two accounts may each have a group of the same name, and one's flags must not answer for the other's. */
function refuseSeveralAccounts(questions: readonly Question[]): void {
  const accounts = [...new Set(questions.flatMap(({ resource }) => resource.account ?? []))];
  if (accounts.length < 2) return;
  throw new UserError(
    `--live reads one account, and these plans terminate instances in ${listed(accounts, "and")}. ` +
      "Review each account's plans apart, with its --profile.",
  );
}
