# Filesystem mode: ext4 or xfs on the whole of the device.

prepare_filesystem() {
  if [[ ${found[PTTYPE]} == gpt ]] && read_partition; then
    [[ $part_type != "$GPT_TYPE" ]] || fail "it was prepared in Block mode"
    if [[ $adopt ]]; then
      device=$partition target=$partition bytes=$(blockdev --getsize64 "$partition")
      capacity=$bytes
      probe
      [[ ${found[TYPE]} ]] || fail "$device has no filesystem to adopt"
    fi
  fi
  if [[ ${found[UUID]} == "$uuid" ]] && ! was_interrupted; then
    measure_filesystem
    choose_path "by-uuid/$uuid"
    grow_filesystem
  elif [[ $volume_id && ${found[UUID]} != "$uuid" ]] && is_ours "${found[UUID]}"; then
    measure_filesystem
    choose_path "by-uuid/$uuid"
    rename_copy
    grow_filesystem
  elif [[ $adopt && ${found[UUID]} && ${found[UUID]} != "$uuid" ]]; then
    measure_filesystem
    accept "by-uuid/${found[UUID]}"
    capacity=$fs_bytes
  else
    choose_path "by-uuid/$uuid"
    first_write make_filesystem
  fi
}

# Without a flag that forces it, mkfs makes its own checks too.
make_filesystem() {
  local identity=(-U "$uuid")
  [[ $fs == ext4 ]] || identity=(-m "uuid=$uuid")
  act "format $device as $fs" "mkfs.$fs" -q "${mkfs_options[@]}" "${identity[@]}" "$device" </dev/null
}

# Sets fs_bytes, for a filesystem of the declared type only.
measure_filesystem() {
  local header
  [[ ${found[TYPE]} == "$fs" ]] || fail "$device holds ${found[TYPE]}, not $fs"
  if [[ $fs == ext4 ]]; then
    header=$(dumpe2fs -h "$device" 2>&1)
  else
    header=$(xfs_db -r -c sb -c 'p dblocks blocksize inprogress' "$device")
    [[ $header == *'inprogress = 0' ]] || fail "mkfs never finished on $device; clear it with wipefs"
  fi
  fs_bytes=$(($(extract "$header" '[Bb]lock[s count]*[:=] *([0-9]+)') * \
    $(extract "$header" '[Bb]lock ?size[ :=]*([0-9]+)')))
}

# while_mounted DESCRIPTION OPTIONS COMMAND...
# The mount is in a namespace of its own, so it can't outlive a killed run.
while_mounted() {
  # shellcheck disable=SC2016
  act "$1" unshare -m sh -c 'mount -o "$1" "$2" "$0" && shift 2 && "$@" && umount "$0"' "$work" "$2" "$device" "${@:3}"
}

# A snapshot carries its source's UUID, and usually a journal that has to be replayed before that can change.
rename_copy() {
  refuse_in_use
  if [[ $fs == ext4 ]]; then
    while_mounted "replay the journal" rw true
    # With the seed stored, the new UUID does not mean rewriting every checksum. Without checksums this fails.
    act "keep the checksum seed" tune2fs -O metadata_csum_seed "$device" || reason=
    act "give the copy UUID $uuid" tune2fs -U "$uuid" "$device"
  else
    while_mounted "replay the journal" nouuid true
    act "give the copy UUID $uuid" xfs_admin -U "$uuid" "$device"
  fi
}

# mkfs leaves up to 16 MiB at the end unused, which must not look like growth at every boot.
grow_filesystem() {
  local grow=(resize2fs "$device")
  [[ $fs == ext4 ]] || grow=(xfs_growfs -d "$work")
  ((bytes - fs_bytes < 2 ** 25)) || while_mounted "grow the filesystem to $bytes bytes" rw "${grow[@]}"
}
