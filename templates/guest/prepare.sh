# From a device to a stable path.

# What a volume has unless it says otherwise.
mode=Filesystem fs=ext4 volume_id=''
# if adopt
adopt=''
# end
# With more non-zero bytes than this in its first and last MiB, a disk counts as new and random. By default none does.
random_above=$((2 ** 22))
# Of 2 MiB of random bytes, 2,088,960 are not zero, give or take a hundred. This is the limit for a disk that may be new
# or may have been used: a filesystem that has lost its superblock is neither all zeros nor this random.
NEARLY_ALL=2080000
mkfs_options=() mount_options=() labels=()

# Sets path, target (the node that it must lead to) and capacity.
prepare_device() {
  if [[ $dry_run && ! -b $device ]]; then
    record planned "would prepare it in $mode mode"
    exit
  fi
  read -r kind bytes disk <<<"$(lsblk -dnbpro TYPE,SIZE,PKNAME "$device")"
  ((bytes >= 2 ** 22)) || fail "$device is smaller than 4 MiB"
  [[ $kind == part ]] || disk=$device
  target=$device capacity=$bytes
  refuse_boot_disk
  claim "$device"
  probe
  # if host-devices
  if [[ $kind == part ]]; then
    [[ $(probed PART_ENTRY_SCHEME) == gpt ]] || fail "$device is an MBR partition, not GPT"
    [[ ${adopt-} || $(probed PART_ENTRY_TYPE) != "$GPT_TYPE" ]] || fail "$device belongs to another ivol volume"
  fi
  # end
  # if block
  [[ $mode != Block ]] || prepare_block
  # end
  # if filesystem
  [[ $mode == Block ]] || prepare_filesystem
  # end
  if [[ -z $dry_run ]]; then
    [[ ! -L $write_mark ]] || rm "$write_mark"
    await $((SECONDS + 30)) find_path
    [[ -L $pin ]] || { mkdir -p "$STATE" && ln -s "$path" "$pin"; }
  fi
  echo "$path $target $capacity $uuid" >"$work/${name//\//_}.ready"
  # if filesystem
  [[ $mode == Block ]] ||
    echo "${name#/dev/} $target $(printf ,%s "${mount_options[@]}")," >"$work/${name//\//_}.filesystem"
  # end
  record "${dry_run:+would be }ready" "$path ($target, $mode)"
}

# Of two devices with one UUID, udev links the one that it saw last.
find_path() {
  [[ $path -ef $target ]] || {
    udevadm trigger "$target" && udevadm settle -t 10
    [[ $path -ef $target ]]
  } || because "$path does not lead to $target"
}

# recall FOLDER: what prepare found, for a later step. Fails if the volume is not ready.
recall() {
  read -r path target capacity uuid 2>/dev/null <"$1/${name//\//_}.ready"
}
