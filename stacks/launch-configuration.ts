import { InstanceGroup } from "cdktf-instance-volumes";
import type { Construct } from "constructs";
import { ExampleStack } from "./example-stack";

/** For an account that still uses launch configurations. The root outlives its instance, for forensics. */
export class LaunchConfigurationStack extends ExampleStack {
  constructor(scope: Construct, id: string) {
    super(scope, id);
    new InstanceGroup(this, "bastion", {
      launch: "LaunchConfiguration",
      cluster: this.cluster,
      image: this.image,
      machineType: "t3.small",
      subnets: [this.subnet("a")],
      rootVolumeSize: 32,
      // This earns a warning: a launch configuration can't tag the volume, so run `ivol protect` after the deploy.
      rootVolumeDeleteOnTermination: false,
      volumes: [{ device: "/dev/xvdd", size: 20, disposable: true }],
    });
  }
}
