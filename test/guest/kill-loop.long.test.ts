import { createGuest, describeGuest, type Guest } from "../testbed/guest";
import { environment, MINUTES } from "./host";
import { expectToSurviveKills, PAIRS } from "./kill-loop";

jest.setTimeout(10 * MINUTES);

describeGuest("the bootstrap, killed after each step in turn", () => {
  let guest: Guest;

  beforeAll(async () => {
    guest = await createGuest({ files: { "/etc/ivol/env": environment({ IVOL_DISK_SECONDS: 0 }) } });
    await guest.boot();
  });
  afterAll(() => guest?.stop());

  test.each(Object.keys(PAIRS))("leaves %s as an unbroken run does", (name) =>
    expectToSurviveKills(guest, PAIRS[name]),
  );
});
