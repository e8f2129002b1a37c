// A workload for the real kubelet: it fills each of its volumes once, and reports what it finds there at every start.
import type { Guest } from "../testbed/guest";
import type { Kubernetes } from "../testbed/kubernetes";
import { eventually } from "../testbed/servers";
import type { offeredAs } from "./pairs";

/** The one container image that the guest has. */
const POD_IMAGE = "localhost/busybox:1";

// The bytes are random, so a pod that got an empty volume and filled it again would report another digest.
const SCRIPT = `set -eu
fill() { dd if=/dev/urandom of=$1 bs=1M count=1 iflag=fullblock conv=fsync status=none; }
digest() { head -c 1048576 $1 | sha256sum | cut -c -64; }
for device in /dev/*-block; do
  [ -e $device ] || continue
  [ $(head -c 512 $device | tr -d '\\0' | wc -c) != 0 ] || fill $device
  echo volume $(basename $device) $(digest $device) $(($(blockdev --getsize64 $device) / 1024))
done
for folder in /*-files; do
  [ -e $folder/data ] || fill $folder/data
  echo volume $(basename $folder) $(digest $folder/data) $(df -Pk $folder | awk 'END { print $2 }') \\
    $(grep " $folder " /proc/mounts | cut -d ' ' -f 3,4)
done
sync
echo reported $(cat /proc/sys/kernel/random/boot_id)`;

/** A StatefulSet of one pod, which claims each of these volumes by its label, and after its report runs `then`. */
export function statefulSet(
  name: string,
  volumes: { persistentVolume: ReturnType<typeof offeredAs> }[],
  then = "exec sleep 86400",
) {
  const offers = volumes.map(({ persistentVolume }) => persistentVolume);
  const namesIn = (mode: string) => offers.filter((offer) => offer.mode === mode).map(({ labels }) => labels.name);
  const container = {
    name: "main",
    image: POD_IMAGE,
    command: ["sh", "-c", `${SCRIPT}\n${then}`],
    volumeDevices: namesIn("Block").map((name) => ({ name, devicePath: `/dev/${name}` })),
    volumeMounts: namesIn("Filesystem").map((name) => ({ name, mountPath: `/${name}` })),
  };
  return {
    apiVersion: "apps/v1",
    kind: "StatefulSet",
    metadata: { name },
    spec: {
      selector: { matchLabels: { app: name } },
      template: { metadata: { labels: { app: name } }, spec: { hostNetwork: true, containers: [container] } },
      volumeClaimTemplates: offers.map(({ mode, storageClassName, labels }) => ({
        metadata: { name: labels.name },
        spec: {
          storageClassName,
          volumeMode: mode,
          accessModes: ["ReadWriteOnce"],
          selector: { matchLabels: labels },
          resources: { requests: { storage: "1Mi" } },
        },
      })),
    },
  };
}

/** The pod's report from this boot of this guest, by volume. It is read there, as the API server can't reach it. */
export async function reportOf(cluster: Kubernetes, guest: Guest, pod: string) {
  const isRunning = async () => {
    const { spec, status } = await cluster.get(`/api/v1/namespaces/default/pods/${pod}`);
    return spec.nodeName === guest.hostname && status.phase === "Running";
  };
  const readLog = `
    last="reported $(</proc/sys/kernel/random/boot_id)"
    until log=$(grep -ls "$last" /var/log/pods/default_${pod}_*/main/*.log); do sleep 2; done
    cat $log`;
  let log: string;
  try {
    await eventually(`${pod} to run on ${guest.hostname}`, isRunning, 480);
    log = await guest.sh(readLog, { seconds: 480 });
  } catch (error) {
    const [objects, journal] = await Promise.all([
      cluster.kubectl(["get", "nodes,pv,pods,events"]),
      guest.exec("ivol-guest status; journalctl -n 100 -o cat -u kubelet; tail /var/log/pods/*/*/*.log"),
    ]);
    throw new Error(`${pod} gave no report.\n${objects.stdout}\n${journal.stdout}`, { cause: error });
  }
  return Object.fromEntries(
    [...log.matchAll(/ volume (.*)/g)].map(([, line]) => {
      const [name, digest, kib, type, options] = line.split(" ");
      return [name, { digest, mib: Number(kib) / 1024, type, options: options?.split(",") }];
    }),
  );
}
