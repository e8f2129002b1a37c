import { startKubernetes, type Kubernetes, type KubernetesOptions } from "../testbed/kubernetes";
import { eventually } from "../testbed/servers";
import { clusterManifest } from "../../src/bootstrap/cluster";

/** A control plane that schedules, with the file that users apply. */
export async function startCluster(options: KubernetesOptions = {}, storageClasses = [{ name: "fast" }]) {
  const cluster = await startKubernetes({ controllers: true, ...options });
  await cluster.apply(clusterManifest([{ name: "db", spec: { storageClasses } }]));
  return cluster;
}

export const persistentVolumes = async (cluster: Kubernetes) => (await cluster.get("/api/v1/persistentvolumes")).items;

export const claimBlockVolume = (cluster: Kubernetes, name: string, matchLabels = {}) =>
  cluster.apply({
    apiVersion: "v1",
    kind: "PersistentVolumeClaim",
    metadata: { name },
    spec: {
      storageClassName: "ivol",
      volumeMode: "Block",
      accessModes: ["ReadWriteOnce"],
      selector: { matchLabels },
      resources: { requests: { storage: "1Mi" } },
    },
  });

/** Starts a pod that uses the claim, and returns the node that it is scheduled to. */
export async function schedulePod(cluster: Kubernetes, name: string, claimName: string) {
  await cluster.must("POST", "/api/v1/namespaces/default/pods", {
    metadata: { name },
    spec: {
      containers: [{ name: "db", image: "db", volumeDevices: [{ name: "data", devicePath: "/dev/data" }] }],
      volumes: [{ name: "data", persistentVolumeClaim: { claimName } }],
    },
  });
  return eventually(
    `a node for ${name}`,
    async () => (await cluster.get(`/api/v1/namespaces/default/pods/${name}`)).spec.nodeName,
    120,
  );
}
