import { Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import { AutoScalingClient } from "@aws-sdk/client-auto-scaling";
import { DescribeRegionsCommand, EC2Client, type EC2ClientConfig } from "@aws-sdk/client-ec2";
import { parseKnownFiles } from "@smithy/core/config";
import { nearest } from "../text/suggest";
import { CallFailed, UserError } from "../text/user-error";
import { backupsIn } from "./backups";
import { changesIn } from "./changes";
import { attempt, type Clients, firstSentences } from "./clients";
import { definitionsIn } from "./definitions";
import { healthIn } from "./health";
import { accountOf } from "./identity";
import { launchesIn } from "./launches";
import { listingsIn } from "./listings";
import { modificationsIn } from "./modifications";
import { productsOf } from "./price-list";
import type { Region } from "./records";
import { recycleBinIn } from "./recycle-bin";
import { BEFORE_PARSING, requireWholeReply } from "./replies";
import { snapshotUsersIn } from "./snapshot-users";

/** Where to look, and as whom. What is left out comes from the environment and the profile, as in the AWS CLI. */
export interface Access {
  readonly regions?: readonly string[];
  /** Every region that the account has enabled. */
  readonly allRegions?: boolean;
  readonly profile?: string;
  readonly progress?: (text: string) => void;
  readonly command?: string;
  /** Asks the user for an MFA code. */
  readonly ask?: (question: string) => Promise<string | undefined>;
}

/** Credentials that work, and the settings of every client that uses them. */
export interface Login extends Pick<Clients, "progress" | "command"> {
  /** The region for calls that are about no region. */
  readonly home: string;
  readonly settings: Omit<Clients["settings"], "region">;
}

/** The SDK's three attempts are too few for an account that Terraform and autoscalers already keep at its limit. */
const MAX_ATTEMPTS = 8;
const TIMEOUTS_MS = { connectionTimeout: 10_000, socketTimeout: 120_000 };
/** All accounts call a region at one address, so they share their connections. An idle one keeps no process alive. */
const POOL = { httpAgent: new HttpAgent({ keepAlive: true }), httpsAgent: new HttpsAgent({ keepAlive: true }) };
/** Any region can list the others. */
const REGION_TO_ASK = "us-east-1";

/** Finds the regions and the credentials, and does the work. */
export async function withRegions<Result>(
  access: Access,
  work: (regions: readonly Region[]) => Promise<Result>,
): Promise<Result> {
  const login = await logIn(access);
  return work((await regionNames(login, access)).map((name) => regionOf(clientsOf(login, name))));
}

export async function logIn(access: Access): Promise<Login> {
  // The SDK's notice about its own future releases is nothing that a user of this one can act on.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";
  const profile = access.profile ?? process.env.AWS_PROFILE;
  if (profile) await refuseUnknownProfile(profile);
  const shared = {
    profile: access.profile,
    maxAttempts: process.env.AWS_MAX_ATTEMPTS ? undefined : MAX_ATTEMPTS,
    requestHandler: TIMEOUTS_MS,
  };
  const home = access.regions?.[0] ?? (await defaultRegion(access));
  // A client hands all its settings on to the SDK's credential chain.
  const forChain = { ...shared, region: home, mfaCodeProvider: (device: string) => mfaCode(device, access) };
  const credentials = await findCredentials(forChain);
  const { progress = () => undefined, command = "COMMAND" } = access;
  return { home, settings: { ...shared, credentials }, progress, command };
}

export async function regionNames(login: Login, { regions = [], allRegions }: Access): Promise<string[]> {
  if (allRegions) return enabledRegions(clientsOf(login));
  return regions.length > 0 ? [...new Set(regions)] : [login.home];
}

export function clientsOf(login: Login, region = login.home): Clients {
  const settings = { ...login.settings, region };
  // `settings` goes without the pool, since destroying a client would close all its connections.
  const pooled = { ...settings, requestHandler: { ...TIMEOUTS_MS, ...POOL } };
  const [ec2, autoScaling] = [new EC2Client(pooled), new AutoScalingClient(pooled)];
  ec2.middlewareStack.add(requireWholeReply, BEFORE_PARSING);
  autoScaling.middlewareStack.add(requireWholeReply, BEFORE_PARSING);
  return { region, ec2, autoScaling, settings, progress: login.progress, command: login.command };
}

export function regionOf(clients: Clients): Region {
  return {
    name: clients.region,
    sibling: (name) => regionOf(clientsOf({ ...clients, home: name })),
    account: () => accountOf(clients),
    products: () => productsOf(clients),
    ...listingsIn(clients),
    ...snapshotUsersIn(clients),
    ...launchesIn(clients),
    ...definitionsIn(clients),
    ...changesIn(clients),
    ...modificationsIn(clients),
    ...recycleBinIn(clients),
    ...backupsIn(clients),
    ...healthIn(clients),
  };
}

/** For a profile that it can't find, the SDK goes on to the machine's own role, which may be in another account. */
async function refuseUnknownProfile(profile: string): Promise<void> {
  const known = Object.keys(await parseKnownFiles({}));
  if (profile === "default" || known.includes(profile)) return;
  const near = nearest(profile, known);
  const fix = near ? `Did you mean ${near}?` : "`aws configure list-profiles` lists them.";
  throw new UserError(`There is no AWS profile called ${profile}. ${fix}`);
}

async function defaultRegion({ profile, allRegions }: Access): Promise<string> {
  // The AWS CLI reads AWS_DEFAULT_REGION, and the SDK does not.
  const region = process.env.AWS_REGION || process.env.AWS_DEFAULT_REGION || undefined;
  try {
    return await new EC2Client({ profile, region }).config.region();
  } catch (error) {
    if (region !== undefined) throw new UserError(`${firstSentences(error)}. Set AWS_REGION to one like us-east-1.`);
    if (allRegions) return REGION_TO_ASK;
    const source = profile === undefined ? "set AWS_REGION" : `give the profile ${profile} one`;
    throw new UserError(`No region is set. Pass --region, or ${source}.`);
  }
}

async function mfaCode(device: string, { ask, profile }: Access): Promise<string> {
  const answer = await ask?.(`MFA code for ${device}${profile === undefined ? "" : ` (profile ${profile})`}: `);
  if (answer === undefined) {
    throw new Error(
      "the profile needs an MFA code, and got none from a terminal. " +
        "Run this on one, or export keys with `aws configure export-credentials --format env`",
    );
  }
  // Authenticators show a code in two halves.
  const code = answer.replace(/\s/g, "");
  if (!/^\d{6}$/.test(code)) throw new Error("an MFA code has six digits");
  return code;
}

/** One provider for all clients, so that a role is assumed, or a password manager asked, only once. */
async function findCredentials(settings: EC2ClientConfig): Promise<EC2Client["config"]["credentials"]> {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey, AWS_SESSION_TOKEN } = process.env;
  // Keys in the environment win over AWS_PROFILE in the AWS CLI, and lose in the SDK. Both must see one account.
  const keys =
    settings.profile === undefined && accessKeyId && secretAccessKey
      ? { accessKeyId, secretAccessKey, sessionToken: AWS_SESSION_TOKEN || undefined }
      : undefined;
  // With --profile beside such keys, the SDK would warn of a choice that the user has just made.
  const logger = { debug() {}, info() {}, warn() {}, error() {} };
  const { credentials } = new EC2Client({ ...settings, logger, ...(keys && { credentials: keys }) }).config;
  try {
    await credentials();
    return credentials;
  } catch (error) {
    const cause = firstSentences(error);
    throw new CallFailed(
      cause.includes("from any providers")
        ? "No AWS credentials were found. Pass --profile, or run `aws configure`."
        : `Can't get AWS credentials: ${cause}.`,
    );
  }
}

async function enabledRegions(clients: Clients): Promise<string[]> {
  const { Regions = [] } = await attempt(clients, "ec2:DescribeRegions", () =>
    clients.ec2.send(new DescribeRegionsCommand({})),
  );
  return Regions.filter((region) => region.OptInStatus !== "not-opted-in")
    .flatMap((region) => region.RegionName ?? [])
    .sort();
}
