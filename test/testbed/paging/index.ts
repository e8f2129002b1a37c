/**
 * A small AWS on loopback, for what the emulator can't do behind the real SDK: pages of AWS's sizes,
 * its limits, throttling, refusals, lost and foreign replies, listings that lag, and changes between two calls.
 */
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { scratch } from "../files";
import { offers } from "../price-list";
import { ACCOUNT, type Call, EC2_ACTIONS, QUERY_ACTIONS, Refusal } from "./actions";
import { JSON_ACTIONS, type Member } from "./json-actions";
import { StoredRegion } from "./region";

export { ACCOUNT, type Call, Refusal } from "./actions";
export * from "./region";

/** A reply with a 200 that is not the service's; with no `body`, a connection that breaks. */
export class BadReply extends Error {
  constructor(readonly body?: string) {
    super();
  }
}

/** A hook that always gives this {@link BadReply}. */
export const badReply = (body?: string) => () => Promise.reject(new BadReply(body));

export const PROXY_PAGE = "<html><body><h1>Sign in to continue</h1></body></html>";

/** It may change the account, or throw a {@link Refusal} or a {@link BadReply}. `count` starts at 1. */
type Hook = (call: Call, count: number) => unknown;

/** EC2 starts its element names in lower case and lists `item`s; Auto Scaling in upper case, and lists `member`s. */
function xml(tree: unknown, scaling: boolean): string {
  const element = (name: string, value: unknown) =>
    value === undefined ? "" : `<${name}>${xml(value, scaling)}</${name}>`;
  if (Array.isArray(tree)) return tree.map((each) => element(scaling ? "member" : "item", each)).join("");
  if (typeof tree !== "object") return String(tree).replace(/[<>&\r\n]/g, (mark) => `&#${mark.charCodeAt(0)};`);
  return Object.entries(tree!)
    .map(([name, value]) => element(scaling ? name[0]!.toUpperCase() + name.slice(1) : name, value))
    .join("");
}

export class PagingServer {
  calls: Call[] = [];
  emptyPages = false;
  organization: Member[] = [];
  offers = offers();
  /** Those that are not `Enabled`, by ARN. */
  keyStates: Record<string, string> = {};
  /** The size of all replies so far. */
  bytesSent = 0;
  private regions = new Map<string, StoredRegion>();
  private hooks: { when: "before" | "after"; action: string; hook: Hook }[] = [];
  private readonly nowhere = join(scratch(), "none");
  private readonly server = createServer(async (request, response) => {
    const [status, body] = await this.answer(request);
    this.bytesSent += body?.length ?? 0;
    if (body === undefined) response.destroy();
    else response.writeHead(status, { "content-type": "text/xml" }).end(body);
  });

  async start() {
    await once(this.server.listen(0, "127.0.0.1"), "listening");
    return this;
  }

  stop() {
    this.server.close();
    this.server.closeAllConnections();
  }

  /** All the AWS settings of a process that talks to this server, and to nothing else. */
  get env() {
    return {
      AWS_ENDPOINT_URL: `http://127.0.0.1:${(this.server.address() as AddressInfo).port}`,
      KUBECONFIG: this.nowhere,
      AWS_EC2_METADATA_DISABLED: "true",
      AWS_CONFIG_FILE: this.nowhere,
      AWS_SHARED_CREDENTIALS_FILE: this.nowhere,
      AWS_ACCESS_KEY_ID: "testing",
      AWS_SECRET_ACCESS_KEY: "testing",
      AWS_REGION: "us-east-1",
    };
  }

  region(name = "us-east-1", account = ACCOUNT) {
    const key = `${account} ${name}`;
    if (!this.regions.has(key)) this.regions.set(key, new StoredRegion(name, account));
    return this.regions.get(key)!;
  }

  /** Runs before a call is carried out. The action `*` is any. */
  before(action: string, hook: Hook) {
    this.hooks.push({ when: "before", action, hook });
  }

  /** Runs once a call is carried out, and before its reply. */
  after(action: string, hook: Hook) {
    this.hooks.push({ when: "after", action, hook });
  }

  /** Refuses every call of the action, or those that `when` picks. */
  refuse(action: string, code: string, when: Hook = () => true) {
    this.before(action, (call, count) => {
      if (when(call, count)) throw new Refusal(code, "Refused. Encoded authorization failure message: c2VjcmV0");
    });
  }

  count(action: string) {
    return this.calls.filter((call) => call.action === action).length;
  }

  /** The calls that could change the account. */
  get changes() {
    return this.calls.map(({ action }) => action).filter((action) => !/^(Describe|Get|List)/.test(action));
  }

  forgetFaults() {
    [this.hooks, this.emptyPages] = [[], false];
  }

  reset() {
    this.keyStates = {};
    this.forgetFaults();
    [this.calls, this.regions, this.organization, this.offers] = [[], new Map(), [], offers()];
  }

  private async answer(request: IncomingMessage): Promise<[number, string | undefined]> {
    const body = await text(request);
    const target = request.url!.startsWith("/policies")
      ? "GetLifecyclePolicies"
      : request.headers["x-amz-target"]?.toString().split(".")[1];
    const params = new URLSearchParams(target ? "" : body);
    const [, key = "", region] = /Credential=([^/]*)\/\d+\/([^/]+)/.exec(request.headers.authorization ?? "") ?? [];
    const action = target ?? params.get("Action")!;
    const account = /^\d{12}$/.test(key) ? key : ACCOUNT;
    const call = { action, key, params, region: this.region(region, account), emptyPages: this.emptyPages };
    const scaling = action in QUERY_ACTIONS;
    this.calls.push(call);
    // Only hooks need it, and a benchmark makes thousands of calls.
    const count = this.hooks.length > 0 ? this.count(action) : 0;
    const runHooks = async (when: string) => {
      const due = this.hooks.filter((each) => each.when === when && [action, "*"].includes(each.action));
      for (const { hook } of due) await hook(call, count);
    };
    try {
      await runHooks("before");
      const tree = target ? JSON_ACTIONS[target]!(JSON.parse(body || "{}"), this) : this.perform(call);
      await runHooks("after");
      if (target) return [200, JSON.stringify(tree)];
      return [200, xml({ [`${action}Response`]: scaling ? { [`${action}Result`]: tree } : tree }, scaling)];
    } catch (error) {
      if (error instanceof BadReply) return [200, error.body];
      if (!(error instanceof Refusal)) throw error;
      if (target) return [error.status, JSON.stringify({ __type: error.code, Message: error.message })];
      const fault = { Error: { Code: error.code, Message: error.message } };
      return [error.status, xml(scaling ? { ErrorResponse: fault } : { Response: { Errors: fault } }, scaling)];
    }
  }

  private perform(call: Call) {
    if (call.action === "DescribeRegions") {
      const own = [...this.regions.values()].filter(({ account }) => account === call.region.account);
      return { regionInfo: own.map(({ name }) => ({ regionName: name })) };
    }
    const perform = QUERY_ACTIONS[call.action] ?? EC2_ACTIONS[call.action];
    if (!perform) throw new Refusal("InvalidAction");
    return perform(call);
  }
}

/** A server for this suite, empty before each test, at which this process's own AWS settings point. */
export function usePagingServer() {
  const server = new PagingServer();
  beforeAll(() => server.start());
  beforeEach(() => {
    server.reset();
    for (const name of Object.keys(process.env)) if (name.startsWith("AWS_")) delete process.env[name];
    Object.assign(process.env, server.env, { XDG_CACHE_HOME: scratch() });
  });
  afterAll(() => server.stop());
  return server;
}
