# How steps run, wait, fail and report.

# attempt STEP...
# Runs the steps in a subshell, so that a failure ends only this volume. Never call it in a condition, where bash
# would switch errexit off for all of them.
attempt() {
  set +e
  (
    set -e
    trap '(($? == 0)) || record "$severity" "${reason:-$BASH_COMMAND}"' EXIT
    for step; do "$step"; done
  )
  failed=$((failed || $?))
  set -e
}

# record STATE DETAIL: one line for the journal and for `status`.
record() {
  local line="$name: $1: ${2//$'\n'/ }"
  echo "$line" >"$work/${name//\//_}.status"
  echo "$line"
  mark_for_healer "$1"
}

fail() {
  reason=$*
  exit 1
}

# act COMMAND...
# Everything that changes a disk goes through here, which is what keeps a dry run dry.
act() {
  echo "$name: ${dry_run:+would }run: $*"
  [[ $dry_run ]] || reply=$("$@" 2>&1) || because "$1 failed: $reply"
}

# Like fail, but the caller may try again.
because() {
  status=$?
  reason=${1:0:500}
  return 1
}

# await DEADLINE COMMAND...
# The deadline counts from the start of the run, so eight missing disks take no longer than one. A volume whose turn
# comes after it still gets three tries.
await() {
  local tries=0
  passing=${may_pass-}
  until "${@:2}"; do
    ((++tries < 3 || SECONDS < $1)) || fail "$reason (waited $1 s)"
    ((tries > 1)) || echo "$name: waiting: $reason"
    sleep "$((tries < 9 ? tries / 3 : 4)).$((RANDOM % 8 + 2))"
  done
  reason=
  passing=
}

# require PROGRAM PACKAGE
# It does not wait, since the user's script that installs the package runs only afterwards. The healer tries again.
require() {
  hash "$1" 2>/dev/null && return
  passing=1
  fail "$1 is not installed: add $2 to packages in a text/cloud-config part of additionalUserData"
}

# extract TEXT REGEX: prints the first group.
extract() {
  [[ $1 =~ $2 ]] && echo "${BASH_REMATCH[1]}"
}
