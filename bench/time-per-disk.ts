// Prints the table in docs/reference/guest.md: `node --import tsx bench/time-per-disk.ts`.
// Each figure is one `ivol-guest prepare` over four 1 GiB disks, timed in the guest and divided by four.
import { environment, linkAs, load } from "../test/guest/host";
import { createGuest, newDisk } from "../test/testbed/guest";

const KINDS = { Block: { mode: "Block" }, ext4: {}, xfs: { storageClassName: "xfs" } } as const;
const LETTERS = [..."defg"];

async function main() {
  const guest = await createGuest({ files: { "/etc/ivol/env": environment() } });
  const disks = Object.keys(KINDS).map(() => LETTERS.map(() => newDisk(1024)));
  const secondsPerDisk = async () => {
    const seconds = await guest.sh("udevadm settle; TIMEFORMAT=%R; { time ivol-guest prepare >/dev/null; } 2>&1");
    return `${(Number(seconds) / LETTERS.length).toFixed(1)} s`;
  };
  try {
    await guest.boot({ disks: disks.flat() });
    console.log("| volume | blank | already prepared |\n| --- | --- | --- |");
    for (const [index, [kind, persistentVolume]] of Object.entries(KINDS).entries()) {
      const volumes = LETTERS.map((letter) => ({ device: `/dev/xvd${letter}`, size: 1, persistentVolume }));
      for (const [place, { device }] of volumes.entries()) await linkAs(guest, disks[index][place], device);
      await load(guest, { volumes, storageClasses: [{ name: "xfs", fsType: "xfs" }] });
      console.log(`| ${kind} | ${await secondsPerDisk()} | ${await secondsPerDisk()} |`);
    }
  } finally {
    await guest.stop();
  }
}

void main();
