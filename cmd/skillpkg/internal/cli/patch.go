package cli

import (
	"context"

	"github.com/spf13/cobra"

	"skillpkg/install"
)

func (a *app) patchCommand() *cobra.Command {
	s := &syncer{app: a}
	var drop bool
	command := &cobra.Command{
		Use: "patch NAME...", Short: "Record a skill's local edits, and keep them through updates",
		Long: `Records the edits in a skill's folder as skillpkg.patches/NAME.patch, and gives
them to every agent. Commit the patch with the manifest and the lock.

It names the files that it took, and those that it left out: new ones that git
ignores, that are private by name, or that only their owner can read. Those stay
in the folder. A new line that looks like a secret is refused.

"update" merges the patch with upstream's changes. Where they conflict it leaves
the skill as it was, and writes a copy with markers: settle that copy, and name
it with --from to finish the update.`,
		Example: `  skillpkg patch pdf
  skillpkg patch pdf --from ../my-pdf
  skillpkg patch pdf --drop`,
		Args: takes(1, unlimited), ValidArgsFunction: a.completeSkills,
		RunE: a.inProject(func(ctx context.Context, project *openProject, args []string) error {
			names, err := parseNames(args)
			if err != nil {
				return err
			}
			if s.request.Adapt.PatchFrom != "" && len(names) > 1 {
				return misuse("--from goes with one skill")
			}
			if drop {
				s.request.Adapt.DropPatch = names
			} else {
				s.request.Adapt.Patch = names
			}
			return s.sync(ctx, project)
		}),
	}
	command.Flags().BoolVar(&drop, "drop", false, "forget the patch, and go back to upstream's files")
	command.Flags().StringVar(&s.request.Adapt.PatchFrom, "from", "", "take the wanted files from the folder `DIR`, or take a patch file")
	command.Flags().BoolVar(&s.request.Adapt.Quote, "quote", false, "patch the front matter with the quotes that stricter agents need")
	command.MarkFlagsMutuallyExclusive("drop", "from", "quote")
	s.declare(command)
	s.forceFlag(command)
	s.skipFlags(command)
	return command
}

func (s *syncer) printRecordings(recordings []install.Recording) {
	for _, recording := range recordings {
		if len(recording.Edits)+len(recording.LeftOut) > 0 {
			s.did(verbRecord, string(recording.Name))
		}
		for _, edit := range recording.Edits {
			s.console.printf("  %-9s  %s", edit.Kind, oneLine(edit.Path))
		}
		for _, file := range recording.LeftOut {
			s.console.printf("  %-9s  %s", "left out", oneLine(file))
		}
	}
}
