// Dist builds the release archives into a folder. The same commit and Go
// version always give the same bytes.
//
//	go run ./tools/dist [-version V] [-o DIR] [OS/ARCH...]
package main

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"skillpkg/cmd/skillpkg/manual"
)

const everyPlatform = "darwin/amd64 darwin/arm64 linux/amd64 linux/arm64 windows/amd64 windows/arm64"

func main() {
	log.SetFlags(0)
	version := flag.String("version", "", "the version to stamp (default: what git describes)")
	out := flag.String("o", "dist", "the folder to write to")
	flag.Parse()
	platforms := flag.Args()
	if len(platforms) == 0 {
		platforms = strings.Fields(everyPlatform)
	}
	if err := run(*version, *out, platforms); err != nil {
		log.Fatal(err)
	}
}

// A release is what every archive shares.
type release struct {
	version string
	date    time.Time
	files   map[string][]byte
}

func run(version, out string, platforms []string) error {
	r, err := describe(version)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(out, 0o777); err != nil {
		return err
	}
	var checksums strings.Builder
	for _, platform := range platforms {
		name, archive, err := r.archiveFor(platform)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		if err := os.WriteFile(filepath.Join(out, name), archive, 0o666); err != nil {
			return err
		}
		fmt.Fprintf(&checksums, "%x  %s\n", sha256.Sum256(archive), name)
		log.Println(filepath.Join(out, name))
	}
	return os.WriteFile(filepath.Join(out, "checksums.txt"), []byte(checksums.String()), 0o666)
}

func git(args ...string) (string, error) {
	command := exec.Command("git", args...)
	command.Stderr = os.Stderr
	output, err := command.Output()
	return strings.TrimSpace(string(output)), err
}

func describe(version string) (r release, err error) {
	if r.version = version; version == "" {
		if r.version, err = git("describe", "--tags", "--always", "--dirty", "--abbrev=12"); err != nil {
			return r, err
		}
	}
	committed, err := git("log", "-1", "--format=%ct")
	if err != nil {
		return r, err
	}
	seconds, err := strconv.ParseInt(committed, 10, 64)
	if r.date = time.Unix(seconds, 0).UTC(); err != nil {
		return r, err
	}
	if r.files, err = manual.Extras(r.version, r.date); err != nil {
		return r, err
	}
	pages, err := git("ls-files", "README.md", "docs", "examples/workflows")
	for page := range strings.FieldsSeq(pages) {
		if r.files[page], err = os.ReadFile(page); err != nil {
			break
		}
	}
	return r, err
}

func (r release) archiveFor(platform string) (name string, archive []byte, err error) {
	system, processor, _ := strings.Cut(platform, "/")
	scratch, err := os.MkdirTemp("", "skillpkg-dist")
	if err != nil {
		return "", nil, err
	}
	defer os.RemoveAll(scratch)
	binary, extension, pack := "skillpkg", ".tar.gz", packTar
	if system == "windows" {
		binary, extension, pack = "skillpkg.exe", ".zip", packZip
	}
	build := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -w -X main.version="+r.version, "-o", filepath.Join(scratch, binary), "./cmd/skillpkg")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+processor), os.Stderr
	if err := build.Run(); err != nil {
		return "", nil, err
	}
	files := maps.Clone(r.files)
	if files[binary], err = os.ReadFile(filepath.Join(scratch, binary)); err != nil {
		return "", nil, err
	}
	folder := strings.Join([]string{"skillpkg", r.version, system, processor}, "_")
	archive, err = pack(folder, files, r.date)
	return folder + extension, archive, err
}
