# Block mode: a GPT with one partition on a disk, and no write at all to a partition or a logical volume.

# The type of our partitions. It is on users' disks, so it may never change.
GPT_TYPE=b10c0000-0000-8000-8000-000069766f6c

prepare_block() {
  [[ $found_uuid != "$uuid" ]] || fail "it was prepared in Filesystem mode"
  # if host-block
  if [[ $kind == part || $kind == lvm ]]; then
    if [[ $kind == part ]]; then
      accept "by-partuuid/$(probed PART_ENTRY_UUID)"
    else
      accept "by-id/dm-uuid-$(<"/sys/block/${device##*/}/dm/uuid")"
    fi
    # A pod will overwrite it. Once it is pinned, what it holds is the pod's own data.
    [[ ${adopt-} || -L $pin ]] || refuse_signatures
    return
  fi
  # end
  if ! read_partition gpt; then
    # if host-block
    [[ $device != /dev/dm-* ]] || fail "a $kind device can't be partitioned"
    # end
    choose_path "by-partuuid/$uuid"
    partition=${device}1 sectors=0
    [[ $device != *[0-9] ]] || partition=${device}p1
    first_write write_partition
    announce_partition
  elif [[ $part_type == "$GPT_TYPE" && $part_start == 2048 ]] && is_this_volume "$part_uuid"; then
    choose_path "by-partuuid/$uuid"
    if [[ $part_uuid != "$uuid" ]]; then
      refuse_in_use
      write_partition
    elif (($(usable_sectors) > sectors)); then
      write_partition
    fi
    announce_partition
  # if adopt
  elif [[ $adopt ]]; then
    announce_partition
    accept "by-partuuid/$part_uuid"
  # end
  else
    fail "$device is not blank: it holds a GPT that is not this volume's"
  fi
}

# read_partition TABLE_TYPE: succeeds for such a table with exactly one partition, and describes that.
read_partition() {
  local table
  table=$(sfdisk -d "$device" 2>/dev/null | tr -d ' ') &&
    [[ $table == *label:$1* && $table != *:start=*:start=* ]] &&
    [[ ${table,,} =~ (/dev/[a-z0-9]+):start=([0-9]+),size=([0-9]+),type=([0-9a-f-]+)(,uuid=)?([0-9a-f-]*) ]] &&
    read -r partition part_start sectors part_type _ part_uuid <<<"${BASH_REMATCH[*]:1}"
}

# From sector 2048 to the last multiple of 2048 before the backup table. Versions of sfdisk differ in their own choice.
usable_sectors() {
  echo $(((bytes / $(blockdev --getss "$device") - 34) / 2048 * 2048 - 2048))
}

# Makes, renames or grows the partition, and never shrinks it. Only the tables are written.
write_partition() {
  local usable
  usable=$(usable_sectors) || return
  sectors=$((usable > sectors ? usable : sectors))
  act flock "$device" sfdisk -X gpt -w never -W never --no-reread --no-tell-kernel "$device" \
    <<<"start=2048,size=$sectors,type=$GPT_TYPE,uuid=$uuid"
}

# Makes the partition the target, once the kernel's view of it agrees with the table.
announce_partition() {
  target=$partition capacity=$((sectors * $(blockdev --getss "$device")))
  [[ $dry_run ]] || await $((SECONDS + 30)) kernel_has_partition
}

# Unlike rereading the table, partx also works while a pod has the partition open.
kernel_has_partition() {
  [[ $(blockdev --getsize64 "$target" 2>&1) == "$capacity" ]] && return
  udevadm settle -t 10
  partx -u "$device"
  [[ $(blockdev --getsize64 "$target" 2>&1) == "$capacity" ]] || because "the kernel does not see $target at its size"
}
