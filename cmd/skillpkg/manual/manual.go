// Package manual generates documents from the commands. It is kept apart so
// that the command itself does not link a Markdown renderer.
package manual

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"skillpkg/cmd/skillpkg/internal/cli"
)

// Reference returns docs/commands.md.
func Reference() []byte {
	root := cli.Commands()
	var page bytes.Buffer
	fmt.Fprintf(&page, "# Commands\n\n<!-- Generated from the commands by `make docs`. -->\n\n%s\n\n## Global flags\n\n```text\n%s```\n",
		markdown(root.Long), root.PersistentFlags().FlagUsagesWrapped(100))
	for _, group := range root.Groups() {
		fmt.Fprintf(&page, "\n## %s\n", group.Title)
		for _, command := range root.Commands() {
			if command.GroupID == group.ID {
				describe(&page, command)
			}
		}
	}
	return page.Bytes()
}

func describe(page *bytes.Buffer, command *cobra.Command) {
	fmt.Fprintf(page, "\n### %s\n\n`skillpkg %s`", command.Name(), command.Use)
	if len(command.Aliases) > 0 {
		fmt.Fprintf(page, " (also `%s`)", strings.Join(command.Aliases, "`, `"))
	}
	example := strings.ReplaceAll("\n"+command.Example, "\n  ", "\n")
	fmt.Fprintf(page, "\n\n%s\n\n```sh%s\n```\n", markdown(cmp.Or(command.Long, command.Short+".")), example)
	if flags := command.LocalFlags().FlagUsagesWrapped(100); flags != "" {
		fmt.Fprintf(page, "\n```text\n%s```\n", flags)
	}
}

// markdown turns help into Markdown: an indented table becomes a code block.
func markdown(help string) string {
	help = strings.NewReplacer("<", `\<`, "[", `\[`, "*", `\*`).Replace(help)
	return regexp.MustCompile(`(\n  .*)+`).ReplaceAllString(help, "\n\n```text$0\n```")
}

// Extras returns the man pages and completion scripts, by their paths in an archive.
func Extras(version string, date time.Time) (map[string][]byte, error) {
	files, root := map[string][]byte{}, cli.Commands()
	var errs []error
	generate := func(path string, write func(*bytes.Buffer) error) {
		var text bytes.Buffer
		errs = append(errs, write(&text))
		files[path] = text.Bytes()
	}
	generate("completions/skillpkg.bash", func(w *bytes.Buffer) error { return root.GenBashCompletionV2(w, true) })
	generate("completions/_skillpkg", func(w *bytes.Buffer) error { return root.GenZshCompletion(w) })
	generate("completions/skillpkg.fish", func(w *bytes.Buffer) error { return root.GenFishCompletion(w, true) })
	generate("completions/skillpkg.ps1", func(w *bytes.Buffer) error { return root.GenPowerShellCompletionWithDesc(w) })
	for _, command := range append(root.Commands(), root) {
		command.Long, command.DisableAutoGenTag = markdown(command.Long), true
		generate("man/man1/"+strings.ReplaceAll(command.CommandPath(), " ", "-")+".1", func(w *bytes.Buffer) error {
			return doc.GenMan(command, &doc.GenManHeader{Date: &date, Source: "skillpkg " + version, Manual: "skillpkg manual"}, w)
		})
	}
	return files, errors.Join(errs...)
}
