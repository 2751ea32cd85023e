# Publishes every skill under skills/ to ghcr.io/OWNER/skills/NAME, signed as
# this workflow. There is no key and no secret to keep.
#
# Copy this file to .github/workflows/, and set two repository variables:
#   SKILLPKG_REPOSITORY  OWNER/NAME of a repository that holds skillpkg's source
#   SKILLPKG_COMMIT      the full hash of the commit to build
#
# Installers pin this file's path, so renaming it makes a new signer. The names
# of the repository and the workflow go into Sigstore's public log, even if the
# repository is private. GHCR may make a new package private: check its
# visibility after the first run.
name: Publish skills

on:
  push:
    branches: [main]
    paths: ["skills/**"]
  workflow_dispatch:

permissions: {}

# Two runs at once would choose the same next version.
concurrency:
  group: publish-skills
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
      - name: Publish
        working-directory: project
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
        run: skillpkg push skills/ --registry "ghcr.io/$GITHUB_REPOSITORY_OWNER/skills" --keyless --bump patch
