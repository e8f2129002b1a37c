# The node's own filesystems. They are not in fstab, where a missing disk could hang the boot.

mount_volume() {
  local current options
  recall "$work" || target=
  current=$(findmnt -nvo SOURCE -M "$mount_point" | tail -1) || :
  if [[ $current == ivol-missing ]]; then
    [[ $target ]] || return 0
    act umount -l "$mount_point"
  elif [[ $current ]]; then
    [[ -z $target || $current -ef $target ]] || fail "$current is already mounted at $mount_point"
    return
  fi
  act mkdir -p "$mount_point"
  # At later boots, this keeps out whatever starts before the disk is mounted. Not every filesystem can do it.
  act chattr +i "$mount_point" || reason=
  printf -v options ,%s "${mount_options[@]}"
  if [[ $target ]] && { [[ $dry_run ]] || find_path; } &&
    act mount -t "$fs" -o "rw$options" "$path" "$mount_point"; then
    restart_user
  else
    act mount -t tmpfs -o ro ivol-missing "$mount_point"
    [[ -z $target ]]
  fi
}

# At the first boot, an image may have started the runtime before the user data ran.
restart_user() {
  if [[ $mount_point =~ ^/var/lib/(containerd|docker|kubelet)/?$ ]]; then
    act systemctl --no-block try-restart "${BASH_REMATCH[1]}" || reason=
  fi
}
