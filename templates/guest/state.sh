# The instance's tag ivol:status. It has a unit of its own, so that no volume waits for the API or fails with it.

# Leaves the failures of a run that has ended, or an empty line. They stand until the next run of its kind ends.
save_result() {
  reply=$(grep -hs ': failed: ' "$work/"*.status) || ((failed == 0)) || reply=killed
  echo "$reply" >"$work.status"
}

report_state() {
  last_state='' wait_seconds=2
  # if filesystem
  last_coarse='' next_look=0
  # end
  while sleep "$wait_seconds"; do
    find_state 2>/dev/null || new_state=starting
    # if filesystem
    report_usage || { echo "$reason" && next_look=$((SECONDS + 60)); }
    # end
    if [[ $new_state == "$last_state" ]] || set_tag ivol:status "$new_state"; then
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
  # if hand-over
  [[ $reply ]] || find_unusable_mount || return
  # end
  # if ready-check
  [[ $reply || -z $READY_CHECK ]] || run_ready_check || return
  # end
  reply=${reply/: waiting: /: }
  new_state="failed: ${reply/: failed/}"
  [[ $reply ]] || { new_state=ready && : >"$RUN/was-ready"; }
}

# Whether what is still missing counts as a failure. Until then, the instance is starting.
is_overdue() {
  [[ -e $RUN/was-ready ]] || ((SECONDS >= ${IVOL_READY_SECONDS:-900}))
}

find_unusable_mount() {
  reply=$(grep -hs ': failed: ' "$RUN/hand-over/"*.status | head -1) && return
  reply=$(grep -hs ': waiting: ' "$RUN/hand-over/"*.status | head -1) || return 0
  is_overdue
}

# A failure's text gives way to one with another exit code, or to one that comes twice in a row. So output that differs
# at each run causes no further calls to AWS.
run_ready_check() {
  sleep 3
  if (
    set -a
    # shellcheck source=/dev/null
    . /etc/ivol/instance.env
    timeout -k 5 30 bash -c "$READY_CHECK"
  ) &>"$work/output" 9>&-; then
    check_failure=''
  else
    status=$?
    is_overdue || return
    reply="readyCheck: exit $status $(tail -n 1 "$work/output")"
    [[ ${check_failure-} == "readyCheck: exit $status "* && $reply != "${last_failure-}" ]] || check_failure=$reply
    last_failure=$reply
  fi
  reply=${check_failure% }
}

# set_tag KEY VALUE
# A tag holds 256 characters, and a reason that is cut short could end within one.
set_tag() {
  sign_in && reply=${2//[^ -~]/?} &&
    ec2 CreateTags "ResourceId.1=$instance" "Tag.1.Key=$1" "Tag.1.Value=${reply:0:255}"
}
