# Filesystem mode: ext4 or xfs on the whole of the device.

prepare_filesystem() {
  # if xfs
  [[ $fs == ext4 ]] || require mkfs.xfs xfsprogs
  # end
  if [[ $found_table ]] && read_partition "$found_table"; then
    [[ $part_type != "$GPT_TYPE" ]] || fail "it was prepared in Block mode"
    # if adopt
    if [[ $adopt ]]; then
      announce_partition
      device=$target bytes=$capacity
      probe
      [[ $found_type ]] || fail "$device has no filesystem to adopt"
    fi
    # end
  fi
  if was_interrupted || [[ -z $found_uuid ]]; then
    choose_path "by-uuid/$uuid"
    first_write make_filesystem
  elif is_this_volume "$found_uuid"; then
    measure_filesystem
    choose_path "by-uuid/$uuid"
    check_filesystem
    # if ebs
    [[ $found_uuid == "$uuid" ]] || rename_copy
    # end
    grow_filesystem
  # if adopt
  elif [[ $adopt ]]; then
    measure_filesystem
    accept "by-uuid/$found_uuid"
    check_filesystem
    # A slot's volume grows with its group. Any other adopted device is left as it is.
    if [[ -v slot_volume ]]; then grow_filesystem; else capacity=$fs_bytes; fi
  # end
  else
    fail "$device is not blank: it holds $found_type that is not this volume's"
  fi
}

# Without a flag that forces it, mkfs makes its own checks too.
make_filesystem() {
  local identity=(-U "$uuid")
  # if xfs
  [[ $fs == ext4 ]] || identity=(-m "uuid=$uuid")
  # end
  act "mkfs.$fs" -q "${mkfs_options[@]}" "${identity[@]}" "$device" </dev/null
}

# Sets fs_bytes, for a filesystem of the declared type only.
measure_filesystem() {
  local header
  [[ $found_type == "$fs" ]] || fail "$device holds $found_type, not $fs"
  # if xfs
  ! is_unfinished || fail "mkfs never finished on $device"
  # end
  if [[ $fs == ext4 ]]; then
    header=$(dumpe2fs -h "$device" 2>&1)
  # if xfs
  else
    header=$(xfs_db -r -c sb -c 'p dblocks blocksize' "$device")
  # end
  fi
  fs_bytes=$(($(extract "$header" '[Bb]lock[s count]*[:=] *([0-9]+)') * \
    $(extract "$header" '[Bb]lock ?size[ :=]*([0-9]+)')))
}

# while_mounted OPTIONS COMMAND...
# The mount is in a namespace of its own, so it can't outlive a killed run.
while_mounted() {
  # shellcheck disable=SC2016
  act unshare -m sh -c 'mount -o "$1" "$2" "$0" && shift 2 && "$@" && umount "$0"' "$work" "$1" "$device" "${@:2}"
}

# A snapshot carries its source's UUID, and usually a journal that has to be replayed before that can change.
rename_copy() {
  refuse_in_use
  if [[ $fs == ext4 ]]; then
    while_mounted rw true
    # With the seed stored, the new UUID does not mean rewriting every checksum. Without checksums this fails.
    act tune2fs -O metadata_csum_seed "$device" || reason=
    act tune2fs -U "$uuid" "$device"
  # if xfs
  else
    while_mounted nouuid true
    act xfs_admin -U "$uuid" "$device"
  # end
  fi
}

# mkfs leaves up to 16 MiB at the end unused, which must not look like growth at every boot.
grow_filesystem() {
  local grow=(resize2fs "$device")
  # if xfs
  [[ $fs == ext4 ]] || grow=(xfs_growfs -d "$work")
  # end
  ((bytes - fs_bytes < 2 ** 25)) || while_mounted rw "${grow[@]}"
}
