#!/bin/sh
# Publishes the example skills, signed, to a scratch registry, installs one by
# range, and restores it from the lock. It writes only to a temporary folder.
# SKILLPKG names a binary to use; without it, one is built from this checkout.
set -eu

examples=$(cd "$(dirname "$0")" && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

if [ -z "${SKILLPKG:-}" ]; then
	echo "Building skillpkg..."
	SKILLPKG=$scratch/skillpkg
	go build -C "$examples/.." -o "$SKILLPKG" ./cmd/skillpkg
fi

export HOME="$scratch/home" COSIGN_PASSWORD=example
unset XDG_CONFIG_HOME XDG_DATA_HOME XDG_CACHE_HOME SKILLPKG_REGISTRY SKILLPKG_CACHE_DIR

skillpkg() {
	printf '\n$ skillpkg %s\n' "$*"
	"$SKILLPKG" "$@"
}

enter() {
	printf '\n# %s\n' "$2"
	mkdir -p "$scratch/$1"
	cd "$scratch/$1"
}

enter publisher "A team signs and publishes its skills."
cp -R "$examples/skills" skills
skillpkg keygen
skillpkg push skills/ --key skillpkg.key

enter project "A project trusts that key, and installs by range."
skillpkg trust local --key ../publisher/skillpkg.pub
skillpkg install pdf@^1
skillpkg list --tree

enter clone "A fresh clone, with an empty cache, restores the same bytes."
cp ../project/skillpkg.toml ../project/skillpkg.lock .
export SKILLPKG_CACHE_DIR="$scratch/empty-cache"
skillpkg install --locked
skillpkg verify
diff -r ../project/.agents/skills .agents/skills
