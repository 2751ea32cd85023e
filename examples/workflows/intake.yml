# Keeps a team's registry in step with upstream. Once a week it opens one pull
# request, whose text says what each skill can newly do. When the lock changes on
# the default branch, it publishes what that pins, signed as this workflow.
#
# Copy this file to .github/workflows/ of a project whose skillpkg.toml has a
# [publish] table with the registry and keyless = true. Fill in OWNER/skillpkg@COMMIT
# as for install.yml, and allow pull requests as for update.yml. Protect the default
# branch: what is merged there is signed.
name: Take in skills

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:
  push:
    branches: [main]
    paths: [skillpkg.toml, skillpkg.lock]

permissions: {}

concurrency:
  group: intake-${{ github.event_name == 'push' }}
  cancel-in-progress: false

jobs:
  propose:
    if: github.event_name != 'push'
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: write # to push the branch
      pull-requests: write
      packages: read
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false

      - uses: OWNER/skillpkg@0000000000000000000000000000000000000000
        with:
          install: "false"

      # One refused skill must not keep the others back, so it fails the job
      # only after the pull request is open.
      - name: Update
        id: update
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: |
          status=0
          skillpkg update --keep-going --summary "$RUNNER_TEMP/summary.md" || status=$?
          echo "status=$status" >>"$GITHUB_OUTPUT"
          if [[ ! -f "$RUNNER_TEMP/summary.md" ]]; then
            exit "$status"
          fi
          cat "$RUNNER_TEMP/summary.md" >>"$GITHUB_STEP_SUMMARY"

      - name: Open the pull request
        shell: bash
        env:
          GH_TOKEN: ${{ secrets.SKILLPKG_UPDATE_TOKEN || github.token }}
          BRANCH: skillpkg/intake
          BOT: 41898282+github-actions[bot]@users.noreply.github.com
        run: |
          if git diff --quiet -- skillpkg.toml skillpkg.lock; then
            echo "There is nothing to update."
            exit 0
          fi
          git switch --quiet --create "$BRANCH"
          git add --all
          git -c user.name="github-actions[bot]" -c user.email="$BOT" commit --quiet --message "Take in new releases"

          gh auth setup-git
          number=$(gh pr list --head "$BRANCH" --json number,isCrossRepository --jq 'map(select(.isCrossRepository | not))[0].number // ""')
          previous=$(git ls-remote origin "refs/heads/$BRANCH" | cut -f1)
          if [[ -n "$number" && -n "$previous" ]]; then
            git fetch --quiet --depth 1 origin "$BRANCH"
            if [[ "$(git log -1 --format=%ce FETCH_HEAD)" != "$BOT" ]]; then
              echo "::warning::Someone has pushed to $BRANCH, so pull request $number is left as it is."
              exit 0
            fi
            if git diff --quiet FETCH_HEAD HEAD; then
              echo "Pull request $number has these updates already."
              exit 0
            fi
          fi
          git push --quiet --force-with-lease="$BRANCH:$previous" origin "$BRANCH"
          if [[ -n "$number" ]]; then
            gh pr edit "$number" --body-file "$RUNNER_TEMP/summary.md"
          else
            gh pr create --head "$BRANCH" --base "$GITHUB_REF_NAME" --title "Take in new releases" --body-file "$RUNNER_TEMP/summary.md"
          fi

      - name: Fail if a skill was left out
        if: steps.update.outputs.status != '0'
        run: |
          echo "::error::Some skills could not be updated. The summary says why."
          exit 1

  publish:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
      packages: write # to push to GHCR
      id-token: write # to sign as this workflow
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          persist-credentials: false

      - uses: OWNER/skillpkg@0000000000000000000000000000000000000000
        with:
          install: "false"

      - name: Publish
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: |
          skillpkg push --locked --summary "$RUNNER_TEMP/releases.md"
          cat "$RUNNER_TEMP/releases.md" >>"$GITHUB_STEP_SUMMARY"
