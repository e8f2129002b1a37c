# The scratch group of a drill. Give it the original's name, slot names, devices and sizes, and a cluster of its own.
#
# A restored disk still holds the original's replication and archiving settings. So use a subnet that has no route to
# production, and a role that can't write to production's archive. The subnet needs a way to the EC2 API, such as a VPC
# endpoint. Leave out `backup` and `undelete`, so that the drill leaves nothing that is billed.
apiVersion: ivol.dev/v1alpha1
kind: InstanceGroup
metadata:
  name: db
  labels:
    ivol.dev/cluster: drill
spec:
  image: ami-1e749f67
  machineType: r6i.large
  slots:
    - { name: a, subnet: subnet-0d1e2f3a }
  volumes:
    - { device: /dev/xvdd, size: 500, persistent: true, finalSnapshot: false }
    - { device: /dev/xvde, size: 100, persistent: true, finalSnapshot: false }
  volumeMounts:
    - { device: /dev/xvdd, path: /srv/data }
    - { device: /dev/xvde, path: /srv/log }
  # Replace this with a command that reads your data. The drill fails unless it passes on the restored instance.
  readyCheck: test -n "$(ls -I lost+found /srv/data)"
