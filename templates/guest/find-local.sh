# The backings of a local volume, apart from instance store.

locate_device() {
  derive_local_uuid
  # A name such as /dev/nvme1n1 goes to whichever disk is attached next, which may be a pod's.
  [[ -L $pin || $device_path == /dev/*/* ]] || may_pass=
  await "${IVOL_DISK_SECONDS:-120}" find_device
}

# Kernel names change between boots, so a device that was prepared before is known by what is on it.
find_device() {
  local node
  for node in /dev/disk/by-{,part}uuid/"$uuid" "$pin" "$device_path"; do
    [[ -b $node ]] || continue
    device=$(realpath "$node")
    [[ $node != */by-partuuid/$uuid ]] || device=$(lsblk -dnpo PKNAME "$device")
    return
  done
  because "$device_path is not a block device"
}

# A mount of a device that the group does not declare is an EBS volume, or else instance store. That comes back blank
# after every stop, so its pin lasts for one run only.
classify_undeclared() {
  read_serial "$device" || pin=$work/$uuid
  ! grep -qs 'Instance Storage' "/sys/block/${device##*/}/device/model" || random_above=$NEARLY_ALL
}

# kops manifests declare a volume as /dev/xvdd and mount it as /dev/nvme1n1. Only such a volume may hold random bytes.
recognise_new_volume() {
  local mounted=$device
  if [[ ! -L $pin ]] && read_serial "$device"; then
    for point in "${new_points[@]}"; do
      if find_ebs && [[ $device == "$mounted" ]]; then random_above=0; fi
    done
  fi
  device=$mounted volume_id='' reason=''
}

locate_sparse_file() {
  local file=$STATE/$name.img
  derive_local_uuid
  if [[ ! -e $file ]] || (($(stat -c %s "$file") < size)); then
    [[ -e $file ]] || act install -D -m 600 /dev/null "$file"
    act truncate -s "$size" "$file"
  fi
  device=$(losetup -nO NAME -j "$file")
  if [[ -z $device ]]; then
    act losetup --find --partscan "$file"
    device=$(losetup -nO NAME -j "$file")
  elif (($(blockdev --getsize64 "$device") < size)); then
    act losetup -c "$device"
  fi
}

# LVM warns of every open descriptor, and the lock is one.
locate_logical_volume() {
  local volume=$volume_group/$name
  export LVM_SUPPRESS_FD_WARNINGS=1
  derive_local_uuid
  require lvs lvm2
  await "${IVOL_DISK_SECONDS:-120}" list_logical_volumes
  [[ $listed == *" $name "* ]] || create_logical_volume
  [[ -b /dev/$volume ]] || act lvchange -ay "$volume"
  device=$(realpath -m "/dev/$volume")
  # Only one that has passed the checks before.
  if [[ $pin -ef $device ]] && (($(blockdev --getsize64 "$device") < size)); then
    act lvextend -L "${size}b" "$volume"
  fi
}

list_logical_volumes() {
  listed=$(lvs --noheadings -o name "$volume_group" 2>&1) || because "$listed" || return
  listed="${listed//$'\n'/ } "
}

# Free extents can hold a deleted volume's bytes. It gets its name only once both ends are zeros, so that a killed run
# leaves nothing that looks like someone's data.
create_logical_volume() {
  local draft=$volume_group/ivol-$uuid
  [[ $listed != *" ivol-$uuid "* ]] || act lvremove -y "$draft"
  act lvcreate -y -Wy -L "${size}b" -n "ivol-$uuid" "$volume_group"
  [[ $dry_run ]] && return
  device=/dev/$draft
  act blkdiscard -z -l 1M "$device"
  act blkdiscard -z -o $(($(blockdev --getsize64 "$device") - 2 ** 20)) "$device"
  act lvrename "$draft" "$name"
}
