# The instance's tag ivol:usage: how full each mounted filesystem is, and whether it has gone read-only.

# It looks once a minute, and calls AWS only for a step of 5 points, or of 1 point from 80 percent on.
report_usage() {
  local file label options percent state usage='' coarse=''
  ((SECONDS >= next_look)) && [[ -e $RUN/prepare/ended ]] || return 0
  for file in "$RUN/prepare/"*.filesystem; do
    read -r label target options 2>/dev/null <"$file" || continue
    reply=$(findmnt -fnro TARGET,FS-OPTIONS -S "$target") || continue
    percent=$(df --output=pcent "${reply% *}" | tr -dc 0-9) state=''
    # After an I/O error ext4 shows one of these options, and xfs can't be read at all.
    [[ ,${reply#* }, =~ ,(ro|emergency_ro|shutdown), && $options != *,ro,* || ! -e ${reply% *}/. ]] && state=,ro
    usage+="${state:+1}$((percent + 100)) $label=$((percent))$state"$'\n'
    coarse+=$label$((percent < 80 ? percent / 5 : percent))$state
  done
  if [[ $coarse != "$last_coarse" ]]; then
    # The worst come first, since a tag has room for only about thirty.
    usage=$(printf %s "$usage" | sort -snr | cut -d ' ' -f 2 | tr '\n' ' ')
    usage=${usage:0:256}
    set_tag ivol:usage "${usage% *}" || return
  fi
  last_coarse=$coarse next_look=$((SECONDS + ${IVOL_USAGE_SECONDS:-60}))
}
