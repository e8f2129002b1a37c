import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { HOST_FROM_GUEST } from "../testbed/guest";
import { instanceCredentials } from "../testbed/iam";

export const THROTTLED = [503, "RequestLimitExceeded"] as const;
export const DENIED = [403, "UnauthorizedOperation"] as const;

/** What a guest calls as EC2 and S3: it passes an instance's requests to the emulator, and lets a test refuse or follow them. */
export async function startGateway(emulator: string) {
  const hooks = {
    refuse: (() => undefined) as (call: Record<string, string>) => readonly [number, string] | undefined,
    /** Runs after a call has succeeded, before the guest has the answer. */
    after: (async () => undefined) as (call: Record<string, string>) => Promise<unknown>,
    /** What becomes of an object on its way to the guest. With `undefined`, S3 is down. */
    object: ((text) => text) as (text: string) => string | undefined,
  };
  const fetched: string[] = [];

  /** S3 refuses a request that does not sign both of these headers. */
  async function getObject({ url = "", headers: { authorization = "" } }: IncomingMessage, response: ServerResponse) {
    fetched.push(url);
    if (!/\/s3\/aws4_request.*x-amz-content-sha256.*x-amz-security-token/.test(authorization)) {
      return response.writeHead(403).end("<Error><Code>AccessDenied</Code></Error>");
    }
    const answer = await fetch(emulator + url, { headers: { authorization } });
    const object = hooks.object(await answer.text());
    return response.writeHead(object === undefined ? 503 : answer.status).end(object);
  }
  const calls: Record<string, string>[] = [];

  async function callEc2(request: IncomingMessage, response: ServerResponse) {
    const body = await text(request);
    const call = Object.fromEntries(new URLSearchParams(body));
    calls.push(call);
    const { authorization = "", "content-type": type = "", "x-amz-security-token": token } = request.headers;
    const [, instanceId] = /^AWS4-HMAC-SHA256 Credential=(i-\w+)\/\d{8}\/us-east-1\/ec2\//.exec(authorization) ?? [];
    const isSigned = instanceId !== undefined && token === instanceCredentials(instanceId).sessionToken;
    const refusal = isSigned ? hooks.refuse(call) : ([401, "AuthFailure"] as const);
    if (refusal) {
      const error = `<Error><Code>${refusal[1]}</Code><Message>Refused by the test.</Message></Error>`;
      response.writeHead(refusal[0]).end(`<Response><Errors>${error}</Errors></Response>`);
      return;
    }
    const answer = await fetch(emulator, { method: "POST", body, headers: { authorization, "content-type": type } });
    const xml = await answer.text();
    if (answer.ok) await hooks.after(call);
    response.writeHead(answer.status).end(xml);
  }

  const server = createServer((request, response) => {
    (request.method === "GET" ? getObject : callEc2)(request, response).catch((error) => {
      // A guest calls whenever it likes, so a call can be cut off by a power cut or by the end of the suite.
      if (!request.socket.destroyed) throw error;
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  return {
    hooks,
    calls,
    fetched,
    port,
    guestUrl: `http://${HOST_FROM_GUEST}:${port}`,
    async stop() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}

export type Gateway = Awaited<ReturnType<typeof startGateway>>;
