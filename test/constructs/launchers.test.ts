import { LAUNCH_KINDS, type LaunchKind } from "../../src/spec/instances/launch-kinds";
import { synthesize } from "../testbed/synth";

test.each(Object.keys(LAUNCH_KINDS) as LaunchKind[])("%s has a launcher, which maps the group's volumes", (launch) => {
  const { resource } = synthesize({ db: { launch, volumes: [{ device: "/dev/xvdd", size: 77, disposable: true }] } });
  expect(JSON.stringify(resource)).toContain('"volume_size":77');
});
