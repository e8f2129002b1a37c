import { join } from "node:path";

/** Where the guest finds the host's forwarded loopback ports, each under its own number. */
export const HOST_FROM_GUEST = "10.0.2.100";

/** A URL on the host's loopback, as the guest must write it. */
export const fromGuest = (url: string) => url.replace("//127.0.0.1:", `//${HOST_FROM_GUEST}:`);

/** QEMU's arguments for a network in which these ports are all that there is. */
export function networkArguments(ports: readonly number[]) {
  const relay = `bash '${join(__dirname, "relay.sh")}'`;
  const forwards = ports.map((port) => `guestfwd=tcp:${HOST_FROM_GUEST}:${port}-cmd:${relay} ${port}`);
  return [
    ...["-netdev", ["user", "id=net", "restrict=on", "ipv6=off", ...forwards].join(",")],
    ...["-device", "virtio-net-pci,netdev=net,romfile="],
  ];
}
