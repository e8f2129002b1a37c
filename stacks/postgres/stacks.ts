import { DataAwsAvailabilityZones } from "@cdktf/provider-aws/lib/data-aws-availability-zones/index.js";
import { DataAwsRoute53Zone } from "@cdktf/provider-aws/lib/data-aws-route53-zone/index.js";
import { DataAwsSecurityGroup } from "@cdktf/provider-aws/lib/data-aws-security-group/index.js";
import { Eip } from "@cdktf/provider-aws/lib/eip/index.js";
import { InternetGateway } from "@cdktf/provider-aws/lib/internet-gateway/index.js";
import { NatGateway } from "@cdktf/provider-aws/lib/nat-gateway/index.js";
import { AwsProvider } from "@cdktf/provider-aws/lib/provider/index.js";
import { RouteTableAssociation } from "@cdktf/provider-aws/lib/route-table-association/index.js";
import { RouteTable } from "@cdktf/provider-aws/lib/route-table/index.js";
import { Route53Zone } from "@cdktf/provider-aws/lib/route53-zone/index.js";
import { SecurityGroup } from "@cdktf/provider-aws/lib/security-group/index.js";
import { Subnet } from "@cdktf/provider-aws/lib/subnet/index.js";
import { Vpc } from "@cdktf/provider-aws/lib/vpc/index.js";
import { Fn, TerraformStack, Token } from "cdktf";
import { InstanceGroup } from "cdktf-instance-volumes";
import type { Construct } from "constructs";

const VPC_RANGE = "10.0.0.0/16";
const SECURITY_GROUP = "example-postgres";
const DOMAIN = "example.internal";

/**
 * A VPC with the private subnets example-a, example-b and example-c. An instance with a stable address has no public
 * IP, so it reaches the EC2 API and its packages through a NAT gateway. Each zone has its own, so that the other zones
 * keep working when one is lost.
 */
export class NetworkStack extends TerraformStack {
  constructor(scope: Construct, id: string) {
    super(scope, id);
    new AwsProvider(this, "aws");
    const vpcId = new Vpc(this, "vpc", { cidrBlock: VPC_RANGE, enableDnsHostnames: true }).id;
    const gatewayId = new InternetGateway(this, "internet", { vpcId }).id;
    const filter = [{ name: "opt-in-status", values: ["opt-in-not-required"] }];
    const zones = new DataAwsAvailabilityZones(this, "zones", { filter }).names;

    ["a", "b", "c"].forEach((letter, index) => {
      const subnet = (name: string, block: number, target: object): RouteTableAssociation => {
        const availabilityZone = Token.asString(Fn.element(zones, index));
        const place = { vpcId, availabilityZone, cidrBlock: `10.0.${block}.0/24` };
        const table = new RouteTable(this, `${name}-routes`, { vpcId, route: [{ cidrBlock: "0.0.0.0/0", ...target }] });
        const subnetId = new Subnet(this, name, { ...place, tags: { Name: name } }).id;
        return new RouteTableAssociation(this, `${name}-association`, { subnetId, routeTableId: table.id });
      };
      const { subnetId } = subnet(`example-public-${letter}`, 100 + index, { gatewayId });
      const allocationId = new Eip(this, `nat-address-${letter}`, { domain: "vpc" }).allocationId;
      const natGatewayId = new NatGateway(this, `nat-${letter}`, { subnetId, allocationId }).id;
      subnet(`example-${letter}`, index, { natGatewayId });
    });

    new Route53Zone(this, "zone", { name: DOMAIN, vpc: [{ vpcId }] });
    new SecurityGroup(this, "postgres", {
      name: SECURITY_GROUP,
      vpcId,
      ingress: [22, 5432].map((port) => ({ protocol: "tcp", fromPort: port, toPort: port, cidrBlocks: [VPC_RANGE] })),
      egress: [{ protocol: "-1", fromPort: 0, toPort: 0, cidrBlocks: ["0.0.0.0/0"] }],
    });
  }
}

/**
 * The servers are described in the manifest, which `ivol restore` can edit. This stack finds the network by its names,
 * so deploy the network first.
 */
export class PostgresStack extends TerraformStack {
  constructor(scope: Construct, id: string, manifest: string) {
    super(scope, id);
    new AwsProvider(this, "aws");
    const zone = new DataAwsRoute53Zone(this, "zone", { name: DOMAIN, privateZone: true });
    const securityGroup = new DataAwsSecurityGroup(this, "security-group", { name: SECURITY_GROUP });
    InstanceGroup.fromManifest(this, "db", manifest, {
      additionalSecurityGroups: [securityGroup.id],
      stableAddress: { dns: { zoneId: zone.zoneId, name: `db.${DOMAIN}` } },
    });
  }
}
