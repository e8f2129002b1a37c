import { generateKeyPairSync, randomUUID } from "node:crypto";
import { join } from "node:path";
import { stringify } from "yaml";
import { certificateAuthority } from "./certificates";
import { run, type RunOptions } from "./cli";
import { scratch, scratchFile } from "./files";
import { HOST_FROM_GUEST } from "./guest/network";
import { kubernetesClient } from "./kubernetes-client";
import { eventually, freePort, startServer } from "./servers";
import { tool } from "./tools";

export type { Credentials } from "./kubernetes-client";

export interface KubernetesOptions {
  /** Also run the scheduler and the controller manager, so that claims bind and pods are placed. */
  controllers?: boolean;
  /** Real kubelets will join: the controllers also sign their certificates, and taint a node that falls silent. */
  kubelets?: boolean;
  /** The nodes that get a bearer token. The API server reads tokens only when it starts. */
  tokenNodes?: string[];
}

const BOOTSTRAPPERS = "system:bootstrappers";

/** The roles by which a new kubelet may ask for its certificate, and has the request approved. */
const BOOTSTRAP_ROLES = [
  "system:node-bootstrapper",
  "system:certificates.k8s.io:certificatesigningrequests:nodeclient",
];

const flags = (values: Record<string, string | number | boolean>) =>
  Object.entries(values).map(([name, value]) => `--${name}=${value}`);

const base64 = (text: string) => Buffer.from(text).toString("base64");

/** Starts a real control plane on loopback, with node authorisation and restriction as in production. */
export async function startKubernetes({
  controllers = false,
  kubelets = false,
  tokenNodes = [],
}: KubernetesOptions = {}) {
  const authority = await certificateAuthority();
  const [serving, admin] = await Promise.all([
    authority.server(["127.0.0.1", HOST_FROM_GUEST]),
    authority.client("admin", "system:masters"),
  ]);
  const tokens = new Map(tokenNodes.map((name) => [name, randomUUID()]));
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const folder = scratch({
    "tokens.csv": [...tokens].map(([name, token]) => `${token},system:node:${name},${name},system:nodes\n`).join(""),
    "accounts.key": privateKey.export({ type: "sec1", format: "pem" }),
  });
  const [port, etcdPort, peerPort] = await Promise.all([freePort(), freePort(), freePort()]);
  const url = `https://127.0.0.1:${port}`;
  const guestUrl = `https://${HOST_FROM_GUEST}:${port}`;
  const etcdUrl = `http://127.0.0.1:${etcdPort}`;
  const { close, ...client } = kubernetesClient(url, authority.cert, admin);

  /** A kubeconfig's text. `user` is a certificate and key, or the fields of a kubeconfig's user, such as `exec`. */
  const kubeconfigFor = (user: Record<string, unknown>, server = url) =>
    stringify(
      {
        apiVersion: "v1",
        kind: "Config",
        clusters: [{ name: "test", cluster: { server, "certificate-authority-data": base64(authority.cert) } }],
        users: [
          {
            name: "test",
            user: user.cert
              ? { "client-certificate-data": base64(`${user.cert}`), "client-key-data": base64(`${user.key}`) }
              : user,
          },
        ],
        contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
        "current-context": "test",
      },
      { lineWidth: 0, indentSeq: false },
    );
  const kubeconfig = scratchFile("kubeconfig", kubeconfigFor(admin));

  const servers: ReturnType<typeof startServer>[] = [];
  const start = (name: string, values: Parameters<typeof flags>[0]) =>
    servers.push(startServer(tool(name), flags(values)));
  const log = () => servers.map((server) => server.log().slice(-5000)).join("\n");
  const stop = async () => {
    close();
    await Promise.all(servers.map((server) => server.stop()));
  };

  try {
    start("etcd", {
      "data-dir": join(folder, "etcd"),
      "listen-client-urls": etcdUrl,
      "advertise-client-urls": etcdUrl,
      "listen-peer-urls": `http://127.0.0.1:${peerPort}`,
      "unsafe-no-fsync": true,
      "log-level": "error",
    });
    start("kube-apiserver", {
      "etcd-servers": etcdUrl,
      "bind-address": "127.0.0.1",
      "advertise-address": "127.0.0.1",
      "endpoint-reconciler-type": "none",
      "secure-port": port,
      "tls-cert-file": serving.certFile,
      "tls-private-key-file": serving.keyFile,
      "client-ca-file": authority.certFile,
      "token-auth-file": join(folder, "tokens.csv"),
      "authorization-mode": "Node,RBAC",
      "enable-admission-plugins": "NodeRestriction",
      "service-account-issuer": url,
      "service-account-key-file": join(folder, "accounts.key"),
      "service-account-signing-key-file": join(folder, "accounts.key"),
      "service-cluster-ip-range": "10.96.0.0/24",
      "enable-priority-and-fairness": false,
    });
    await eventually("the API server", () => client.get("/readyz"), 110);
    await eventually("the default namespace", () => client.get("/api/v1/namespaces/default"));
    // No pod is admitted without it, and the controller that makes it may not be running.
    await client.apply({ apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "default" } });
    if (controllers) {
      const shared = { kubeconfig, "leader-elect": false, "secure-port": 0 };
      // The scheduler can miss that a PersistentVolume became available while it tried a pod. By default it then tries
      // again after five minutes. With this it does so at its next sweep, within 30 seconds.
      start("kube-scheduler", { ...shared, "pod-max-in-unschedulable-pods-duration": "1s" });
      start("kube-controller-manager", {
        ...shared,
        // With no kubelet to send heartbeats, the node lifecycle controller would taint every node.
        controllers: kubelets ? "*" : "*,-node-lifecycle-controller",
        "cluster-signing-cert-file": authority.certFile,
        "cluster-signing-key-file": authority.keyFile,
        "use-service-account-credentials": true,
        "root-ca-file": authority.certFile,
        "flex-volume-plugin-dir": folder,
        "pvclaimbinder-sync-period": "1s",
        "kube-api-qps": 200,
      });
    }
  } catch (error) {
    await stop();
    throw new Error(`Kubernetes did not start:\n${log()}`, { cause: error });
  }

  /** A node's client certificate and key, as kops and kubeadm give a kubelet. */
  const nodeCertificate = (name: string) => authority.client(`system:node:${name}`, "system:nodes");

  /** A node's bearer token, as an exec plugin gives a kubelet on EKS. */
  function nodeToken(name: string) {
    const token = tokens.get(name);
    if (!token) throw new Error(`${name} has no token: list it in tokenNodes.`);
    return { token };
  }

  /** A kubeconfig with which a kubelet in the guest gets a certificate of its own, as under kubeadm. */
  async function bootstrapKubeconfig() {
    const apiGroup = "rbac.authorization.k8s.io";
    await client.apply(
      BOOTSTRAP_ROLES.map((name) => ({
        apiVersion: `${apiGroup}/v1`,
        kind: "ClusterRoleBinding",
        metadata: { name: `bootstrap:${name}` },
        roleRef: { apiGroup, kind: "ClusterRole", name },
        subjects: [{ apiGroup, kind: "Group", name: BOOTSTRAPPERS }],
      })),
    );
    return kubeconfigFor(await authority.client("bootstrap", BOOTSTRAPPERS), guestUrl);
  }

  /** Registers a Node that is Ready and takes pods, with no kubelet behind it. */
  async function addNode(name: string, { labels = {}, spec = {} } = {}) {
    const resources = { cpu: "8", memory: "32Gi", pods: "110" };
    await client.must("POST", "/api/v1/nodes", {
      metadata: { name, labels: { "kubernetes.io/hostname": name, "kubernetes.io/os": "linux", ...labels } },
      spec,
      status: { capacity: resources, allocatable: resources, conditions: [{ type: "Ready", status: "True" }] },
    });
    // Admission taints every new node as not ready.
    return client.must("PATCH", `/api/v1/nodes/${name}`, { spec: { taints: null } });
  }

  return {
    ...client,
    url,
    port,
    /** The address for a guest that has `port` forwarded. */
    guestUrl,
    ca: authority.cert,
    /** The path of an administrator's kubeconfig. */
    kubeconfig,
    kubeconfigFor,
    kubectl: (args: string[], options?: RunOptions) =>
      run(tool("kubectl"), [...flags({ kubeconfig, "cache-dir": join(folder, "cache") }), ...args], options),
    nodeCertificate,
    nodeToken,
    bootstrapKubeconfig,
    addNode,
    log,
    stop,
  };
}

export type Kubernetes = Awaited<ReturnType<typeof startKubernetes>>;
