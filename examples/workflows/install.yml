# Installs exactly the skills in skillpkg.lock. It fails if the lock is stale,
# or if a skill is not signed as the rules in skillpkg.toml say.
#
# Copy this file to .github/workflows/, and set two repository variables:
#   SKILLPKG_REPOSITORY  OWNER/NAME of a repository that holds skillpkg's source
#   SKILLPKG_COMMIT      the full hash of the commit to build
name: Install skills

on:
  push:
    branches: [main]
  pull_request:

permissions: {}

jobs:
  install:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: read
      packages: read # for private packages that grant this repository access
    env:
      # Beside the project, never in it: the cache holds verdicts, which a pull
      # request must not be able to commit.
      SKILLPKG_CACHE_DIR: ${{ github.workspace }}/skillpkg-cache
      SKILLPKG_REPOSITORY: ${{ vars.SKILLPKG_REPOSITORY }}
      SKILLPKG_COMMIT: ${{ vars.SKILLPKG_COMMIT }}
    steps:
      - name: Check that skillpkg is pinned
        run: |
          if [[ -z "$SKILLPKG_REPOSITORY" || ! "$SKILLPKG_COMMIT" =~ ^[0-9a-f]{40}$ ]]; then
            echo "::error::Set the variables SKILLPKG_REPOSITORY and SKILLPKG_COMMIT (a full hash)."
            exit 1
          fi

      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          repository: ${{ env.SKILLPKG_REPOSITORY }}
          ref: ${{ env.SKILLPKG_COMMIT }}
          path: skillpkg
          persist-credentials: false

      - uses: actions/setup-go@924ae3a1cded613372ab5595356fb5720e22ba16 # v6.5.0
        with:
          go-version: "1.26"
          cache-dependency-path: skillpkg/go.sum

      - name: Build skillpkg
        working-directory: skillpkg
        run: go install ./cmd/skillpkg

      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6.0.2
        with:
          path: project
          persist-credentials: false

      - uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: ${{ env.SKILLPKG_CACHE_DIR }}
          key: skillpkg-${{ runner.os }}-${{ env.SKILLPKG_COMMIT }}-${{ hashFiles('project/skillpkg.lock', 'project/skillpkg.toml') }}
          restore-keys: skillpkg-${{ runner.os }}-${{ env.SKILLPKG_COMMIT }}-

      - name: Install
        working-directory: project
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
        run: skillpkg install --locked
