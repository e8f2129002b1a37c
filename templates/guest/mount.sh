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
  # The folder can't be made while a mount above it is missing. A volume that was refused has no mark, and gets none.
  [[ ! -e $work/${name//\//_}.watch ]] || passing=1
  act mkdir -p "$mount_point"
  passing=
  # At later boots, this keeps out whatever starts before the disk is mounted. Not every filesystem can do it.
  act chattr +i "$mount_point" || reason=
  printf -v options ,%s "${mount_options[@]}"
  options=rw$options
  if [[ $target ]] && { [[ $dry_run ]] || find_path; } &&
    # if service-folder
    carry_over &&
    # end
    act mount -t "$fs" -o "$options" "$path" "$mount_point"; then
    # if service-folder
    # At the first boot, an image may have started the service before the user data ran.
    [[ -z $service ]] || act systemctl --no-block try-restart "$service" || :
    # end
    return
  fi
  act mount -t tmpfs -o ro ivol-missing "$mount_point"
  [[ -z $target ]]
}

# An image may keep what a node can't do without in a service's folder: on EKS, the pause image and the kubeconfig. An
# empty filesystem starts with a copy. The marker stays until the copy is on disk, so an interrupted one is repeated.
carry_over() {
  service=$(extract "$mount_point" '^/var/lib/(containerd|docker|kubelet)/?$') || return 0
  device=$target
  # shellcheck disable=SC2016
  while_mounted "$options" sh -ec 'ls -A "$1" | grep -qvx lost+found || touch "$2"
    [ -e "$2" ] || exit 0
    cp -af "$0/." "$1"; sync -f "$1"; rm "$2"' "$mount_point" "$work" "$work/.ivol-copy"
}
