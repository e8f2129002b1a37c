#!/bin/sh
# The guest's first process: takes this boot's files from the host, sets the address, and hands over to systemd.
set -eu
export PATH=/usr/sbin:/usr/bin

[ -e /etc/ld.so.cache ] || ldconfig
mount -t sysfs sysfs /sys
modprobe -a qemu_fw_cfg virtio_pci virtio_console virtio_net virtio_rng dm_mod
tar -x -C / --no-same-owner --touch -f - </sys/firmware/qemu_fw_cfg/by_name/opt/files/raw

# There is no default route: only the forwarded ports can be reached.
ip -batch - <<COMMANDS
address add 10.0.2.15/24 dev eth0
link set eth0 up
COMMANDS

exec /lib/systemd/systemd
