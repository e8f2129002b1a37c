# Tries a volume again after a failure that can pass, and when its disk has changed size.
#
# Each such volume has a mark, NAME.watch: empty to retry it, or with its device and that device's size. A volume that
# was refused has none, so only a person's `systemctl restart ivol` gets to it again.

due='' passing='' may_pass=1 bytes=''

# mark_for_healer STATE
mark_for_healer() {
  local mark=$work/${name//\//_}.watch
  if [[ $passing ]]; then
    : >"$mark"
  elif [[ $1 == ready && $bytes ]]; then
    echo "${device##*/} $((bytes / 512))" >"$mark"
  else
    rm -f "$mark"
  fi
}

# The step that ends a volume's turn in the healer's run, unless it is due.
if_due() {
  local mark=$work/${name//\//_}.watch
  [[ $due ]] || return 0
  # if instance-store
  [[ -z $store_serial || -e ${mark%watch}status ]] || return 0
  # end
  [[ $due == *"$mark"* && -e $mark ]] || exit 0
  # A disk that comes late may not be the one that was made with the instance. It is judged as a slot's would be.
  ((random_above)) || random_above=$NEARLY_ALL
}

heal_volumes() {
  local mark node sectors size delay=10 next_try=0
  while sleep 5; do
    # if hand-over
    # A mount's owner may have been created by now.
    ! grep -qsv ': ready: ' "$RUN/hand-over/"*.status || "$0" hand-over | grep ': run: ' || :
    # end
    due=''
    for mark in "$RUN/prepare/"*.watch; do
      if read -r node sectors <"$mark"; then
        read -r size <"/sys/class/block/$node/size" && ((size == sectors)) || due+=$mark
      elif [[ -e $mark ]] && ((SECONDS >= next_try)); then
        due+=$mark
      fi
    done 2>/dev/null
    [[ $due && -e $RUN/prepare/ended ]] || continue
    "$0" prepare "$due" && delay=5
    next_try=$((SECONDS + delay)) delay=$((delay < 99 ? delay * 2 : delay))
    # With no failure left there is nothing that a whole run could be refused, and it clears the unit's own failure.
    grep -qs ': failed: ' "$RUN/prepare/"*.status || systemctl start ivol || :
    systemctl --no-block restart ivol-register 2>/dev/null || :
  done
}

# e2fsck makes only the repairs that are safe without a person, and exits with 4 or more if others are needed.
check_filesystem() {
  [[ $fs != ext4 || -z ${mount_point-} || $(findmnt -S "$device") ]] || act e2fsck -p "$device" || ((status < 4)) ||
    fail "$device needs fsck by hand: $reason"
  reason=
}
