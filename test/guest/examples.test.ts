// A slot with eight volumes and each example boot from their inline user data. postgres.test.ts boots that example.
import { basename } from "node:path";
import { taggingContext } from "../../src/bootstrap/tagging";
import { userDataFor } from "../../src/bootstrap/user-data";
import { exampleUserData, exampleVolumeId } from "../bootstrap/examples";
import { createGuest, describeGuest, type Guest, newDisk } from "../testbed/guest";
import { environment, MINUTES, statesIn } from "./host";

jest.setTimeout(10 * MINUTES);

const DEVICES = [..."defghijk"].map((letter) => `/dev/xvd${letter}`);

describeGuest("inline user data", () => {
  let guest: Guest;
  const eight = DEVICES.map(() => newDisk(16));
  let examples: Record<string, string>;
  const readyIn = (output: string) =>
    Object.entries(statesIn(output)).flatMap(([name, state]) => (state.startsWith("ready") ? name : []));

  beforeAll(async () => void (examples = await exampleUserData()));
  afterAll(() => guest?.stop());

  test("boots a slot with eight volumes, beside 3 KB of the user's own script", async () => {
    const spec = {
      volumes: DEVICES.map((device, index) => ({
        ...{ device, size: 1, persistent: true },
        persistentVolume: { mode: index % 2 ? ("Block" as const) : ("Filesystem" as const) },
      })),
      additionalUserData: [
        {
          name: "mine.sh",
          type: "text/x-shellscript",
          content: "#!/bin/sh\nivol-guest status >/srv/saw\n".padEnd(3072, "#"),
        },
      ],
    };
    const slotVolumeIds = Object.fromEntries(DEVICES.map((device, index) => [device, eight[index].volumeId]));
    const { text } = userDataFor(spec, { ...taggingContext({ name: "db", cluster: "prod", spec }), slotVolumeIds });
    guest = await createGuest({ userData: text!, files: { "/etc/ivol/env": environment({ IVOL_DISK_SECONDS: 0 }) } });
    await guest.boot({ disks: eight });
    expect(readyIn(await guest.sh("cat /srv/saw"))).toEqual(DEVICES);
  });

  test("logs which route or endpoint it needs when EC2 does not answer", async () => {
    const session = "instance=i-1 region=eu-west-1 endpoint=http://127.0.0.1:9 credentials=user=a:b";
    await guest.sh(`echo ${session} >/run/ivol/report/session`);
    const logged = "until journalctl -u ivol-report -o cat | grep -m 1 'no answer'; do sleep 2; done";
    expect(await guest.sh(logged)).toContain("NAT gateway, or the VPC endpoint com.amazonaws.eu-west-1.ec2");
  });

  test.each([
    ["database", ["/dev/xvdd", "/dev/xvde"]],
    ["eks", ["/dev/xvdd"]],
    ["from-manifest", ["/dev/xvdd", "/dev/xvde"]],
    ["init", ["/dev/xvdd"]],
    ["persistent-database", ["/dev/xvdd", "/dev/xvde"]],
  ])(
    "of the example %s boots with %j ready, and knows its address without instance metadata",
    async (name, devices) => {
      await guest.stop();
      const disks = devices.map((device) => newDisk(320, { volumeId: exampleVolumeId(device.at(-1)!) }));
      // Amazon Linux links each disk by its device's name.
      const rules = disks.map(
        ({ volumeId }, index) =>
          `ENV{DEVTYPE}=="disk", ATTRS{serial}=="${volumeId.replace("-", "")}*", SYMLINK+="${basename(devices[index])}"\n`,
      );
      const files = { "/etc/ivol/env": environment(), "/etc/udev/rules.d/70-ebs.rules": rules.join("") };
      guest = await createGuest({ userData: examples[name], files });
      await guest.boot({ disks });
      expect(readyIn((await guest.exec("ivol-guest status")).stdout)).toEqual(devices);
      expect(await guest.sh('. /etc/ivol/instance.env; echo "$IVOL_ADDRESS"')).toBe("10.0.2.15");
    },
  );
});
