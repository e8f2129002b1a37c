# Copy to .github/workflows/. It expects cdktf-instance-volumes in package.json, and two repository variables:
# AWS_REGION, and AWS_PLAN_ROLE, a role that may plan and has the policy that `ivol schema iam review` prints.
#
# To accept a loss or a disruption, add a line to the pull request's description: ivol-allow: ADDRESS[:DEVICE]
name: Review volumes

on:
  pull_request:
    types: [opened, edited, synchronize, reopened]

permissions:
  contents: read
  id-token: write
  pull-requests: write

concurrency:
  group: ivol-review-${{ github.event.pull_request.number }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 20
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
          role-to-assume: ${{ vars.AWS_PLAN_ROLE }}
          aws-region: ${{ vars.AWS_REGION }}

      # With plain Terraform, drop the synth and loop over your root modules.
      - name: Plan
        run: |
          npx --no -- cdktf synth
          mkdir -p plans
          for stack in cdktf.out/stacks/*/; do
            terraform -chdir="$stack" init -input=false
            terraform -chdir="$stack" plan -input=false -lock=false -out=tfplan
            terraform -chdir="$stack" show -json tfplan > "plans/$(basename "$stack").json"
          done

      - name: Review
        env:
          DESCRIPTION: ${{ github.event.pull_request.body }}
        run: |
          allow=()
          while IFS= read -r loss; do
            allow+=(--allow "$loss")
          done < <(sed -nE 's/[[:space:]]+$//; s/^ivol-allow:[[:space:]]*(.+)/\1/p' <<< "$DESCRIPTION")
          npx --no -- ivol review plans/*.json --live --format markdown "${allow[@]}" > review.md

      # Also after a failure, so that an earlier commit's verdict never stands for this one.
      - name: Comment
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.number }}
        run: |
          if [[ ! -s review.md ]]; then
            printf '%s\n' '<!-- ivol-review -->' '### ❌ The plan could not be reviewed. See the log of this check.' > review.md
          fi
          cat review.md >> "$GITHUB_STEP_SUMMARY"
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith("<!-- ivol-review -->"))) | .id'
          comment=$(gh api --paginate "$issues/$PULL_REQUEST/comments" --jq "$ours" | tail -n 1)
          if [[ -n $comment ]]; then
            gh api --silent --method PATCH "$issues/comments/$comment" --field body=@review.md
          else
            gh api --silent "$issues/$PULL_REQUEST/comments" --field body=@review.md
          fi
