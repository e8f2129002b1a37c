import { InstanceGroup } from "cdktf-instance-volumes";
import type { Construct } from "constructs";
import { ExampleStack } from "./example-stack";

/** Three database nodes, one to a zone. A replacement instance gets its slot's disks back, with their data. */
export class PersistentDatabaseStack extends ExampleStack {
  constructor(scope: Construct, id: string) {
    super(scope, id);
    new InstanceGroup(this, "postgres", {
      cluster: this.cluster,
      image: this.image,
      machineType: "r6i.large",
      slots: ["a", "b", "c"].map((zone) => ({ name: zone, subnet: this.subnet(zone) })),
      rootVolumeSize: 32,
      volumes: [
        { device: "/dev/xvdd", size: 500, persistent: true, persistentVolume: { storageClassName: "postgres-data" } },
        {
          device: "/dev/xvde",
          size: 50,
          iops: 6000,
          persistent: true,
          persistentVolume: { storageClassName: "postgres-wal" },
        },
      ],
      storageClasses: [
        { name: "postgres-data", fsType: "xfs", mountOptions: ["noatime"] },
        { name: "postgres-wal", fsType: "xfs", mountOptions: ["noatime"] },
      ],
    });
  }
}
