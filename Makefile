.PHONY: build test docs demo bench dist

build:
	CGO_ENABLED=0 go build -o skillpkg ./cmd/skillpkg

test:
	go test ./...

# Rewrites docs/commands.md, and the output that the manual shows.
docs:
	go test ./cmd/skillpkg/manual -run Reference -update
	go test ./cmd/skillpkg -count=1 -run TestGuides -update-guides

# Records the README's picture from the real program. Needs tmux.
demo: build
	go run ./tools/record -binary ./skillpkg -o docs/demo.svg

# Needs cosign, oras and tar on PATH. docs/performance.md has the method.
bench: build
	go run ./tools/bench -binary ./skillpkg

# VERSION defaults to what git describes.
dist:
	rm -rf dist
	go run ./tools/dist -version "$(VERSION)"
