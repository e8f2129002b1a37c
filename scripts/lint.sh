#!/usr/bin/env bash
# Static checks: types on the source, ESLint and Prettier on all code, ShellCheck on all shell.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
bash scripts/setup.sh packages lint
export PATH="$PWD/node_modules/.bin:$PWD/.tools/lint/bin:$PATH"

tsc -p tsconfig.json
eslint --max-warnings 0 .
prettier --log-level warn --check '**/*.{ts,js,mjs}'
git ls-files -z --cached --others --exclude-standard '*.sh' .ci/run | xargs -0 shellcheck --external-sources
echo "Types, ESLint, Prettier and ShellCheck are clean."
