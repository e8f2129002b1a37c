# yaml-language-server: $schema=../../schema/instance-group.json
apiVersion: ivol.dev/v1alpha1
kind: InstanceGroup
metadata:
  name: ceph
spec:
  machineType: m6i.xlarge
  minSize: 3
  maxSize: 3
  rootVolumeSize: 64
  volumes:
    # Two raw disks for OSDs, which Rook claims by their class.
    - device: /dev/xvdd
      size: 1000
      throughput: 250
      deleteOnTermination: false
      persistentVolume: { mode: Block, storageClassName: osd }
    - device: /dev/xvde
      size: 1000
      throughput: 250
      deleteOnTermination: false
      persistentVolume: { mode: Block, storageClassName: osd }
    - device: /dev/xvdf
      size: 100
      disposable: true
  volumeMounts:
    - { device: /dev/xvdf, filesystem: xfs, path: /var/lib/containerd, mountOptions: [noatime] }
