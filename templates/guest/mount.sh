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
# empty filesystem starts with a copy. The copy is made in a folder of its own and moved into place once it is on disk,
# so an interrupted one is repeated and never overwrites a file.
carry_over() {
  service=$(extract "$mount_point" '^/var/lib/(containerd|docker|kubelet)/?$') || return 0
  device=$target
  # shellcheck disable=SC2016
  while_mounted "$options" sh -ec 'cd "$1"
    if ! ls -A | grep -qvx -e lost+found -e .ivol-copying; then
      rm -rf .ivol-copying; cp -a "$0/." .ivol-copying; sync -f .; mv .ivol-copying .ivol-copied
    fi
    [ -d .ivol-copied ] || exit 0
    chown --reference="$0" .; chmod --reference="$0" .
    find .ivol-copied -mindepth 1 -maxdepth 1 -exec mv -nt . {} +; rm -r .ivol-copied' "$mount_point" "$work"
}
