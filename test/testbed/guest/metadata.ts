import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { instanceCredentials } from "../iam";
import { HOST_FROM_GUEST } from "./network";

export interface Instance {
  instanceId: string;
  zone?: string;
  /** The role of the instance profile, or `null` for an instance with none. */
  role?: string | null;
  /** Block device mappings, such as `{ root: "/dev/xvda", ebs1: "xvdd" }`. */
  mappings?: Record<string, string>;
  /** More values, or other ones, by their path under `meta-data/`. */
  values?: Record<string, string>;
}

function documentsOf({ instanceId, zone = "us-east-1a", role = "node", mappings = {}, values = {} }: Instance) {
  const region = zone.slice(0, -1);
  // EC2 puts a space on both sides of the colon.
  const json = (fields: object) => JSON.stringify(fields, null, 2).replaceAll('": ', '" : ');
  const {
    accessKeyId: AccessKeyId,
    secretAccessKey: SecretAccessKey,
    sessionToken: Token,
  } = instanceCredentials(instanceId);
  const credentials = {
    Code: "Success",
    Type: "AWS-HMAC",
    AccessKeyId,
    SecretAccessKey,
    Token,
    Expiration: "2100-01-01T00:00:00Z",
  };
  const devices = Object.entries({ ami: "xvda", root: "/dev/xvda", ...mappings });
  const metadata = {
    "instance-id": instanceId,
    "local-ipv4": "10.0.2.15",
    "placement/availability-zone": zone,
    "placement/region": region,
    "services/domain": "amazonaws.com",
    "services/partition": "aws",
    ...Object.fromEntries(devices.map(([name, device]) => [`block-device-mapping/${name}`, device])),
    ...(role && { [`iam/security-credentials/${role}`]: json(credentials) }),
    ...values,
  };
  return new Map([
    [
      "/latest/dynamic/instance-identity/document",
      json({ accountId: "123456789012", availabilityZone: zone, instanceId, region }),
    ],
    ...Object.entries(metadata).map(([path, value]): [string, string] => [`/latest/meta-data/${path}`, value]),
  ]);
}

/** A document, or the names in a folder of documents. */
function lookUp(documents: Map<string, string>, path: string) {
  const folder = path.replace(/\/?$/, "/");
  const inside = [...documents.keys()].filter((key) => key.startsWith(folder));
  const names = new Set(inside.map((key) => key.slice(folder.length).replace(/\/.*/, "/")));
  return documents.get(path) ?? (names.size > 0 ? [...names].join("\n") : undefined);
}

/** A stand-in for the instance metadata service on loopback, with IMDSv2 enforced. `instance` is read at each request. */
export async function startMetadata(instance: Instance) {
  const tokenExpiries = new Map<string, number>();
  const requests: string[] = [];

  function answer({ method, url = "", headers }: IncomingMessage): [number, string?] {
    if (url === "/latest/api/token") {
      if (method !== "PUT") return [405];
      const seconds = Number(headers["x-aws-ec2-metadata-token-ttl-seconds"]);
      if (!(seconds >= 1 && seconds <= 21_600)) return [400];
      const token = randomUUID();
      tokenExpiries.set(token, Date.now() + seconds * 1000);
      return [200, token];
    }
    if ((tokenExpiries.get(String(headers["x-aws-ec2-metadata-token"])) ?? 0) < Date.now()) return [401];
    const document = lookUp(documentsOf(instance), url);
    return document === undefined ? [404] : [200, document];
  }

  const server = createServer((request, response) => {
    const [status, body = ""] = answer(request);
    requests.push(`${request.method} ${request.url} ${status}`);
    response.writeHead(status, { "content-type": "text/plain", "content-length": Buffer.byteLength(body) }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;
  return {
    instance,
    port,
    url: `http://127.0.0.1:${port}`,
    /** The address for a guest that has `port` forwarded. */
    guestUrl: `http://${HOST_FROM_GUEST}:${port}`,
    /** Each as `METHOD PATH STATUS`. */
    requests,
    async stop() {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
    },
  };
}

export type Metadata = Awaited<ReturnType<typeof startMetadata>>;
