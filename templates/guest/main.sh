# The guest program's commands. src/bootstrap joins the files of this folder, adds the group's volumes and the
# functions prepare_volumes, register_volumes, tag_volumes, hand_over_volumes and configure_host, and leaves out
# the functions that nothing calls.
#
# It reads lines, not shell: a function opens with "name() {" and closes with "}" in the first column, a comment has
# its line to itself, and no string spans lines. The lines between "# if FEATURE" and "# end" are left out for a group
# that does not declare that feature, and must be harmless to a group that gets them anyway.

((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404)) || { echo "ivol needs bash 4.4 or later" >&2 && exit 2; }
set -euo pipefail
export LC_ALL=C PATH=$PATH:/usr/sbin:/sbin
RUN=/run/ivol
STATE=/var/lib/ivol
name=ivol reason='' severity=failed failed=0 dry_run=''

main() {
  # shellcheck source=/dev/null
  [[ ! -e /etc/ivol/env ]] || . /etc/ivol/env
  ((EUID == 0)) || usage
  work=$RUN/${1-}
  case ${1-} in
    install) install_program ;;
    status) show_status ;;
    prepare | dry-run)
      [[ $1 == prepare ]] || dry_run=1
      # The healer names the volumes that are due, and comes back soon, so they get short waits.
      due=${2-}
      [[ -z $due ]] || export IVOL_DISK_SECONDS=10 IVOL_ATTACH_SECONDS=0
      # if hand-over
      [[ $due$dry_run ]] || lock_whole_run
      # end
      begin
      prepare_volumes
      # if hand-over
      [[ $dry_run ]] || bash "$0" hand-over || :
      # end
      : >"$work/ended"
      # if state
      save_result
      # end
      ;;
    register)
      begin
      register_volumes
      # if state
      save_result
      # end
      ;;
    tag)
      begin
      tag_volumes
      ;;
    # if state
    report)
      begin
      report_state
      ;;
    # end
    # if hand-over
    hand-over)
      lock
      hand_over_volumes
      ;;
    guard)
      lock_whole_run
      work=$RUN/hand-over
      lock
      guard "$2"
      ;;
    # end
    heal) heal_volumes ;;
    *) usage ;;
  esac
  exit "$failed"
}

usage() {
  echo "Usage, as root: ivol-guest status|dry-run|prepare|register|tag" >&2
  exit 2
}

# Children inherit the lock, so a mkfs that outlives a killed run keeps the next one waiting.
lock() {
  install -d -m 700 "$RUN" "$work"
  exec 9>"$work/.lock"
  flock 9
}

# A whole run of prepare forgets each volume until it has found it again, so a guard waits for its end.
lock_whole_run() {
  work=$RUN/whole-run lock
  exec 8>&9
}

# Takes the command's lock and forgets its last run.
begin() {
  lock
  # The volumes that are not due keep their states and claims.
  [[ -z $due ]] || { rm -f "$work/attachments" && return; }
  rm -f "$work/"*
}

# The unit's own state tells of a run that was killed, or is still waiting for a disk.
show_status() {
  reply=$(
    echo "ivol.service: $(systemctl is-active ivol)"
    cat "$RUN/"{prepare,hand-over,register,tag}/*.status 2>/dev/null
  ) || :
  echo "$reply"
  [[ ! $reply =~ :\ (failed|activating) ]] || failed=1
}

install_program() {
  install -D "$0" /usr/local/sbin/ivol-guest
  configure_host
  systemctl daemon-reload
  systemctl restart ivol.service || failed=1
  show_status
}

# install_unit NAME TEXT
install_unit() {
  echo "$2" >"/etc/systemd/system/$1"
  [[ $1 == *@.* ]] || systemctl -q --no-reload enable "$1"
}
