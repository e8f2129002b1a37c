#!/usr/bin/env bash
# Runs one Jest project, or all but `long`, after installing what it needs. Further arguments go to Jest.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

declare -A needs=([unit]="release lint" [cluster]="release aws iam kubernetes" [e2e]="providers release aws iam node-lts cdktn browser prometheus" [guest]="release aws iam kubernetes")
needs[long]="release aws iam kubernetes qemu kubelet ceph"
projects=(unit cluster e2e guest)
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
node_modules/.bin/jest --runInBand "$@" --selectProjects "${projects[@]}"
