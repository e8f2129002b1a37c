#!/usr/bin/env bash
# Runs one Jest project, or all but `long`, after installing what it needs. Further arguments go to Jest.
# Two suites run side by side, unless IVOL_TEST_WORKERS gives another number.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# The sets of scripts/setup.sh that each project needs. `unit` needs no git history, so it runs in a shallow clone.
declare -A needs=(
  [unit]="lint"
  [upgrade]="releases"
  [cluster]="releases aws iam kubernetes"
  [e2e]="releases aws aws-cli iam kubernetes providers node-lts cdktn browser prometheus"
  [guest]="releases aws iam kubernetes"
  [long]="releases aws iam kubernetes qemu kubelet ceph"
)
projects=(unit upgrade cluster e2e guest)
if [[ -n "${1:-}" && -n "${needs[$1]:-}" ]]; then
  projects=("$1")
  shift
fi

for project in "${projects[@]}"; do
  read -ra sets <<<"${needs[$project]}"
  bash scripts/setup.sh "${sets[@]}"
done
npm run --silent build

# The suites add a line to this file for each test whose public file is absent.
IVOL_LEFT_OUT=$(mktemp)
export IVOL_LEFT_OUT
trap 'echo "Left out for lack of public data: $(wc -l <"$IVOL_LEFT_OUT") tests." >&2; rm -f "$IVOL_LEFT_OUT"' EXIT
node_modules/.bin/jest --maxWorkers "${IVOL_TEST_WORKERS:-2}" "$@" --selectProjects "${projects[@]}"
