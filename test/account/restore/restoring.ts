/** A deployed group `db` for each test, and short ways to restore it. A stand-in applies each edit. */
import { ivol } from "../../testbed/cli";
import { usePagingServer } from "../../testbed/paging";
import { flowed } from "../clusters";
import { world } from "../slots/world";

export const aws = usePagingServer();
export let db: ReturnType<typeof world>;

/** Goes on with this manifest, in the same account. */
export const declare = (file?: string) => (db = world(aws.region(), file));

beforeEach(() => {
  aws.region().subnet("subnet-a", {}, "a");
  aws.region().subnet("subnet-d");
  declare().apply();
});

export const ids = (items: { id: string }[]) => items.map(({ id }) => id);
export const refusal = (text: string) => ({ code: 2, stderr: expect.stringContaining(text) });

export async function restoreIn(file: string, ...flags: string[]) {
  const group = ["--group", "db", ...(file.endsWith(".ts") ? ["--cluster", "prod"] : [])];
  const { code, stderr, stdout } = await ivol(["restore", file, ...group, "--format", "json", ...flags]);
  return { code, stderr: flowed(stderr), ...(stdout && JSON.parse(stdout)) };
}

export const restoreA = (...flags: string[]) => restoreIn(db.file, "--slot", "a", ...flags);

export async function applied(...flags: string[]) {
  expect(await restoreA("--yes", ...flags)).toMatchObject({ code: 0 });
  db.apply();
}
