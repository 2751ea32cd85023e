package skill

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// tarOf returns a skill in pdf/ with further entries, which have no content.
func tarOf(headers ...tar.Header) []byte {
	var data bytes.Buffer
	archive := tar.NewWriter(&data)
	must(0, archive.WriteHeader(&tar.Header{Name: "pdf/SKILL.md", Size: int64(len(plainMain))}))
	must(io.WriteString(archive, plainMain))
	for _, header := range headers {
		must(0, archive.WriteHeader(&header))
	}
	_ = archive.Close()
	return data.Bytes()
}

func unpack(r io.Reader, root string) (*Tree, error) {
	var collector Collector
	if err := collector.AddTar(r); err != nil {
		return nil, err
	}
	return collector.Tree(root)
}

func TestTarEntries(t *testing.T) {
	link := func(kind byte, target string) tar.Header {
		return tar.Header{Typeflag: kind, Name: "pdf/x", Linkname: target}
	}
	for _, c := range []struct {
		header tar.Header
		want   string
	}{
		{tar.Header{Name: "./pdf/x"}, ""},
		{tar.Header{Typeflag: tar.TypeDir, Name: "./"}, ""},
		{tar.Header{Typeflag: tar.TypeXGlobalHeader, PAXRecords: map[string]string{"comment": "x"}}, ""},
		{link(tar.TypeSymlink, "SKILL.md"), ""},
		{link(tar.TypeLink, "./pdf/SKILL.md"), ""},
		{link(tar.TypeSymlink, "/pdf/SKILL.md"), "not a file of this skill"},
		{link(tar.TypeSymlink, "../../pdf/SKILL.md"), "not a file of this skill"},
		{link(tar.TypeSymlink, "x"), "not a file of this skill"},
		{link(tar.TypeLink, "../x"), "not a file of this skill"},
		{tar.Header{Name: "../x"}, "leads out"},
		{tar.Header{Typeflag: tar.TypeDir, Name: "pdf/../../x/"}, "leads out"},
		{tar.Header{Name: "/x"}, "absolute"},
		{tar.Header{Name: "pdf//SKILL.md"}, "appears twice"},
		{tar.Header{Name: strings.Repeat("x", 1<<16)}, "too long a path"},
		{tar.Header{Typeflag: tar.TypeChar, Name: "tty"}, "special file"},
		{tar.Header{Typeflag: tar.TypeFifo, Name: "pdf/x"}, "special file"},
		{tar.Header{Name: "pdf/x", Size: 10}, "cut short"},
		{tar.Header{Name: "pdf/x", Size: 1 << 60}, "more than 256 MiB"},
	} {
		_, err := unpack(bytes.NewReader(tarOf(c.header)), "pdf")
		wantError(t, err, c.want)
	}
}

func TestTarCutAnywhereIsRefused(t *testing.T) {
	whole := tarOf(tar.Header{Name: "pdf/x"})
	for _, length := range []int{100, 512, 520, 1024, 1100, 1536} {
		_, err := unpack(bytes.NewReader(whole[:length]), "pdf")
		t.Run(fmt.Sprint(length), func(t *testing.T) { wantError(t, err, "cut short") })
	}
	packed := gzipped(whole)
	_, err := unpack(must(gzip.NewReader(bytes.NewReader(packed[:len(packed)-1]))), "pdf")
	wantError(t, err, "cut short")
}

func gzipped(data []byte) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	must(writer.Write(data))
	must(0, writer.Close())
	return packed.Bytes()
}

func TestGzipBomb(t *testing.T) {
	// Gzip members follow one another, so this unpacks to 4 GiB of padding.
	bomb := bytes.NewReader(append(gzipped(tarOf()), bytes.Repeat(gzipped(make([]byte, 1<<20)), 4<<10)...))
	if _, err := unpack(must(gzip.NewReader(bomb)), "pdf"); !errors.Is(err, ErrTooLarge) || int64(bomb.Len()) < bomb.Size()*9/10 {
		t.Errorf("got %v with %d of %d bytes unread", err, bomb.Len(), bomb.Size())
	}
}

func TestCollectorLimits(t *testing.T) {
	var collector Collector
	for i := range MaxFiles {
		wantError(t, collector.addLink(fmt.Sprint(i), "x"), "")
	}
	wantError(t, collector.addLink("more", "x"), "more than 10000 files")

	collector = Collector{size: MaxBytes - 1}
	wantError(t, collector.Add("a", false, 1, strings.NewReader("x")), "")
	wantError(t, collector.Add("b", false, 1, strings.NewReader("x")), "more than 256 MiB")
	wantError(t, collector.Add("c", false, 0, strings.NewReader("x")), "longer than its stated size")

	collector = Collector{}
	wantError(t, collector.addLink("x", strings.Repeat("x", maxLinkBytes)), "")
	wantError(t, collector.addLink("y", strings.Repeat("x", maxLinkBytes+1)), "too long")
}

func TestRoots(t *testing.T) {
	got := rootsAmong([]string{"b/skill.md", "a/SKILL.md", "a/inner/SKILL.md", "a-2/SKILL.md", "c/README.md"}, false)
	if !slices.Equal(got, []string{"a", "a-2", "b"}) || !slices.Equal(rootsAmong([]string{"a/SKILL.md", "SKILL.md"}, false), []string{""}) {
		t.Errorf("got %q", got)
	}
}

func TestPackThenUnpack(t *testing.T) {
	file := rapid.Custom(func(t *rapid.T) File {
		return File{
			Path:       rapid.StringMatching(`([a-c技]{1,60}/){0,3}[d-fé' ]{0,120}\.x`).Draw(t, "path"),
			Data:       rapid.SliceOf(rapid.Byte()).Draw(t, "data"),
			Executable: rapid.Bool().Draw(t, "executable"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		files := rapid.SliceOfDistinct(file, func(f File) string { return f.Path }).Draw(t, "files")
		main := rapid.SampledFrom([]string{"", "\ufeff", "\ufeff\ufeff"}).Draw(t, "marks") + rapid.SampledFrom([]string{plainMain, "#!"}).Draw(t, "main")
		tree := treeOf(main, files...)
		var packed, reordered bytes.Buffer
		must(0, tree.WriteTar(&packed, "pdf"))
		must(0, treeOf(main, rapid.Permutation(files).Draw(t, "order")...).WriteTar(&reordered, "pdf"))
		if !bytes.Equal(packed.Bytes(), reordered.Bytes()) || must(unpack(&packed, "pdf")).Sum() != tree.Sum() {
			t.Fatal("the archive depends on the order, or unpacks to other files")
		}
	})
}

func FuzzTar(f *testing.F) {
	f.Add(tarOf())
	f.Add(tarOf(tar.Header{Typeflag: tar.TypeSymlink, Name: "pdf/x", Linkname: "SKILL.md"}, tar.Header{Name: "pdf/技能/a"}))
	f.Fuzz(func(t *testing.T, data []byte) {
		tree, err := unpack(bytes.NewReader(data), "pdf")
		if err != nil {
			return
		}
		var packed bytes.Buffer
		if must(0, tree.WriteTar(&packed, "x")); must(unpack(&packed, "x")).Sum() != tree.Sum() {
			t.Fatal("packing changed the files")
		}
	})
}
