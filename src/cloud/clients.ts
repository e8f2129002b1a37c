import type { AutoScalingClient } from "@aws-sdk/client-auto-scaling";
import type { EC2Client, EC2ClientConfig } from "@aws-sdk/client-ec2";
import { CallFailed, NotAllowed } from "../text/user-error";

/** The SDK's clients for one region. */
export interface Clients {
  readonly region: string;
  readonly ec2: EC2Client;
  readonly autoScaling: AutoScalingClient;
  /** For the client of a service that few commands need. */
  readonly settings: Pick<EC2ClientConfig, "profile" | "region" | "credentials" | "maxAttempts" | "requestHandler">;
  /** Hears of each page of a listing. */
  readonly progress: (text: string) => void;
  /** The command whose IAM policy the calls belong to. */
  readonly command: string;
}

export const MAX_FILTER_VALUES = 200;

const DENIED = /^(UnauthorizedOperation|AccessDenied)/;

const ADVICE: readonly (readonly [RegExp, string])[] = [
  [/^(ExpiredToken|RequestExpired)/, "The credentials have expired. Renew them, as with `aws sso login`."],
  [/^AWSOrganizationsNotInUse/, "Leave out --org, or use the credentials of the management account."],
  [
    /^(AuthFailure|InvalidClientTokenId|SignatureDoesNotMatch|OptInRequired)/,
    "Check the credentials, and that the account has enabled this region.",
  ],
  [/^(RequestLimitExceeded|Throttling)/, "AWS throttled every attempt. Try again later, or raise AWS_MAX_ATTEMPTS."],
  [/^VolumeModificationRateExceeded/, "A volume takes four modifications in any 24 hours. Run this again later."],
  [/^ForeignReply/, "Something other than AWS may have answered. Check the proxy and AWS_ENDPOINT_URL."],
  [/^(E[A-Z_]+|TimeoutError)$/, "Check the region's name, the network and AWS_ENDPOINT_URL."],
];

/** AWS's code for a refusal, or the system's for a broken connection. */
export function errorCode(error: unknown): string {
  const { code, name } = error as NodeJS.ErrnoException;
  return code ?? name;
}

/** Makes a call, whose failure becomes a message that names the region and the IAM action. */
export async function attempt<Result>(clients: Clients, action: string, call: () => Promise<Result>): Promise<Result> {
  try {
    return await call();
  } catch (error) {
    const code = errorCode(error);
    const advice = DENIED.test(code)
      ? `Allow this action in the caller's IAM policy. \`ivol schema iam ${clients.command}\` prints the policy.`
      : ADVICE.find(([codes]) => codes.test(code))?.[1];
    const cause = [code, firstSentences(error)].filter((part) => part !== "" && part !== "Error").join(": ");
    const message = `${clients.region}: ${action} failed (${cause}).${advice ? ` ${advice}` : ""}`;
    throw new (DENIED.test(code) ? NotAllowed : CallFailed)(message, { cause: error });
  }
}

/** As {@link attempt}, but gives `null` where the call's subject has vanished. */
export function attemptIfThere<Result>(
  clients: Clients,
  action: string,
  call: () => Promise<Result>,
): Promise<Result | null> {
  return attempt(clients, action, () =>
    call().catch((error: unknown) => {
      if (/(\.NotFound|^(Resource)?NotFoundException)$/.test(errorCode(error))) return null;
      throw error;
    }),
  );
}

/** The items of all the pages of a listing. */
export async function fromPages<Page, Item>(
  pages: AsyncIterable<Page>,
  itemsOf: (page: Page) => readonly Item[] | undefined,
): Promise<Item[]> {
  const found: Item[] = [];
  for await (const page of pages) found.push(...(itemsOf(page) ?? []));
  return found;
}

/** An error's message on one line, without the page of ciphertext that EC2 adds to a refusal. */
export function firstSentences(error: unknown): string {
  return (error as Error).message.replace(/\s*(Encoded authorization failure|\n)[^]*/, "").replace(/\.$/, "");
}

export function chunks<Item>(items: readonly Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}
