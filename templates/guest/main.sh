# The guest bootstrap's commands. src/bootstrap joins the files of this folder, adds the group's volumes and the
# functions prepare_volumes, register_volumes, tag_volumes and install_units, and leaves out what nothing calls.
#
# The packer reads lines, not shell: a function opens with "name() {" and closes with "}" in the first column, a
# comment has its line to itself, and no string spans lines.

set -euo pipefail
export LC_ALL=C PATH=$PATH:/usr/sbin:/sbin
RUN=/run/ivol
STATE=/var/lib/ivol
name=ivol reason='' failed=0 dry_run=''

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
      begin "$1"
      prepare_volumes
      ;;
    register | tag)
      begin "$1"
      "$1_volumes"
      ;;
    *) usage ;;
  esac
  exit "$failed"
}

usage() {
  echo "Usage, as root: ivol-guest status|dry-run|prepare|register|tag" >&2
  exit 2
}

# Takes the command's lock and forgets its last run. Children inherit the lock, so a mkfs that outlives a killed run
# keeps the next one waiting.
begin() {
  install -d -m 700 "$RUN" "$work"
  exec 9>"$work/.lock"
  flock 9
  rm -f "$work/"*
}

show_status() {
  lines=$(cat "$RUN/"{prepare,register,tag}/*.status 2>/dev/null) || :
  echo "${lines:-Nothing has run since boot.}"
  [[ $lines != *": failed: "* ]] || failed=1
}

install_program() {
  install -D "$0" /usr/local/sbin/ivol-guest
  install_units
  systemctl daemon-reload
  systemctl restart ivol.service || failed=1
  show_status
}

# install_unit NAME LINE...
install_unit() {
  printf '%s\n' "${@:2}" >"/etc/systemd/system/$1"
  systemctl -q --no-reload enable "$1"
}
