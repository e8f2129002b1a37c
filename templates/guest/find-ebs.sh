# From a declared device name to the disk and its volume id. Order and size never count.

locate_ebs() {
  await "${IVOL_DISK_SECONDS:-120}" find_ebs
  derive_uuid "$volume_id"
}

find_ebs() {
  local node
  device='' volume_id=''
  # Xen's own nodes, or the links that Amazon Linux makes. A SCSI disk of that name, such as an iSCSI one, is neither.
  for node in /dev/{sd,xvd}"$point"; do
    [[ ! -b $node || -e /sys/block/${node##*/}/device/scsi_level ]] || device=$(realpath "$node")
  done
  if [[ $device && $device != /dev/nvme* ]]; then
    find_attachment
    return
  fi
  read_serial "$device" && volume_id=$serial && return
  find_by_vendor_data && return
  find_attachment && find_by_serial
}

# Sets serial to the volume id of an NVMe disk, and fails if the disk is not EBS.
read_serial() {
  read -r serial 2>/dev/null <"/sys/block/${1##*/}/device/serial" &&
    [[ $serial =~ ^vol-?([0-9a-f]+)$ ]] && serial=vol-${BASH_REMATCH[1]}
}

# EBS puts the mapping's name at byte 3072 of the controller's identity.
find_by_vendor_data() {
  hash nvme 2>/dev/null || return
  for device in /dev/nvme*n1; do
    read_serial "$device" && volume_id=$serial &&
      [[ $(nvme id-ctrl -b "$device" | dd bs=32 skip=96 count=1 status=none | tr -d '\0 ') =~ \
      ^(/dev/)?(sd|xvd)$point$ ]] && return
  done
  return 1
}

find_by_serial() {
  for device in /dev/nvme*n1; do
    read_serial "$device" && [[ $serial == "$volume_id" ]] && return
  done
  because "$volume_id has not appeared as a disk"
}
