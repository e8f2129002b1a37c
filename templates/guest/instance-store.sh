# Instance store: a volume for each local NVMe disk, or one on a RAID 0 across them.
#
# A stop wipes the disks and leaves the host, so a volume's UUID comes from a random name that is drawn whenever its
# disks are blank. $STORE keeps these as links: KEY.name for a disk's serial or for "array", UUID.retired for a volume
# whose label the Node must lose, and generation, which changes when all the disks are blank.

# if instance-store
STORE=$STATE/instance-store store_serial=''
# end

# Sets store_disks, and store_serials in the same order.
list_store() {
  local node model serial
  store_disks=() store_serials=()
  for node in /sys/block/nvme*n1; do
    read -r model <"$node/device/model" && read -r serial <"$node/device/serial" &&
      [[ $model == 'Amazon EC2 NVMe Instance Storage' && $serial =~ ^AWS[[:alnum:]]+$ ]] &&
      store_disks+=("/dev/${node##*/}") store_serials+=("$serial")
  done 2>/dev/null
  ((${#store_disks[@]})) || because "this instance has no NVMe instance store"
}

is_blank() {
  bytes=$(blockdev --getsize64 "$device") && (refuse_content)
}

# The image or Karpenter may have made a filesystem or an array of its own.
refuse_unless_free() {
  bytes=$(blockdev --getsize64 "$device")
  refuse_in_use
  refuse_content
}

# remember KEY VALUE: synced, since the disk is written next and would be a stranger's without it.
remember() {
  act mkdir -p "$STORE"
  act ln -sfn "$2" "$STORE/$1"
  act sync -f "$STORE"
}

# retire KEY
retire() {
  [[ -L $STORE/$1.name ]] || return 0
  derive_uuid "$(readlink "$STORE/$1.name")"
  remember "$uuid.retired" "$1"
  act rm -f "$pin" "$STATE/manifests/ivol-$uuid.json" "$STORE/$1.name"
}

# draw_name KEY
draw_name() {
  local drawn
  drawn=$(</proc/sys/kernel/random/uuid)
  retire "$1"
  remember "$1.name" "$drawn"
  derive_uuid "$drawn"
}

remembered_keys() {
  find "$STORE" -name '*.name' -printf '%f\n' 2>/dev/null | sed 's/.name$//' || :
}

# Sets wiped if every disk is blank, and then forgets what was on them. The generation names the instance, which is how
# `ivol prune` knows whom to ask about a volume.
survey_store() {
  local key instance=host
  udevadm settle -t 10 || :
  await "${IVOL_DISK_SECONDS:-120}" list_store
  wiped=1
  for device in "${store_disks[@]}"; do is_blank || wiped=''; done
  if [[ $wiped ]]; then
    for key in $(remembered_keys); do retire "$key"; done
  fi
  if [[ $wiped || ! -L $STORE/generation ]]; then
    sign_in || reason=
    remember generation "$instance.$(head -c 8 /proc/sys/kernel/random/uuid)"
  fi
  bytes=''
}

label_generation() {
  labels+=("ivol.dev/instance-store=$(readlink "$STORE/generation" || :)")
}

# A disk that was prepared and is gone keeps its place in the list, and so fails.
survey_disks() {
  survey_store
  {
    printf '%s\n' "${store_serials[@]}"
    [[ $wiped ]] || remembered_keys
  } | sort -u >"$work/serials"
  record ready "${store_disks[*]}"
}

# each_disk FOLDER STEP...: an attempt for each disk that the run in FOLDER found.
each_disk() {
  local serials store_serial
  serials=$(cat "$1/serials" 2>/dev/null) || :
  for store_serial in $serials; do attempt "${@:2}"; done
}

locate_store_disk() {
  await "${IVOL_DISK_SECONDS:-120}" find_store_disk
  if [[ -L $STORE/$store_serial.name ]] && ! is_blank; then
    derive_uuid "$(readlink "$STORE/$store_serial.name")"
  else
    refuse_unless_free
    draw_name "$store_serial"
  fi
  label_generation
}

find_store_disk() {
  local index
  list_store || return
  for index in "${!store_serials[@]}"; do
    [[ ${store_serials[index]} == "$store_serial" ]] && device=${store_disks[index]} && return
  done
  because "the disk is missing"
}

# The array has a UUID of its own, so that no member answers to the filesystem's.
locate_array() {
  require mdadm mdadm
  survey_store
  for device in "${store_disks[@]}"; do claim "$device"; done
  if [[ $wiped || ! -L $STORE/array.name ]]; then
    for device in "${store_disks[@]}"; do refuse_unless_free; done
    draw_name array
    [[ $dry_run ]] || : >"$RUN/$uuid.creating"
  else
    derive_uuid "$(readlink "$STORE/array.name")"
  fi
  array_uuid=$(derive_uuid "$uuid" && echo "$uuid")
  if [[ -e $RUN/$uuid.creating || $wiped ]]; then create_array; else assemble_array; fi
  [[ $mode != Block ]] || link_partitions
  label_generation
}

# mdadm's own rules link a partition by its UUID only if it holds a filesystem.
link_partitions() {
  # shellcheck disable=SC2016
  local rule='KERNEL=="md*", ENV{ID_PART_ENTRY_UUID}=="*69766f6c", SYMLINK+="disk/by-partuuid/$env{ID_PART_ENTRY_UUID}"'
  act install -D -m 644 /dev/stdin /run/udev/rules.d/99-ivol.rules <<<"$rule"
  [[ $dry_run ]] || udevadm control --reload
}

is_member() {
  probe
  [[ $found_type == linux_raid_member && $found_uuid == "$array_uuid" ]]
}

# A run of this boot that was killed here may have left some members, with nothing on them yet.
create_array() {
  for device in "${store_disks[@]}"; do is_member || refuse_unless_free; done
  stop_array
  act mdadm --create /dev/md/ivol --run --force --level 0 --metadata 1.2 --homehost any --uuid "$array_uuid" \
    --raid-devices "${#store_disks[@]}" "${store_disks[@]}"
  device=/dev/md/ivol
  [[ -z $dry_run ]] || return 0
  rm "$RUN/$uuid.creating"
  await $((SECONDS + 30)) find_array
}

assemble_array() {
  local members
  for device in "${store_disks[@]}"; do
    is_member || fail "$device is not a member of the array, so the array stays down"
  done
  members=$(extract "$(mdadm --examine "$device")" 'Raid Devices : ([0-9]+)')
  ((members == ${#store_disks[@]})) || { passing=1 && fail "the array has ${#store_disks[@]} of its $members disks"; }
  find_array && return
  stop_array
  act mdadm --assemble /dev/md/ivol "${store_disks[@]}"
  device=/dev/md/ivol
  [[ $dry_run ]] || await $((SECONDS + 30)) find_array
}

# udev may have assembled the array already, under any number.
find_array() {
  local holder=("/sys/block/${store_disks[0]##*/}/holders/"md*)
  device=/dev/${holder[0]##*/}
  [[ -b $device && $(blockdev --getsize64 "$device") -gt 0 ]] || because "the array has not started"
}

# An array that udev began and could not start holds on to its members.
stop_array() {
  local node holder
  udevadm settle -t 10 || :
  for node in "${store_disks[@]}"; do
    for holder in "/sys/block/${node##*/}/holders/"md*; do
      [[ ! -e $holder ]] || act mdadm --stop "/dev/${holder##*/}"
    done
  done
}

# This comes before a PersistentVolume is made: to `ivol prune`, one of another generation than its Node's is gone.
relabel_node() {
  local generation file changes='' retired=()
  generation=$(readlink "$STORE/generation") || return 0
  for file in "$STORE/"*.retired; do
    [[ -L $file ]] || continue
    retired+=("$file") file=${file##*/}
    changes+=',"volume.ivol.dev/'${file%.*}'":null'
  done
  kubernetes PATCH "api/v1/nodes/$node_name" \
    '{"metadata":{"labels":{"ivol.dev/instance-store":"'"$generation"'"'"$changes"'}}}'
  rm -f "${retired[@]}"
}
