package skill

import (
	"archive/zip"
	"bytes"
	"io"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func exported(trees map[Name]*Tree) []byte {
	var data bytes.Buffer
	must(0, WriteZip(&data, trees))
	return data.Bytes()
}

func twoSkills() map[Name]*Tree {
	return map[Name]*Tree{
		"pdf": must(NewTree([]File{{Path: "skill.md", Data: []byte("\ufeff" + plainMain)}, {Path: "scripts/run.sh", Data: []byte("#!/bin/sh\n")}})),
		"技能":  treeOf(strings.Replace(plainMain, "pdf", "技能", 1)),
	}
}

// uploaded returns each top-level folder's SKILL.md. Both hosts take only such
// folders, and refuse links and paths that escape.
func uploaded(t *testing.T, data []byte) map[string][]byte {
	mains := map[string][]byte{}
	archive := must(zip.NewReader(bytes.NewReader(data), int64(len(data))))
	for _, file := range archive.File {
		folder, _, _ := strings.Cut(file.Name, "/")
		// Python reads a name without the UTF-8 flag as code page 437.
		if !filepath.IsLocal(file.Name) || !file.Mode().IsRegular() || file.NonUTF8 {
			t.Errorf("%q would be refused or misread", file.Name)
		}
		mains[folder] = must(io.ReadAll(must(archive.Open(folder + "/SKILL.md"))))
	}
	if len(mains) != 2 {
		t.Errorf("got %d skills", len(mains))
	}
	return mains
}

func TestAstrBotTakesTheZip(t *testing.T) {
	wordCharacters := regexp.MustCompile(`^[\pL\pN_.-]+$`)
	for folder, main := range uploaded(t, exported(twoSkills())) {
		if !wordCharacters.MatchString(folder) || !bytes.HasPrefix(main, []byte("---\n")) {
			t.Errorf("%q would be refused, or have no description", folder)
		}
	}
	wantError(t, WriteZip(io.Discard, map[Name]*Tree{"c++": treeOf(plainMain)}), "AstrBot refuses")
}

func TestQwenPawTakesTheZip(t *testing.T) {
	for folder, main := range uploaded(t, exported(twoSkills())) {
		if front, problems := ParseFrontMatter(main); len(problems) > 0 || string(must(front.Name())) != folder {
			t.Errorf("%q would be renamed, or fail to register: %v", folder, problems)
		}
	}
}

func TestQwenPawSizeLimits(t *testing.T) {
	if testing.Short() {
		t.Skip("compresses 400 MiB")
	}
	zeros, noise := make([]byte, 1<<20), make([]byte, 1<<20)
	must(rand.NewChaCha8([32]byte{}).Read(noise))
	for _, c := range []struct {
		size  int
		block []byte
		want  string
	}{
		{maxUnpackedBytes, zeros, ""}, {maxUnpackedBytes + 1, zeros, "more than 200 MiB"},
		{maxUploadBytes - 1<<20, noise, ""}, {maxUploadBytes, noise, "longer than 100 MiB"},
	} {
		var data bytes.Buffer
		err := WriteZip(&data, map[Name]*Tree{"pdf": treeOf("", bulk(c.size, c.block)...)})
		if wantError(t, err, c.want); err != nil && data.Len() > 0 {
			t.Error("part of the zip was written")
		}
	}
}

func TestZipIsRepeatable(t *testing.T) {
	data := exported(twoSkills())
	var listing []string
	for _, file := range must(zip.NewReader(bytes.NewReader(data), int64(len(data)))).File {
		listing = append(listing, file.Mode().String()+file.Modified.UTC().Format(" 2006 ")+file.Name)
	}
	want := []string{"-rw-r--r-- 1980 pdf/SKILL.md", "-rwxr-xr-x 1980 pdf/scripts/run.sh", "-rw-r--r-- 1980 技能/SKILL.md"}
	if !slices.Equal(listing, want) || !bytes.Equal(data, exported(twoSkills())) {
		t.Errorf("got %q", listing)
	}
}

func TestZipNames(t *testing.T) {
	tree := treeOf(plainMain)
	wantError(t, WriteZip(io.Discard, nil), "no SKILL.md")
	wantError(t, WriteZip(io.Discard, map[Name]*Tree{"..": tree}), "leads out")
	wantError(t, WriteZip(io.Discard, map[Name]*Tree{"pdf": tree, "PDF": tree}), "share a folder")
}
