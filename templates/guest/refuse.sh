# What stands between a write and someone's data.

# Reads the device itself: udev's cache lags.
probe() {
  probe_output=$(blkid -p -o export "$device") || :
  found_type=$(probed TYPE) found_uuid=$(probed UUID) found_table=$(probed PTTYPE)
}

probed() {
  extract $'\n'"$probe_output" $'\n'"$1=([[:graph:]]*)" || :
}

# Holds for a partition of the boot disk too, but not for a logical volume beside the root.
refuse_boot_disk() {
  local tree
  tree=$(lsblk -nro MAJ:MIN,MOUNTPOINT "$disk")
  ! grep -qE "^$(mountpoint -d /) | /(boot)?$" <<<"$tree" || fail "$device is on the boot disk"
}

refuse_in_use() {
  local tree user
  tree=$(lsblk -nro TYPE,MOUNTPOINT "$device")
  ! user=$(extract "$tree" ' ([[/][[:graph:]]*)') || fail "$device is mounted at $user"
  ! user=$(tail -n +2 <<<"$tree" | grep -v ^part) || fail "$device is held by: $user"
}

# claim DEVICE_OR_PATH: no two volumes may share one.
claim() {
  local file=$work/${1//\//_}.claim
  [[ -z $due ]] || ! grep -qsxF "$name" "$file" || return 0
  [[ ! -e $file ]] || fail "$1 is already taken by $(<"$file")"
  echo "$name" >"$file"
}

# Settles the volume's stable path before anything is written. The pin remembers it, since a partition or a logical
# volume in Block mode carries no mark of ours.
choose_path() {
  path=/dev/disk/$1
  [[ $(readlink "$pin") == "$path" ]] || refuse_if_pinned
  claim "$path"
}

# A volume that this host has prepared is never made afresh: its disk may be late, damaged or in another mode, and its
# PersistentVolume would serve an empty one.
refuse_if_pinned() {
  [[ ! -L $pin ]] || fail "$device is not as it was prepared; to start anew, remove $pin"
}

# For a device that is taken as it is. Once it is pinned, its user may well be a pod.
accept() {
  choose_path "$1"
  [[ $pin -ef $target ]] || refuse_in_use
}

# Whether a run of this boot was killed in its first write, and left nothing that anyone could have used since.
was_interrupted() {
  [[ $write_mark -ef $device ]] && { [[ -z $found_type$found_table ]] || is_unfinished; }
}

# mkfs.ext4 writes its superblock last. mkfs.xfs writes it first, with a flag at byte 126 that it clears in the end.
is_unfinished() {
  [[ $found_type == xfs && $found_uuid == "$uuid" && $(od -An -j126 -N1 -tu1 "$device") == *1 ]]
}

refuse_signatures() {
  local signatures
  signatures=$(wipefs -niO TYPE "$device" | sort -u)
  [[ -z $signatures ]] || fail "$device is not blank: it holds $signatures"
}

refuse_content() {
  local nonzero
  refuse_signatures
  # Read in any case: to wipefs, a disk that can't be read has no signature either.
  nonzero=$({
    head -c 1M "$device" && dd if="$device" iflag=skip_bytes skip=$((bytes - 2 ** 20)) bs=1M status=none
  } | tr -d '\0' | wc -c) || fail "$device can't be read"
  ((nonzero == 0 || nonzero > random_above)) || fail "$device is not blank: its start or end is not zeros"
}

# first_write COMMAND...: the only way by which a device is formatted or first partitioned.
first_write() {
  refuse_if_pinned
  refuse_in_use
  if was_interrupted; then
    act wipefs -af "$device"
  else
    refuse_content
  fi
  [[ $dry_run ]] || ln -sf "$device" "$write_mark"
  "$@" || { rm "$write_mark" && exit 1; }
}
