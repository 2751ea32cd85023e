package source

import (
	"archive/zip"
	"bytes"
	"compress/flate"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skillpkg/skill"
)

// A member is a zip entry, whose header edit may make untrue.
type member struct {
	name, content string
	mode          fs.FileMode
	edit          func(*zip.FileHeader)
}

func (l layout) members() (members []member) {
	for _, name := range slices.Sorted(maps.Keys(l)) {
		m := member{name: strings.TrimSuffix(name, "*"), content: l[name], mode: 0o644}
		if m.name != name {
			m.mode = 0o755
		}
		if target, isLink := strings.CutPrefix(m.content, "-> "); isLink {
			m.content, m.mode = target, fs.ModeSymlink|0o777
		}
		members = append(members, m)
	}
	return members
}

func zipBytes(members ...member) []byte {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, m := range members {
		size := uint64(len(m.content))
		header := &zip.FileHeader{Name: m.name, CRC32: crc32.ChecksumIEEE([]byte(m.content)), CompressedSize64: size, UncompressedSize64: size}
		if m.mode != 0 {
			header.SetMode(m.mode)
		}
		if m.edit != nil {
			m.edit(header)
		}
		must(must(archive.CreateRaw(header)).Write([]byte(m.content)))
	}
	must(0, archive.Close())
	return data.Bytes()
}

func zipFile(t testing.TB, members ...member) string {
	return filepath.Join(layout{"skills.zip": string(zipBytes(members...))}.folder(t), "skills.zip")
}

func onlyTree(path string) (*skill.Tree, error) {
	skills, err := skillsAt(path)
	if err != nil {
		return nil, err
	}
	return skills[0].Tree()
}

func claiming(size uint64) func(*zip.FileHeader) {
	return func(h *zip.FileHeader) { h.UncompressedSize64 = size }
}

func TestZipsAsPeopleMakeThem(t *testing.T) {
	main, script := mainOf("pdf"), "#!/bin/sh\n"
	want := must(onlyTree(layout{"SKILL.md": main, "scripts/run.sh": script}.folder(t))).Sum()
	for name, c := range map[string]struct {
		files        layout
		path, folder string
	}{
		"at the top":       {layout{"SKILL.md": main, "scripts/run.sh": script}, "", ""},
		"wrapped":          {layout{"pdf/": "", "pdf/SKILL.md": main, "pdf/scripts/": "", "pdf/scripts/run.sh": script}, "pdf", "pdf"},
		"with dots":        {layout{"./": "", "./SKILL.md": main, "./scripts//run.sh": script}, "", ""},
		"with a root":      {layout{"/": "", "SKILL.md": main, "scripts/run.sh": script}, "", ""},
		"by PowerShell":    {layout{`pdf\SKILL.md`: main, `pdf\scripts\`: "", `pdf\scripts\run.sh`: script, `pdf\Thumbs.db`: "x"}, "pdf", "pdf"},
		"by Finder":        {layout{"pdf/SKILL.md": main, "pdf/scripts/run.sh": script, "pdf/.DS_Store": "x", "__MACOSX/pdf/._SKILL.md": "x", "__MACOSX/SKILL.md": "x"}, "pdf", "pdf"},
		"by GitHub":        {layout{"repo-main/what?.md": "x", "repo-main/skills/pdf/skill.md": main, "repo-main/skills/pdf/scripts/run.sh": script}, "repo-main/skills/pdf", "pdf"},
		"with its venv":    {layout{"SKILL.md": main, "scripts/run.sh": script, ".venv/bin/python": "-> /usr/bin/python3", ".git/config": "x"}, "", ""},
		"saved on Windows": {layout{"SKILL.md": "\ufeff" + main, "scripts/run.sh": script}, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			skills := must(skillsAt(zipFile(t, c.files.members()...)))
			wantList(t, placesOf(skills), c.path)
			if got := must(skills[0].Tree()); got.Sum() != want || skills[0].Folder != c.folder || skills[0].Dir != "" {
				t.Errorf("got %q in %+v", pathsOf(got.Files()), skills[0])
			}
		})
	}
}

func TestUnfitZipsAreRefused(t *testing.T) {
	var zeros bytes.Buffer
	packer := must(flate.NewWriter(&zeros, flate.BestSpeed))
	must(packer.Write(make([]byte, 8<<20)))
	must(0, packer.Close())
	deflated := func(size uint64) func(*zip.FileHeader) {
		return func(h *zip.FileHeader) { h.Method, h.UncompressedSize64, h.CRC32 = zip.Deflate, size, 0 }
	}
	for _, c := range []struct {
		bad  member
		want string
	}{
		{member{name: "../x"}, "leads out"},
		{member{name: `pdf\..\..\x`}, "leads out"},
		{member{name: "/etc/x"}, "absolute"},
		{member{name: `C:\x`}, "absolute"},
		{member{name: "pdf/./SKILL.md"}, "appears twice"},
		{member{name: "pdf/SKILL.md/x"}, "both a file and a folder"},
		{member{name: "pdf"}, "both a file and a folder"},
		{member{name: "pdf/Skill.md"}, "only in case"},
		{member{name: "pdf/a\x1b.txt"}, "control character"},
		{member{name: "pdf/\xc4\xe3.md"}, "not valid UTF-8"},
		{member{name: "tty", mode: fs.ModeDevice | fs.ModeCharDevice}, "special file"},
		{member{name: "pdf/x", content: "/etc/hosts", mode: fs.ModeSymlink}, "outside the archive"},
		{member{name: "x", content: "../y", mode: fs.ModeSymlink}, "outside the archive"},
		{member{name: "pdf/x", content: "..", mode: fs.ModeSymlink}, "holds the link itself"},
		{member{name: strings.Repeat("a/", 200) + "x"}, "levels deep"},
		{member{name: "pdf/x", edit: func(h *zip.FileHeader) { h.Flags |= 1 }}, "encrypted"},
		{member{name: "pdf/x", edit: func(h *zip.FileHeader) { h.Method = 9 }}, "method 9"},
		{member{name: "pdf/x", content: "abc", edit: func(h *zip.FileHeader) { h.CRC32++ }}, "checksum"},
		{member{name: "pdf/x", content: "abc", edit: claiming(4)}, "cut short"},
		{member{name: "pdf/x", content: zeros.String(), edit: deflated(10)}, `"pdf/x"`},
		{member{name: "pdf/x", content: strings.Repeat("\x00\x00\x00\xff\xff", 10_000), edit: deflated(0)}, "far longer packed"},
		{member{name: "pdf/x", edit: claiming(skill.MaxBytes)}, "more than 256 MiB"},
		{member{name: "x", edit: claiming(1<<64 - 1)}, "more than 1024 MiB"},
	} {
		_, err := onlyTree(zipFile(t, member{name: "pdf/SKILL.md", content: mainOf("pdf")}, c.bad))
		wantError(t, err, c.want)
	}
}

func TestZipWithoutSkill(t *testing.T) {
	whole := zipBytes(member{name: "SKILL.md", content: mainOf("pdf")})
	for _, data := range [][]byte{nil, []byte("text"), whole[:len(whole)/2], whole[:len(whole)-1], zipBytes(), zipBytes(member{name: "README.md"})} {
		if _, err := skillsAt(filepath.Join(layout{"a.zip": string(data)}.folder(t), "a.zip")); !errors.Is(err, skill.ErrNoSkill) {
			t.Errorf("%d bytes: got %v", len(data), err)
		}
	}
}

func TestZipLimits(t *testing.T) {
	open := func(count, nameLength int, size uint64) error {
		members := []member{{name: "SKILL.md", edit: claiming(size)}}
		for i := 1; i < count; i++ {
			members = append(members, member{name: fmt.Sprintf("%0*d", nameLength, i)})
		}
		_, err := skillsAt(zipFile(t, members...))
		return err
	}
	wantError(t, open(maxArchiveEntries, 1, 0), "")
	wantError(t, open(maxArchiveEntries+1, 1, 0), "more than 100000 entries")
	wantError(t, open(1, 1, maxZipBytes), "")
	wantError(t, open(1, 1, maxZipBytes+1), "unpacks to more than")
	const name = 32 << 10
	wantError(t, open(maxIndexBytes/name-2, name, 0), "")
	wantError(t, open(maxIndexBytes/name+1, name, 0), "table of contents")
}

func TestExportedZipReadsBack(t *testing.T) {
	trees := map[skill.Name]*skill.Tree{}
	for _, name := range []string{"pdf", "技能"} {
		trees[skill.Name(name)] = must(onlyTree(layout{"SKILL.md": mainOf(name), "bin/tool*": "\x7fELF", "empty": ""}.folder(t)))
	}
	var data bytes.Buffer
	must(0, skill.WriteZip(&data, trees))
	skills := must(skillsAt(filepath.Join(layout{"a.skill": data.String()}.folder(t), "a.skill")))
	wantList(t, placesOf(skills), "pdf", "技能")
	for _, found := range skills {
		if must(found.Tree()).Sum() != trees[must(found.Name())].Sum() {
			t.Errorf("%s changed", found.Path)
		}
	}
}

func FuzzZip(f *testing.F) {
	f.Add(zipBytes(layout{"pdf/SKILL.md": mainOf("pdf"), `pdf\a\b`: "x", "pdf/link": "-> a/b", "pdf/.skillignore": "*.log\n"}.members()...))
	f.Add(zipBytes(layout{"SKILL.md": mainOf("pdf"), "../x": ""}.members()...))
	location := filepath.Join(f.TempDir(), "a.zip")
	f.Fuzz(func(t *testing.T, data []byte) {
		must(0, os.WriteFile(location, data, 0o600))
		skills, err := skillsAt(location)
		if err == nil && len(skills) == 0 {
			t.Fatal("an empty success")
		}
		for _, found := range skills {
			if tree, err := found.Tree(); err == nil && slices.ContainsFunc(pathsOf(tree.Files()), func(p string) bool { return !filepath.IsLocal(p) }) {
				t.Fatalf("%q leave the skill", pathsOf(tree.Files()))
			}
		}
	})
}
