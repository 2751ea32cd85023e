package manual

import (
	"bytes"
	"flag"
	"os"
	"testing"
	"time"
)

var update = flag.Bool("update", false, "rewrite docs/commands.md")

func TestReferenceIsCurrent(t *testing.T) {
	const path = "../../../docs/commands.md"
	if *update {
		if err := os.WriteFile(path, Reference(), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if committed, err := os.ReadFile(path); err != nil || !bytes.Equal(committed, Reference()) {
		t.Fatalf("docs/commands.md is stale: run `make docs` (%v)", err)
	}
}

func TestExtrasDescribeTheCommands(t *testing.T) {
	files, err := Extras("1.0.0", time.Unix(0, 0).UTC())
	if err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		"man/man1/skillpkg.1":         "skillpkg-install(1)",
		"man/man1/skillpkg-install.1": "--locked",
		"man/man1/skillpkg-copy.1":    "[mirrors]",
		"completions/_skillpkg":       "#compdef skillpkg",
	} {
		if !bytes.Contains(files[path], []byte(want)) {
			t.Errorf("%s lacks %q:\n%s", path, want, files[path])
		}
	}
}
