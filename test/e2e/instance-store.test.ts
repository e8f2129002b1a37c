import { paginateDescribeInstanceTypes } from "@aws-sdk/client-ec2";
import { hasInstanceStore, lacksInstanceStore } from "../../src/aws/instance-store";
import { startEmulator } from "../testbed/emulator";

test("an instance type's name tells whether it has local disks, for each in the emulator's copy of AWS's list", async () => {
  const emulator = await startEmulator();
  try {
    const types = [];
    for await (const page of paginateDescribeInstanceTypes({ client: emulator.ec2 }, {}))
      types.push(...page.InstanceTypes!);
    expect(types.length).toBeGreaterThan(500);
    const wrong = types.filter(
      ({ InstanceType: name, InstanceStorageSupported: has }) =>
        hasInstanceStore(name) !== has || (has && lacksInstanceStore(name)),
    );
    expect(wrong.map(({ InstanceType }) => InstanceType)).toEqual([]);
  } finally {
    await emulator.stop();
  }
});
