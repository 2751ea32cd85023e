# Publishes every skill under skills/ to ghcr.io/OWNER/skills/NAME, signed as
# this workflow. There is no key and no secret to keep. Run it by hand to yank or
# deprecate: installers trust this workflow, so a recall from another would not count.
#
# Copy this file to .github/workflows/, and set two repository variables:
#   SKILLPKG_REPOSITORY  OWNER/NAME of a public repository that holds skillpkg's source
#   SKILLPKG_COMMIT      the full hash of the commit to build
#
# Installers pin this file's path and the default branch, so renaming either
# makes a new signer. The names of the repository and the workflow go into
# Sigstore's public log, even if the repository is private. GHCR may make a new
# package private: check its visibility after the first run.
name: Publish skills

on:
  push:
    branches: [main]
    paths: ["skills/**"]
  workflow_dispatch:
    inputs:
      action:
        description: What to do
        type: choice
        options: [publish, yank, undo yank, deprecate, undo deprecate]
        default: publish
      skill:
        description: The skill and versions to recall, such as pdf@1.2.0
        type: string
      reason:
        description: Why, for those who install
        type: string

permissions: {}

# Pushes go out in order. A recall has a queue of its own, since GitHub drops a
# waiting run when the next one joins it.
concurrency:
  group: ${{ inputs.skill && github.run_id || 'publish-skills' }}
  cancel-in-progress: false

jobs:
  publish:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
      packages: write # to push to GHCR
      id-token: write # to sign as this workflow
    steps:
      - name: Check that skillpkg is pinned
        env:
          REPOSITORY: ${{ vars.SKILLPKG_REPOSITORY }}
          COMMIT: ${{ vars.SKILLPKG_COMMIT }}
        run: |
          if [[ -z "$REPOSITORY" || ! "$COMMIT" =~ ^[0-9a-f]{40}$ ]]; then
            echo "::error::Set the variables SKILLPKG_REPOSITORY and SKILLPKG_COMMIT (a full hash)."
            exit 1
          fi

      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          repository: ${{ vars.SKILLPKG_REPOSITORY }}
          ref: ${{ vars.SKILLPKG_COMMIT }}
          path: skillpkg
          persist-credentials: false

      - uses: actions/setup-go@924ae3a1cded613372ab5595356fb5720e22ba16 # v6.5.0
        with:
          go-version: "1.26"
          check-latest: true
          cache: false # a job that signs should build from source alone

      - name: Build skillpkg
        working-directory: skillpkg
        run: go install ./cmd/skillpkg

      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          path: project
          persist-credentials: false

      # A skill whose files are unchanged keeps its version. Each artifact
      # records this repository as its source, which links the package to it.
      - name: Publish or recall
        working-directory: project
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
          ACTION: ${{ inputs.action || 'publish' }}
          SKILL: ${{ inputs.skill }}
          REASON: ${{ inputs.reason }}
          DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        run: |
          flags=(--registry "ghcr.io/$GITHUB_REPOSITORY_OWNER/skills" --keyless)
          if [[ "$ACTION" == publish && -n "$SKILL" || "$ACTION" != publish && -z "$SKILL" ]]; then
            echo "::error::Name a skill for a yank or a deprecation, and none to publish."
            exit 1
          fi
          if [[ "$GITHUB_REF" != "refs/heads/$DEFAULT_BRANCH" ]]; then
            echo "::error::Run this from the default branch: installers trust no other."
            exit 1
          fi
          case "$ACTION" in
            publish) skillpkg push skills/ "${flags[@]}" --bump patch ;;
            undo*) skillpkg "${ACTION#undo }" "${flags[@]}" --undo -- "$SKILL" ;;
            *) skillpkg "$ACTION" "${flags[@]}" --reason="$REASON" -- "$SKILL" ;;
          esac
