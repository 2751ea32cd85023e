package lockfile

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"skillpkg/internal/bom"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if (err == nil) != (text == "") || err != nil && !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want %q", err, text)
	}
}

// golden returns a file of format version 1, which every release must read.
func golden(name string) []byte { return must(os.ReadFile(filepath.Join("testdata", "v1", name))) }

func digest(digit string) string { return "sha256:" + strings.Repeat(digit, 64) }

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func withBOM(text string) string { return bom.UTF8 + text }

func utf16LE(text string) string {
	return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text))
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	wantRest, wantRefs := meaning(must(ParseManifest(golden(ManifestName))))
	for form, save := range map[string]func(string) string{
		"CRLF": crlf, "BOM": withBOM, "no final newline": strings.TrimSpace,
		"PowerShell": func(text string) string { return utf16LE(crlf(text)) },
	} {
		rest, refs := meaning(must(ParseManifest([]byte(save(string(golden(ManifestName)))))))
		if !reflect.DeepEqual(rest, wantRest) || !reflect.DeepEqual(refs, wantRefs) {
			t.Errorf("%s: got %+v %v", form, rest, refs)
		}
		if got := must(ParseLock([]byte(save(string(golden(LockName)))))).Bytes(); string(got) != string(version1Lock().Bytes()) {
			t.Errorf("%s: got\n%s", form, got)
		}
	}
}

func TestSizeLimit(t *testing.T) {
	full := "version = 1\n#"
	full += strings.Repeat("x", MaxBytes-len(full))
	_, err := ParseLock([]byte(full))
	wantError(t, err, "")
	_, err = ParseLock([]byte(full + "x"))
	wantError(t, err, "larger than 16 MiB")
}

func TestDeepNestingIsAnError(t *testing.T) {
	_, err := ParseManifest([]byte("agents = " + strings.Repeat("[", MaxBytes-10)))
	wantError(t, err, ManifestName)
}

func TestConflictMarkersAreNamed(t *testing.T) {
	const markers = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> other\n"
	_, inLock := ParseLock([]byte("version = 1\n" + markers))
	_, inManifest := ParseManifest([]byte(crlf("[skills]\n" + markers)))
	_, inKey := ParseManifest([]byte("trust = [{ namespace = 'a.io', key = '''\n" + markers + "''' }]\n"))
	for _, err := range []error{inLock, inManifest, inKey} {
		if failure, _ := errors.AsType[*ParseError](err); !errors.Is(err, ErrConflict) || failure.Line != 2 {
			t.Errorf("got %v", err)
		}
	}
}
