#!/usr/bin/env bash
# Proves that a group's newest backup can be restored. It restores the backup into a scratch group, waits until that
# group is ready, runs your check, and destroys the group again, also after a failure.
#
#   drill.sh MANIFEST CLUSTER/GROUP [CHECK]    MANIFEST declares the scratch group, and CLUSTER/GROUP is the original
#   drill.sh --destroy                         finishes the teardown of a run that was killed
#
# The check gets IVOL_CLUSTER and IVOL_GROUP of the scratch group. DRILL_WAIT is how long the group may take to be ready,
# and TERRAFORM may name tofu. The state is always local and in .drill/, so that no destroy can reach another stack.
set -euo pipefail

readonly folder=.drill
terraform_in_folder() { "${TERRAFORM:-terraform}" -chdir="$folder" "$@" -input=false -no-color >&2; }

destroy() {
  [[ -d $folder ]] || return 0
  if [[ -f $folder/terraform.tfstate ]] && ! terraform_in_folder destroy -auto-approve; then
    echo "The scratch group is not destroyed, and is still billed. Keep $folder, and run: $0 --destroy"
    exit 2
  fi
  rm -rf "$folder"
}

# field FILE EXPRESSION: prints a JavaScript expression about the JSON in the file, which it knows as `it`.
field() { node -p "const it = JSON.parse(fs.readFileSync(process.argv[1], 'utf8')); $2" "$1"; }

fail() {
  echo "The drill failed: $1"
  exit 1
}

restore() {
  local manifest=$1 original=$2 copy="$folder/drill.yaml"
  cp "$manifest" "$copy"
  if ! ivol restore "$copy" --group "${original#*/}" --from "$original" --yes --format json >"$folder/restore.json"; then
    fail "no backup of $original could be chosen."
  fi
  IVOL_CLUSTER=$(field "$folder/restore.json" it.cluster)
  IVOL_GROUP=${original#*/}
  export IVOL_CLUSTER IVOL_GROUP
  field "$folder/restore.json" '"Backup: " + it.restorePoint + ", " + Math.round((Date.now() - Date.parse(it.restorePoint)) / 6e4) + " minutes old."'
  field "$folder/restore.json" 'it.notes.join("\n")'
  ivol synth "$copy" --out "$folder" >&2
  if grep -Eiq '"aws_dlm_lifecycle_policy"|"aws_rbin_rule"|"final_snapshot": *true|"delete_on_termination": *"?false' "$folder/ivol.tf.json"; then
    fail "$manifest would leave something that is billed. Remove backup, undelete and deleteOnTermination: false, and give each persistent volume finalSnapshot: false."
  fi
}

drill() {
  local check=${3:-true}
  destroy
  mkdir "$folder"
  trap destroy EXIT
  trap 'exit 2' INT TERM
  SECONDS=0
  restore "$1" "$2"
  { terraform_in_folder init && terraform_in_folder apply -auto-approve; } || fail "the apply did not finish."
  ivol status --cluster "$IVOL_CLUSTER" --group "$IVOL_GROUP" --wait "${DRILL_WAIT:-30m}" --full-at 100 >&2 ||
    fail "the restored group did not become ready."
  bash -c "$check" >&2 || fail "your check did not pass."
  echo "The drill passed. Time to recover: $SECONDS seconds."
}

if [[ ${1:-} == --destroy ]]; then
  destroy
elif (($# == 2 || $# == 3)) && [[ $2 == ?*/?* ]]; then
  drill "$@"
else
  echo "Usage: $0 MANIFEST CLUSTER/GROUP [CHECK]" >&2
  exit 2
fi
