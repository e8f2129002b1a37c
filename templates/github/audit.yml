# Copy to .github/workflows/ of a private repository: the issue names accounts, volumes and tags.
# It expects cdktf-instance-volumes in package.json, and these repository variables:
#   AWS_REGION       any region
#   AWS_AUDIT_ROLE   the ARN of a role with the policy of `ivol schema iam audit`; with a member role, add `--role NAME`
#   AWS_MEMBER_ROLE  optional: the name of the role to assume in each account of the organisation
#   AUDIT_TAG        optional: a tag key to sum by, such as team
name: Audit volumes

on:
  schedule:
    - cron: "17 6 * * 1"
  workflow_dispatch:

permissions:
  contents: read
  id-token: write
  issues: write

concurrency:
  group: ivol-audit

defaults:
  run:
    shell: bash

jobs:
  audit:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci
      - uses: aws-actions/configure-aws-credentials@v4
        with:
          role-to-assume: ${{ vars.AWS_AUDIT_ROLE }}
          aws-region: ${{ vars.AWS_REGION }}

      # Exit 1 is a finding, and goes into the issue. Exit 2 fails the job too.
      - name: Audit
        id: audit
        env:
          MEMBER_ROLE: ${{ vars.AWS_MEMBER_ROLE }}
          TAG: ${{ vars.AUDIT_TAG }}
        run: |
          options=(--all-regions --prices live)
          if [[ -n $MEMBER_ROLE ]]; then options+=(--org --role "$MEMBER_ROLE"); fi
          if [[ -n $TAG ]]; then options+=(--by-tag "$TAG"); fi
          code=0 page_code=0
          npx --no -- ivol audit "${options[@]}" --format markdown > audit.md || code=$?
          npx --no -- ivol audit "${options[@]}" --format html > audit.html || page_code=$?
          echo "code=$code" >> "$GITHUB_OUTPUT"
          ((code < 2 && page_code < 2))

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: audit
          path: audit.html

      # Also after a failure, so that last week's figures never stand for this week's.
      - name: Update the issue
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          CODE: ${{ steps.audit.outputs.code }}
        run: |
          if [[ ! -s audit.md ]]; then echo '**The audit could not run. See its log.**' > audit.md; fi
          {
            echo '<!-- ivol-audit -->'
            echo "As of $(date -u +%F). [The run]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID) has the report as a page."
            echo
            # An issue holds 65,536 characters.
            awk '(size += length + 1) > 60000 { print "\nThe rest is only in that report."; exit } 1' audit.md
          } > issue.md
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours='.[] | select(.pull_request == null and (.body // "" | startswith("<!-- ivol-audit -->"))) | .number'
          issue=$(gh api --paginate "$issues?state=all&creator=github-actions%5Bbot%5D&direction=asc" --jq "$ours" | tail -n 1)
          if [[ -z $issue ]]; then
            gh api --silent "$issues" --raw-field title='Idle EBS storage' --field body=@issue.md
          elif [[ $CODE == 0 ]]; then
            gh api --silent --method PATCH "$issues/$issue" --field body=@issue.md
          else
            gh api --silent --method PATCH "$issues/$issue" --field body=@issue.md --raw-field state=open
          fi
