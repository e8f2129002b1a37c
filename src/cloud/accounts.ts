/** Reads the regions of one account or of many, side by side. */
import { NotAllowed, unlessRefused, UserError } from "../text/user-error";
import { counted, thousands } from "../text/wording";
import { type Access, clientsOf, type Login, logIn, regionNames, regionOf } from "./connect";
import { accountOf } from "./identity";
import type { Account, AccountReading, Region } from "./records";
import { turnsOf } from "../text/turns";

export interface Scope extends Omit<Access, "profile"> {
  /** With none, the credentials are the environment's. */
  readonly profiles: readonly string[];
  /** The role to assume in each account of the organisation that the credentials manage. */
  readonly role?: string;
  /** The most regions that are read at once, over all accounts. */
  readonly parallel: number;
}

/** An account, and how to get credentials for it. */
interface Entrance {
  readonly account: Account;
  enter(): Promise<Login>;
}

/**
 * Gives what `read` makes of each region. An account that can't be entered has a `failure`, and the others go on;
 * only where one account was asked for does that fail the whole.
 */
export async function readAccounts<Result>(
  scope: Scope,
  read: (region: Region, account: Account) => Promise<Result>,
): Promise<AccountReading<Result>[]> {
  const entrances = await (scope.role === undefined ? profileEntrances(scope) : memberEntrances(scope, scope.role));
  // Accounts take turns too, so that a role is assumed shortly before its keys are used.
  const [accountTurn, regionTurn] = [turnsOf(scope.parallel), turnsOf(scope.parallel)];
  const taken = new Set<string>();
  const done = { accounts: 0, regions: 0 };
  const isMany = scope.role !== undefined || entrances.length > 1;
  const tell = (): void => {
    const accounts = `${thousands(done.accounts)} of ${counted(entrances.length, "account")}`;
    if (isMany) scope.progress?.(`read ${accounts}, ${counted(done.regions, "region")}`);
  };

  async function readRegions({ account, ...entrance }: Entrance): Promise<Result[]> {
    const login = { ...(await entrance.enter()), ...(isMany && { progress: () => undefined }) };
    // Two profiles may lead to one account, whose volumes must not count twice.
    const places = (await regionNames(login, scope)).map((name) => ({ name, key: `${account.id} ${name}` }));
    const fresh = places.filter(({ key }) => !taken.has(key) && taken.add(key));
    const readOne = async (name: string): Promise<Result> => {
      const result = await read(regionOf(clientsOf(login, name)), account);
      done.regions++;
      tell();
      return result;
    };
    return Promise.all(fresh.map(({ name }) => regionTurn(() => readOne(name))));
  }

  async function readAccount(entrance: Entrance): Promise<AccountReading<Result>> {
    let failure: string | undefined;
    const reading = readRegions(entrance);
    const regions = await (isMany ? unlessRefused(reading, (text) => (failure = text)) : reading);
    done.accounts++;
    tell();
    return { account: entrance.account, regions: regions ?? [], failure };
  }

  tell();
  return Promise.all(entrances.map((entrance) => accountTurn(() => readAccount(entrance))));
}

/** All profiles log in before any region is read, so that no line of progress covers a question for an MFA code. */
function profileEntrances({ profiles, ask, ...access }: Scope): Promise<Entrance[]> {
  const [loginTurn, questionTurn] = [turnsOf(access.parallel), turnsOf(1)];
  const askInTurn = ask && ((question: string) => questionTurn(() => ask(question)));
  const entrance = async (profile?: string): Promise<Entrance> => {
    const account = { id: null, name: null, profile: profile ?? null };
    try {
      const login = await logIn({ ...access, profile, ask: askInTurn });
      const id = await (profiles.length > 1 ? accountOf(clientsOf(login)) : idIfTold(login));
      return { account: { ...account, id }, enter: () => Promise.resolve(login) };
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      return { account, enter: () => Promise.reject(error) };
    }
  };
  return Promise.all((profiles.length > 0 ? profiles : [undefined]).map((each) => loginTurn(() => entrance(each))));
}

/** A lone account can be read without its id, as on a network that reaches EC2 and not STS. */
async function idIfTold(login: Login): Promise<string | null> {
  const impatient = { ...login, settings: { ...login.settings, maxAttempts: 2 } };
  return (await unlessRefused(accountOf(clientsOf(impatient)), () => undefined)) ?? null;
}

async function memberEntrances({ profiles: [profile], ...access }: Scope, role: string): Promise<Entrance[]> {
  const { activeAccounts, assumeRole } = await import("./organization");
  const caller = await logIn({ ...access, profile });
  const home = clientsOf(caller);
  const [own, members] = await Promise.all([accountOf(home), activeAccounts(home)]);
  return members.map((member) => ({
    account: { id: member.id, name: member.name, profile: null },
    async enter() {
      try {
        const credentials = await assumeRole(home, member, role);
        return { ...caller, settings: { ...caller.settings, credentials } };
      } catch (error) {
        if (!(error instanceof NotAllowed)) throw error;
        // A stack set puts no role into the management account.
        if (member.id === own) return caller;
        throw new UserError(`${error.message} That account needs a role ${role} that trusts the caller.`);
      }
    },
  }));
}
