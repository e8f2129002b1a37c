# Three PostgreSQL servers, one in each zone. Each keeps its disks and its address when its instance is replaced.
apiVersion: ivol.dev/v1alpha1
kind: InstanceGroup
metadata:
  name: db
  labels:
    ivol.dev/cluster: example
spec:
  image: ssm:/aws/service/debian/release/12/latest/amd64
  machineType: t3.small
  rootVolumeSize: 16
  # A subnet is named by its id or, as here, by its Name tag. stacks.ts creates these, and adds the DNS names.
  slots:
    - { name: a, subnet: example-a, env: { SHARD: "1" } }
    - { name: b, subnet: example-b, env: { SHARD: "2" } }
    - { name: c, subnet: example-c, env: { SHARD: "3" } }
  stableAddress: {}
  volumes:
    - { device: /dev/xvdd, size: 20, persistent: true }
    - { device: /dev/xvde, size: 10, persistent: true }
  volumeMounts:
    - { device: /dev/xvdd, path: /srv/data, owner: "postgres:postgres", mode: "0750", services: [postgres] }
    - { device: /dev/xvde, path: /srv/wal, owner: "postgres:postgres", mode: "0750", services: [postgres] }
  readyCheck: /usr/lib/postgresql/15/bin/pg_isready -h "$IVOL_ADDRESS"
  backup: { every: 6h, keep: 14d }
  additionalUserData:
    - name: postgres.sh
      type: text/x-shellscript
      content: |
        #!/bin/bash
        set -euo pipefail
        # A fixed uid keeps the files usable on a new image.
        useradd -rU -u 500 -d /var/lib/postgresql postgres
        install -Dm644 /dev/stdin /etc/postgresql-common/createcluster.d/none.conf <<<'create_main_cluster = false'
        apt-get update
        apt-get -o DPkg::Lock::Timeout=300 install -y postgresql-15
        printf '%s\n' 'local all all peer' 'host all all 10.0.0.0/16 scram-sha-256' >/etc/pg_hba.conf
        cat >/etc/systemd/system/postgres.service <<'END'
        [Service]
        Type=notify
        User=postgres
        EnvironmentFile=/etc/ivol/instance.env
        Environment=PGDATA=/srv/data/15
        RuntimeDirectory=postgresql
        ExecStartPre=sh -c 'test -d $PGDATA || /usr/lib/postgresql/15/bin/initdb -k -E UTF8 -X /srv/wal/15'
        ExecStart=/usr/lib/postgresql/15/bin/postgres -h ${IVOL_ADDRESS} --hba-file=/etc/pg_hba.conf --cluster-name=shard${SHARD}
        KillMode=mixed
        KillSignal=SIGINT
        TimeoutSec=infinity
        Restart=on-failure
        [Install]
        WantedBy=multi-user.target
        END
        systemctl enable --now postgres
