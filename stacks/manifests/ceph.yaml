# yaml-language-server: $schema=../../schema/instance-group.json
apiVersion: ivol.dev/v1alpha1
kind: InstanceGroup
metadata:
  name: ceph
  labels:
    ivol.dev/cluster: example
spec:
  image: ssm:/aws/service/ami-amazon-linux-latest/al2023-ami-kernel-default-x86_64
  machineType: m6i.xlarge
  minSize: 3
  maxSize: 3
  rootVolumeSize: 64
  volumes:
    # A raw disk for an OSD, which Rook claims by its class.
    - device: /dev/xvdd
      size: 1000
      throughput: 250
      deleteOnTermination: false
      persistentVolume: { mode: Block, storageClassName: osd }
    # A monitor's store. One is rebuilt from the others, but losing all three loses the cluster: not disposable.
    - device: /dev/xvde
      size: 50
      deleteOnTermination: true
  volumeMounts:
    - { device: /dev/xvde, filesystem: xfs, path: /var/lib/rook, mountOptions: [noatime] }
