package lockfile_test

import (
	"fmt"
	"log"

	"skillpkg/lockfile"
	"skillpkg/skill"
)

func ExampleEdit() {
	ref, err := skill.ParseRef("ghcr.io/acme/skills/pdf@^1.2")
	if err != nil {
		log.Fatal(err)
	}
	editor := lockfile.Edit([]byte("[skills]\nocr = \"^2\" # for scans\n"))
	editor.SetSkill(ref)
	edited, err := editor.Bytes()
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s", edited)
	// Output:
	// [skills]
	// ocr = "^2" # for scans
	// pdf = "ghcr.io/acme/skills/pdf@^1.2"
}

func ExampleParseManifest() {
	_, err := lockfile.ParseManifest([]byte("# Our skills\nagent = [\"codex\"]\n"))
	fmt.Println(err)
	// Output: skillpkg.toml:2: unknown key "agent"
}
