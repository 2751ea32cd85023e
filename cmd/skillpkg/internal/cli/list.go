package cli

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"skillpkg/cmd/skillpkg/internal/inventory"
	"skillpkg/install"
	"skillpkg/internal/agent"
	"skillpkg/internal/confine"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

func (a *app) listCommand() *cobra.Command {
	var tree bool
	var view agent.View
	command := &cobra.Command{
		Use: "list [NAME...]", Aliases: []string{"ls"}, Short: "List the locked skills, or those that an agent sees",
		Long: `Lists what the lock pins: each skill's version, source, signer and description,
and whether it is patched, edited, disabled or yanked. It uses no network, and
so knows only of the recalls that an earlier command has seen.

With --agent it lists every skill that the agent finds, whoever installed it,
and says which it offers to its model, and why not the others.` + groupHelp,
		Example: `  skillpkg list --tree
  skillpkg list --agent qwenpaw --channel discord`,
		ValidArgsFunction: a.completeSkills,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 && (tree || a.asksForView()) {
				return misuse("--tree and --agent show every skill, and take no names")
			}
			project, err := a.openOffline()
			if err != nil {
				return err
			}
			if a.asksForView() {
				return a.listVisible(project, view)
			}
			lock, err := project.ProjectLock()
			if err != nil {
				return err
			}
			isAsked, err := project.filter(args)
			if err != nil {
				return a.withNearestName(err, project)
			}
			if !tree || a.json {
				return a.listLocked(command.Context(), project, lock, isAsked)
			}
			for _, line := range inventory.Down(inventory.Edges(project.Manifest, lock)) {
				a.printLine(line, labelled(lock, line.Requires))
			}
			return nil
		},
	}
	command.Flags().BoolVar(&tree, "tree", false, "show who requires whom")
	a.globalFlag(command)
	viewFlags(command, &view)
	command.MarkFlagsMutuallyExclusive("tree", "agent")
	return command
}

func (a *app) openOffline() (*openProject, error) {
	return a.open(func(options *install.Options) { options.Offline = true })
}

func labelled(lock *lockfile.Lock, name skill.Name) string {
	if entry, locked := lock.Skills[name]; locked {
		return string(name) + " " + entry.Label()
	}
	return string(name) + " (not locked)"
}

func (a *app) printLine(line inventory.Line, text string) {
	if line.Repeated {
		text += " (see above)"
	}
	a.console.printf("%s%s", strings.Repeat("  ", line.Depth), text)
}

// withDigest gives an entry that is no artifact its tree hash for a digest.
func withDigest(entry lockfile.Entry) lockfile.Entry {
	entry.Digest = cmp.Or(entry.Digest, string(entry.Tree))
	return entry
}

// printRows prints items as JSON, or else the rows, the first being the heading.
func printRows[T any](a *app, items []T, rows [][]string, ifNone string) error {
	switch {
	case a.json:
		return printArray(a.console, items)
	case len(items) > 0:
		a.console.table(rows)
	case ifNone != "":
		a.console.note(ifNone)
	}
	return nil
}

// A seenJSON has the keys of a locked skill too. They are empty unless it is ours.
type seenJSON struct {
	agent.Seen
	Managed bool          `json:"managed"`
	Version skill.Version `json:"version"`
	Source  skill.Source  `json:"source"`
	Digest  string        `json:"digest"`
}

func (a *app) listVisible(project *openProject, view agent.View) error {
	inventory, err := a.inventory(project)
	if err != nil {
		return err
	}
	seen, err := a.visible(inventory, view)
	if err != nil {
		return err
	}
	managed := inventory.Managed()
	items, rows := []seenJSON{}, [][]string{{"NAME", "VERSION", "ORIGIN", "STATE"}}
	for _, s := range seen {
		entry, ours := managed[confine.Real(s.Dir)]
		for above := confine.Real(s.Dir); !ours && above != filepath.Dir(above); above = filepath.Dir(above) {
			if managed[above].Plugin {
				entry, ours = managed[above], true
			}
		}
		version, state := "not ours", string(s.State)
		if ours {
			version = entry.Label()
		}
		if s.Reason != "" {
			state += ": " + s.Reason
		}
		items = append(items, seenJSON{s, ours, entry.Version, entry.Source, withDigest(entry).Digest})
		rows = append(rows, []string{s.Name, version, s.Origin, state})
	}
	return printRows(a, items, rows, "The agent finds no skill.")
}
