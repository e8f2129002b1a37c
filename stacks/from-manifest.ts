import { InstanceGroup } from "cdktf-instance-volumes";
import type { Construct } from "constructs";
import { join } from "node:path";
import { ExampleStack } from "./example-stack";

/** The disks are described in YAML; the stack adds what only Terraform knows. */
export class ManifestStack extends ExampleStack {
  constructor(scope: Construct, id: string) {
    super(scope, id);
    InstanceGroup.fromManifest(this, "ceph", join(__dirname, "manifests/ceph.yaml"), {
      cluster: this.cluster,
      image: this.image,
      subnets: ["a", "b", "c"].map((zone) => this.subnet(zone)),
    });
  }
}
