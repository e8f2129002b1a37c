/** Middleware for the SDK, which by itself trusts any reply with a 200, and repeats any call whose reply is lost. */
import { buffer } from "node:stream/consumers";
import type { HttpResponse } from "@smithy/core/protocols";

type Handler<Arguments, Result> = (args: Arguments) => Promise<Result>;

export const BEFORE_PARSING = { step: "deserialize", priority: "low" } as const;
export const BEFORE_RETRYING = { step: "finalizeRequest", priority: "low" } as const;

/** Enough of a reply's end for its last tag, with a namespace. */
const TAIL_BYTES = 256;

/** Refuses a proxy's page, an empty body or half a reply, each of which the SDK reads as an empty list or a success. */
export function requireWholeReply<Arguments, Result extends { response: unknown }>(
  next: Handler<Arguments, Result>,
  { commandName = "" }: { commandName?: string },
): Handler<Arguments, Result> {
  const root = commandName.replace(/Command$/, "Response");
  const lastTag = new RegExp(`(</${root}>|<${root}\\b[^<>]*/>)\\s*$`);
  return async (args) => {
    const result = await next(args);
    const response = result.response as HttpResponse;
    if (response.statusCode >= 300) return result;
    const body = await buffer(response.body as NodeJS.ReadableStream);
    response.body = body;
    if (lastTag.test(body.subarray(-TAIL_BYTES).toString())) return result;
    const message = body.length === 0 ? "the reply is empty" : `the reply is not a whole ${root}`;
    throw Object.assign(new Error(message), { name: "ForeignReply" });
  };
}

/** A field that every reply has. From a service that answers in JSON, the SDK reads an empty reply as a success. */
export function required<Reply, Key extends keyof Reply & string>(reply: Reply, key: Key): NonNullable<Reply[Key]> {
  const value = reply[key];
  if (value != null) return value;
  throw Object.assign(new Error(`the reply has no ${key}`), { name: "ForeignReply" });
}

/** A call that may have been carried out or not. */
export class Unanswered extends Error {
  override readonly name = "Unanswered";
}

/** For a call that has no idempotency token: lets the SDK repeat it only when AWS has said that it did nothing. */
export function repeatOnlyIfRefused<Arguments, Result>(next: Handler<Arguments, Result>): Handler<Arguments, Result> {
  return (args) =>
    next(args).catch((error: Error & { $metadata?: { httpStatusCode?: number } }) => {
      const status = error.$metadata?.httpStatusCode ?? 0;
      const isRefusal = (status >= 400 && status < 500) || error.name === "RequestLimitExceeded";
      // With the error as its cause, the SDK would retry all the same.
      throw isRefusal ? error : new Unanswered(error.message);
    });
}
