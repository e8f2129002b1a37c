// Stable addresses, from a group that runs without them to a lost zone. One story, told in order.
import { setTimeout as sleep } from "node:timers/promises";
import * as scaling from "@aws-sdk/client-auto-scaling";
import { DescribeNetworkInterfacesCommand, DescribeSubnetsCommand } from "@aws-sdk/client-ec2";
import { type Emulator, startEmulator } from "../testbed/emulator";
import { eventually } from "../testbed/servers";
import { type DeployedGroup, deployedGroup, tagsOf } from "./deployed-group";

jest.setTimeout(600_000);

let aws: Emulator;
let db: DeployedGroup;
let zoneId: string, targetGroupArn: string, privateIp: string;
let a, b;

/** Calls a service that the product has no client for, and returns the XML of its answer. */
async function call(service: string, path: string, body?: string | URLSearchParams) {
  const authorization = `AWS4-HMAC-SHA256 Credential=testing/20000101/us-east-1/${service}/aws4_request`;
  const answer = await fetch(aws.endpoint + path, { method: body ? "POST" : "GET", headers: { authorization }, body });
  if (!answer.ok) throw new Error(await answer.text());
  return answer.text();
}
const textsOf = (xml: string, element: string) =>
  [...xml.matchAll(new RegExp(`<${element}>(.*?)</${element}>`, "gs"))].map(([, text]) =>
    text!.replace(/^<!\[CDATA\[(.*)\]\]>$/, "$1"),
  );
const balancing = (Action: string, parameters: Record<string, string>) =>
  call("elasticloadbalancing", "/", new URLSearchParams({ Action, Version: "2015-12-01", ...parameters }));

/** The zone's A records, by name. */
async function names() {
  const sets = textsOf(await call("route53", `/2013-04-01/hostedzone/${zoneId}/rrset`), "ResourceRecordSet");
  const records = sets.filter((set) => textsOf(set, "Type")[0] === "A");
  return Object.fromEntries(records.map((set) => [textsOf(set, "Name")[0]!.replace(/\.$/, ""), textsOf(set, "Value")]));
}

const instanceOf = async (slot: string) => (await db.instances(slot))[0]!;

const declare = (slots: object[], more: object = { stableAddress: { dns: { zoneId, name: "db.prod.internal" } } }) =>
  db.declare({
    slots,
    volumes: [{ device: "/dev/xvdd", size: 10, persistent: true }],
    externalLoadBalancers: [{ targetGroupArn }],
    ...more,
  });

beforeAll(async () => {
  aws = await startEmulator();
  const zone =
    "<CreateHostedZoneRequest><Name>prod.internal</Name><CallerReference>1</CallerReference></CreateHostedZoneRequest>";
  zoneId = textsOf(await call("route53", "/2013-04-01/hostedzone", zone), "Id")[0]!.replace("/hostedzone/", "");
  const { Subnets } = await aws.ec2.send(new DescribeSubnetsCommand({ SubnetIds: [aws.subnets[0]!] }));
  privateIp = Subnets![0]!.CidrBlock!.replace(/\.0\/\d+$/, ".10");
  const group = await balancing("CreateTargetGroup", {
    Name: "db",
    Protocol: "TCP",
    Port: "5432",
    VpcId: Subnets![0]!.VpcId!,
  });
  targetGroupArn = textsOf(group, "TargetGroupArn")[0]!;

  db = deployedGroup(aws, "prod");
  [a, b] = ["a", "b"].map((name, index) => ({ name, subnet: aws.subnets[index] }));
  await declare([a, b], {});
  await db.terraform.apply();
}, 600_000);
afterAll(() => aws?.stop());

test("adding stableAddress terminates no instance: only a paused slot takes its address, and gets a name", async () => {
  const running = await instanceOf("b");
  await declare([{ ...a, paused: true, privateIp }, b]);
  await db.terraform.apply();

  expect((await instanceOf("b")).InstanceId).toBe(running.InstanceId);
  expect(tagsOf((await db.scalingGroups("b"))[0])["ivol:address"]).toBe("pending");
  expect(await names()).toEqual({ "a.db.prod.internal": [privateIp] });
});

test("a resumed slot runs at its address, which the group's name then lists", async () => {
  a = { ...a, privateIp };
  await declare([a, b]);
  await db.terraform.apply();
  expect((await instanceOf("a")).PrivateIpAddress).toBe(privateIp);
  expect(await names()).toEqual({ "a.db.prod.internal": [privateIp], "db.prod.internal": [privateIp] });
});

test("a new slot gets its address at once, and changes no other slot's template", async () => {
  await declare([a, b, { name: "c", subnet: aws.subnets[2] }]);
  expect(await db.plan()).toEqual({
    "aws_autoscaling_group.ivol_db__c": "create",
    "aws_ebs_volume.ivol_db__c__d": "create",
    "aws_iam_role_policy.ivol_db": "update",
    "aws_launch_template.ivol_db__c": "create",
    "aws_network_interface.ivol_db__c[0]": "create",
    "aws_route53_record.ivol_db__c[0]": "create",
    "aws_route53_record.ivol_db[0]": "update",
  });
});

test("a plan stops at another address for a running slot, and at the removal of its address", async () => {
  await declare([{ ...a, privateIp: `${privateIp}1` }, b]);
  expect(await db.planError()).toContain("A new subnet or privateIp would terminate the instance of slot a");
  await declare([{ ...a, privateIp: undefined }, b], {});
  expect(await db.planError()).toContain("Removing stableAddress would terminate the instance of slot a of db");
});

test("a replacement instance gets the address once the old one has released it", async () => {
  const { InstanceId } = await instanceOf("a");
  await aws.setOutages({ slowInstances: [InstanceId!] });
  await aws.autoScaling.send(
    new scaling.TerminateInstanceInAutoScalingGroupCommand({ InstanceId, ShouldDecrementDesiredCapacity: false }),
  );
  expect(await db.instances("a")).toEqual([]);
  await aws.setOutages({});
  expect((await instanceOf("a")).PrivateIpAddress).toBe(privateIp);
});

test("the apply that resumes a slot outlasts the launches that fail while the old instance holds the address", async () => {
  await aws.setOutages({ slowInstances: [(await instanceOf("a")).InstanceId!] });
  const size = { AutoScalingGroupName: "db_a.prod", MinSize: 0, MaxSize: 0, DesiredCapacity: 0 };
  await aws.autoScaling.send(new scaling.UpdateAutoScalingGroupCommand(size));

  await declare([a, b]);
  const applied = db.terraform.apply();
  const activities = new scaling.DescribeScalingActivitiesCommand(size);
  const latest = async () => (await aws.autoScaling.send(activities)).Activities![0];
  await eventually("a failed launch", async () => (await latest()).StatusCode === "Failed", 180);
  // The provider looks at the group several times in these seconds.
  await sleep(5000);
  await aws.setOutages({});
  await applied;
  expect((await instanceOf("a")).PrivateIpAddress).toBe(privateIp);
});

test("a restored slot has the same address, and is in the target group again", async () => {
  await db.boot("a");
  a = await db.restored(a);
  await declare([a, b]);
  await db.terraform.apply();

  const { PrivateIpAddress, InstanceId, Tags } = await instanceOf("a");
  expect([PrivateIpAddress, tagsOf({ Tags })["ivol:generation"]]).toEqual([privateIp, "2"]);
  expect(textsOf(await balancing("DescribeTargetHealth", { TargetGroupArn: targetGroupArn }), "Id")).toContain(
    InstanceId,
  );
});

describe("with the slot's zone lost", () => {
  let old: string[];

  test("the slot comes up in another zone, and its name moves to the new address", async () => {
    old = await db.boot("a");
    a = await db.restored(a, "--subnet", aws.subnets[2]!, "--accept-lost-writes");
    await aws.setOutages({ lostZone: "us-east-1a" });
    await declare([a, b]);
    await db.terraform.apply();

    const { Placement, PrivateIpAddress } = await instanceOf("a");
    expect(Placement!.AvailabilityZone).toBe("us-east-1c");
    expect(await db.boot("a")).toHaveLength(1);
    expect(await names()).toEqual({ "a.db.prod.internal": [PrivateIpAddress], "db.prod.internal": [PrivateIpAddress] });
    const groups = (await db.scalingGroups("a")).map((group) => [
      group.AutoScalingGroupName,
      group.MaxSize,
      tagsOf(group)["ivol:retired"],
      group.Instances![0]!.LifecycleState,
    ]);
    expect(groups).toEqual([
      ["db_a.prod", 0, "true", "Terminating"],
      ["db_a_3.prod", 1, undefined, "InService"],
    ]);
  });

  test("the old volumes can't be removed while the old instance holds them", async () => {
    await declare([{ ...a, previous: undefined }, b]);
    expect(await db.planError()).toContain(
      `would delete ${old[0]} of slot a of db, which an instance still has attached`,
    );
  });

  test("when the zone returns they can, the running instance stays, and the next plan is empty", async () => {
    const { InstanceId } = await instanceOf("a");
    await aws.setOutages({});
    await db.terraform.apply();

    expect((await instanceOf("a")).InstanceId).toBe(InstanceId);
    expect((await db.volumes("a")).map(({ generation }) => generation)).toEqual([3]);
    expect(await db.scalingGroups("a")).toHaveLength(1);
    const Filters = [{ Name: "tag:ivol:slot", Values: ["a"] }];
    expect((await aws.ec2.send(new DescribeNetworkInterfacesCommand({ Filters }))).NetworkInterfaces).toHaveLength(1);
    expect(await db.plan()).toEqual({});
  });
});
