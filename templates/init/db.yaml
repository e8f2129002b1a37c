# yaml-language-server: $schema=../node_modules/cdktf-instance-volumes/schema/instance-group.json
apiVersion: ivol.dev/v1alpha1
kind: InstanceGroup
metadata:
  name: db
  labels:
    ivol.dev/cluster: example
spec:
  image: ssm:/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64
  machineType: t3.small
  minSize: 1
  maxSize: 1
  # With neither subnets nor slots, main.ts takes the default VPC's subnets, and says so.
  # subnets: [subnet-0a1b2c3d]
  rootVolumeSize: 16
  volumes:
    - device: /dev/xvdd
      size: 20
      # It survives its instance and `cdktf destroy`, and keeps costing. `ivol audit` finds it.
      deleteOnTermination: false
  volumeMounts:
    - device: /dev/xvdd
      filesystem: xfs
      path: /var/lib/db
