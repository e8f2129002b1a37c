# Hands a mounted filesystem over to its owner, and lets the services that wait for it start.
#
# A service starts only while VOLUME.usable exists for each of its mounts. Before it starts, ivol-guard@VOLUME-UNIT
# checks the mount again. If the mount is not usable, that leaves the file /run/ivol-VOLUME-UNIT, and the unit is
# started as soon as it is.

# if hand-over
owner='' permissions='' services=()
# end

# hand_over_all VOLUME...
hand_over_all() {
  for volume; do
    attempt "$volume" hand_over
    [[ ! -e $work/$volume.usable ]] || start_waiting "$volume"
  done
}

# guard VOLUME-UNIT
guard() {
  rm -f "/run/ivol-$1"
  hand_over_all "${1%%-*}"
  ((failed == 0)) || : >"/run/ivol-$1"
  failed=0
}

hand_over() {
  local mounted
  trap '(($? == 0)) || { rm -f "$work/$volume.usable" && record "$severity" "${reason:-$BASH_COMMAND}"; }' EXIT
  recall "$RUN/prepare" || target=
  grep -qs ': ready: ' "$RUN/prepare/${name//\//_}.status" || target=
  name=$mount_point severity=waiting
  mounted=$(findmnt -nvo SOURCE -M "$mount_point" | tail -1) || :
  [[ $mounted -ef $target ]] || fail "it is not mounted"
  [[ -z $owner ]] || set_owner
  severity=failed
  # With a fifth digit, chmod also clears a folder's setgid bit.
  [[ -z $permissions ]] || ((8#$(stat -c %a "$mount_point") == 8#$permissions)) ||
    act chmod "00$permissions" "$mount_point"
  : >"$work/$volume.usable"
  record ready "it is usable"
}

# Only the filesystem's root is changed. If the files in it belong to another user id, nothing is.
set_owner() {
  local trial=$work/owner ids others
  # chown takes names and numbers alike, so it is asked what they stand for.
  install -m 0 -g "$(stat -c %g "$mount_point")" /dev/null "$trial"
  chown "$owner" "$trial" 2>/dev/null || fail "its owner $owner does not exist yet"
  ids=$(stat -c %u:%g "$trial") severity=failed
  others=$(find "$mount_point" -mindepth 1 -maxdepth 1 ! -uid 0 -printf '%U\n' | sort -u)
  [[ -z $others || $ids == 0:* ]] || grep -qx "${ids%:*}" <<<"$others" ||
    fail "its files belong to uid $others, but ${owner%:*} is ${ids%:*}: create the user with that uid, or chown -R"
  [[ $(stat -c %u:%g "$mount_point") == "$ids" ]] || act chown "$ids" "$mount_point"
}

# start_waiting VOLUME
start_waiting() {
  local mark
  for mark in "/run/ivol-$1-"*; do
    [[ -e $mark ]] || continue
    rm "$mark"
    act systemctl --no-block start "${mark#"/run/ivol-$1-"}" || :
  done
}

# install_guards VOLUME...
# A drop-in also holds for a unit that is installed later. Its order after the mount stops it before the unmount.
install_guards() {
  local unit guard
  rm -f /etc/systemd/system/*.service.d/ivol-volume*.conf
  for volume; do
    services=() guard=ivol-guard@$volume-%n.service
    "$volume"
    for unit in "${services[@]}"; do
      printf '%s\n' '[Unit]' "Wants=$guard" "After=$guard $(systemd-escape -p --suffix mount "$mount_point")" \
        "ConditionPathExists=$RUN/hand-over/$volume.usable" |
        install -D -m 644 /dev/stdin "/etc/systemd/system/$unit.d/ivol-$volume.conf"
      mountpoint -q "$mount_point" || hold_back
    done
  done
}

# A unit that something has tried to start was kept back by the first boot's hook, or is running on the bare folder.
hold_back() {
  local loaded
  for loaded in $(systemctl list-units --all --plain --no-legend "${unit/@./@*.}" | cut -d ' ' -f 1); do
    [[ $(systemctl show --value -p ConditionTimestampMonotonic,Job "$loaded") == *[1-9]* ]] || continue
    : >"/run/ivol-$volume-$loaded"
    systemctl stop "$loaded"
  done
}
