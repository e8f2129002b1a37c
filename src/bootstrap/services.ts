/** The systemd services that wait for a mount. templates/guest/hand-over.sh holds them back and starts them. */
import type { VolumeMount } from "../spec/disks/types";
import type { UserDataPart } from "../spec/instances/types";
import { quote } from "./words";

export const isHandedOver = ({ owner, mode, services = [] }: VolumeMount): boolean =>
  owner !== undefined || mode !== undefined || services.length > 0;

/**
 * The units that these mounts hold back. A name also stands for the instances of its template: on Debian,
 * `postgresql` is an empty unit, and `postgresql@15-main` is the server.
 */
export function guardedUnits(mounts: readonly VolumeMount[]): string[] {
  const names = mounts.flatMap(({ services = [] }) => services.map((unit) => unit.replace(/\.service$/, "")));
  const withTemplates = names.flatMap((name) => (name.includes("@") ? name : [name, `${name}@`]));
  return [...new Set(withTemplates)].sort().map((name) => `${name}.service`);
}

/**
 * cloud-init runs scripts last, when a service that the image enables has already started. It runs a boothook early
 * enough to keep the service from starting until the guest program has taken over.
 */
export function firstBootHook(mounts: readonly VolumeMount[] = []): UserDataPart | undefined {
  const units = guardedUnits(mounts);
  if (units.length === 0) return undefined;
  const content = `#!/bin/sh
[ -e /usr/local/sbin/ivol-guest ] && exit
for unit in ${units.map(quote).join(" ")}; do
  printf '[Unit]\\nConditionPathExists=/run/ivol/prepare\\n' | install -D -m 644 /dev/stdin "/run/systemd/system/$unit.d/ivol.conf"
done
systemctl daemon-reload
`;
  return { name: "00-ivol-hold.sh", type: "text/cloud-boothook", content };
}
