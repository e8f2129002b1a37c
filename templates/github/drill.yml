# Copy to .github/workflows/, and copy templates/drill/drill.yaml to the root of the repository and adapt it.
# It expects cdktf-instance-volumes in package.json, and these repository variables:
#   AWS_REGION      the region of the backups
#   AWS_DRILL_ROLE  the ARN of a role that may apply drill.yaml, with the policies of `ivol schema iam restore` and `status`
#   DRILL_FROM      the group whose backup to restore, such as prod/db
#   DRILL_CHECK     optional: a command to run here once the restored group is ready
name: Restore drill

on:
  schedule:
    - cron: "43 4 * * 2"
  workflow_dispatch:

permissions:
  contents: read
  id-token: write

concurrency:
  group: ivol-drill

defaults:
  run:
    shell: bash

env:
  DRILL: node_modules/cdktf-instance-volumes/templates/drill/drill.sh

jobs:
  drill:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: hashicorp/setup-terraform@v3
        with:
          terraform_wrapper: false
      - run: npm ci
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.AWS_DRILL_ROLE }}
          aws-region: ${{ vars.AWS_REGION }}

      - name: Drill
        timeout-minutes: 120
        env:
          FROM: ${{ vars.DRILL_FROM }}
          CHECK: ${{ vars.DRILL_CHECK }}
        run: PATH="$PWD/node_modules/.bin:$PATH" bash "$DRILL" drill.yaml "$FROM" "$CHECK" | tee -a "$GITHUB_STEP_SUMMARY"

      # The script destroys the group itself. This is for a step that was killed, or whose credentials have expired.
      - uses: aws-actions/configure-aws-credentials@v4
        if: failure() || cancelled()
        with:
          role-to-assume: ${{ vars.AWS_DRILL_ROLE }}
          aws-region: ${{ vars.AWS_REGION }}
          unset-current-credentials: true
      - name: Destroy
        if: failure() || cancelled()
        run: bash "$DRILL" --destroy
