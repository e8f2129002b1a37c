# The instance's tag ivol:status. It has a unit of its own, so that no volume waits for the API or fails with it.

# Leaves the failures of a run that has ended, or an empty line. They stand until the next run of its kind ends.
save_result() {
  reply=$(grep -hs ': failed: ' "$work/"*.status) || ((failed == 0)) || reply=killed
  echo "$reply" >"$work.status"
}

report_state() {
  last_state='' wait_seconds=2
  while sleep "$wait_seconds"; do
    find_state 2>/dev/null || new_state=starting
    if [[ $new_state == "$last_state" ]] || set_state; then
      last_state=$new_state wait_seconds=2
    else
      echo "$reason"
      last_state='' wait_seconds=$((wait_seconds < 99 ? wait_seconds * 2 : 300))
    fi
  done
}

# Registering fails at most boots, until the kubelet has made its Node, so it counts only after ten minutes.
find_state() {
  read -r reply <"$RUN/prepare.status" || return
  [[ $reply ]] || ((SECONDS < 600)) || read -r reply <"$RUN/register.status"
  new_state=ready
  [[ -z $reply ]] || new_state="failed: ${reply/: failed/}"
}

# A tag holds 256 characters, and a reason that is cut short could end within one.
set_state() {
  sign_in && reply=${new_state//[^ -~]/?} &&
    ec2 CreateTags "ResourceId.1=$instance" Tag.1.Key=ivol:status "Tag.1.Value=${reply:0:255}"
}
