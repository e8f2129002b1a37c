import { DataAwsSubnets } from "@cdktf/provider-aws/lib/data-aws-subnets";
import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { Fn, TerraformStack, TerraformVariable, Token } from "cdktf";
import type { Construct } from "constructs";

/** What every example starts from: the region in `AWS_REGION`, its default VPC, and a cluster name. */
export class ExampleStack extends TerraformStack {
  /** Set it with `TF_VAR_cluster`, and keep it the same: under another name, the groups are replaced. */
  protected readonly cluster: string;
  protected readonly image = "ssm:/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64";

  constructor(scope: Construct, id: string) {
    super(scope, id);
    new AwsProvider(this, "aws");
    this.cluster = new TerraformVariable(this, "cluster", { type: "string", default: "example" }).stringValue;
  }

  /** The default subnet of one of the region's zones, by its letter. */
  protected subnet(zone: string): string {
    const filter = [
      { name: "default-for-az", values: ["true"] },
      { name: "availability-zone", values: [`*${zone}`] },
    ];
    return Token.asString(Fn.one(new DataAwsSubnets(this, `subnet-${zone}`, { filter }).ids));
  }
}
