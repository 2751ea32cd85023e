name: Install skills with skillpkg
description: Builds skillpkg from this commit, and installs exactly the skills in skillpkg.lock.

inputs:
  working-directory:
    description: The folder that holds skillpkg.toml and skillpkg.lock.
    default: .
  install:
    description: Set it to "false" to get only the command and its cache.
    default: "true"
  token:
    description: A token for private packages and repositories. It is offered to ghcr.io and github.com alone.
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - name: Name the caches
      id: keys
      shell: bash
      env:
        PROJECT: ${{ inputs.working-directory }}
        INSTALL: ${{ inputs.install }}
      run: |
        if [[ "$INSTALL" != true && "$INSTALL" != false ]]; then
          echo '::error::The input "install" must be "true" or "false".'
          exit 1
        fi
        # Both folders lie outside the project: the cache holds verdicts, which
        # a pull request must not be able to commit.
        echo "$RUNNER_TEMP/skillpkg-bin" >>"$GITHUB_PATH"
        echo "SKILLPKG_CACHE_DIR=$RUNNER_TEMP/skillpkg-cache" >>"$GITHUB_ENV"

        # hash_of prints one hash for the files that find's arguments select.
        hash_of() { find . "$@" -type f -print0 | LC_ALL=C sort -z | xargs -0 cat | git hash-object --stdin; }
        source=$(cd "$GITHUB_ACTION_PATH" && hash_of -not -path './.git/*')
        lock=$(cd "$PROJECT" && hash_of -maxdepth 1 \( -name skillpkg.toml -o -name skillpkg.lock \))
        {
          echo "command=skillpkg-$RUNNER_OS-$RUNNER_ARCH-$source"
          echo "lock=$lock"
          echo "toolchain=${GOTOOLCHAIN-}"
        } >>"$GITHUB_OUTPUT"

    - uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      id: built
      with:
        path: ${{ runner.temp }}/skillpkg-bin
        key: command-${{ steps.keys.outputs.command }}

    - uses: actions/setup-go@924ae3a1cded613372ab5595356fb5720e22ba16 # v6.5.0
      if: steps.built.outputs.cache-hit != 'true'
      with:
        go-version: "1.26"
        cache: false

    - name: Build skillpkg
      if: steps.built.outputs.cache-hit != 'true'
      shell: bash
      env:
        JOBS_TOOLCHAIN: ${{ steps.keys.outputs.toolchain }}
      run: |
        # setup-go has set this for the whole job. Go takes an empty value for none.
        echo "GOTOOLCHAIN=$JOBS_TOOLCHAIN" >>"$GITHUB_ENV"
        cd "$GITHUB_ACTION_PATH"
        # The cached command must run whichever C library a runner has.
        CGO_ENABLED=0 GOBIN=$RUNNER_TEMP/skillpkg-bin go install -buildvcs=false ./cmd/skillpkg

    - uses: actions/cache@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/skillpkg-cache
        key: skills-${{ runner.os }}-${{ steps.keys.outputs.lock }}-${{ steps.keys.outputs.command }}
        # An older cache may hold bytes that a site no longer serves.
        restore-keys: |
          skills-${{ runner.os }}-${{ steps.keys.outputs.lock }}-
          skills-${{ runner.os }}-

    - name: Install
      if: inputs.install == 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
      run: skillpkg install --locked
