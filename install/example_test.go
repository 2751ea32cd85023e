package install_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"skillpkg/install"
	"skillpkg/skill"
)

// Install a skill from a folder into a new project, for Claude Code.
func Example() {
	dir, err := os.MkdirTemp("", "project")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(filepath.Join(dir, "ocr"), os.DirFS("../examples/skills/ocr")); err != nil {
		log.Panic(err)
	}

	// Without Environ, the user's own settings and cache are used.
	project, err := install.Open(install.Options{Dir: dir, Here: true, Environ: []string{"HOME=" + filepath.Join(dir, "home")}})
	if err != nil {
		log.Panic(err)
	}
	defer project.Close()
	ref, err := skill.ParseRef("./ocr")
	if err != nil {
		log.Panic(err)
	}
	plan, err := project.Sync(context.Background(), install.Request{Add: []skill.Ref{ref}, Agents: []string{"claude-code"}})
	if err != nil {
		log.Panic(err)
	}
	for _, change := range plan.Changes {
		fmt.Println(change.Action, change.Name, "to", filepath.ToSlash(change.Dirs[0]))
	}
	// Output: added ocr to .claude/skills
}
