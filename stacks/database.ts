import { InstanceGroup } from "cdktf-instance-volumes";
import type { Construct } from "constructs";
import { ExampleStack } from "./example-stack";

/** Three database nodes. Each one's data disk outlives it; its scratch disk does not. */
export class DatabaseStack extends ExampleStack {
  constructor(scope: Construct, id: string) {
    super(scope, id);
    new InstanceGroup(this, "db", {
      cluster: this.cluster,
      image: this.image,
      machineType: "m6i.large",
      subnets: ["a", "b", "c"].map((zone) => this.subnet(zone)),
      minSize: 3,
      maxSize: 3,
      rootVolumeSize: 32,
      volumes: [
        { device: "/dev/xvdd", size: 500, deleteOnTermination: false },
        { device: "/dev/xvde", size: 100, disposable: true },
      ],
      volumeMounts: [
        { device: "/dev/xvdd", filesystem: "xfs", path: "/var/lib/postgresql", mountOptions: ["noatime"] },
        { device: "/dev/xvde", path: "/var/tmp/sort" },
      ],
    });
  }
}
