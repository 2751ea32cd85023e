package cli

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"skillpkg/install"
	"skillpkg/skill"
)

// adaptFlags declares install's flags for adapting the skills that it adds.
func (s *syncer) adaptFlags(command *cobra.Command) {
	adaptation := &s.request.Adapt
	flags := command.Flags()
	flags.Var(parsedInto(&adaptation.As, skill.ParseName), "as", "install the skill under this `NAME`")
	flags.StringSliceVar(&adaptation.For, "for", nil, "give these skills only to the agents `A,B`, or to all again with *")
	flags.BoolVarP(&adaptation.Editable, "editable", "e", false, "install a folder as it is at each install, and pin no content")
	flags.BoolVar(&s.watches, "watch", false, "install again whenever an editable skill is saved")
	s.localFlag(command, "make --agent your own choice, in skillpkg.local.toml, which git ignores")
	for _, other := range []string{"as", "for", "local", "watch"} {
		command.MarkFlagsMutuallyExclusive(other, "locked")
		command.MarkFlagsMutuallyExclusive(other, "frozen")
	}
	command.MarkFlagsMutuallyExclusive("watch", "dry-run")
	command.PreRunE = func(_ *cobra.Command, args []string) error {
		if adaptation.Editable {
			return markFolders(args)
		}
		return nil
	}
}

// markFolders rewrites the arguments of --editable so that skills/notes is read as
// the folder that it is, and never as a repository. A bare name that is no folder
// stays, for a skill that the manifest has.
func markFolders(args []string) error {
	for i, arg := range args {
		location, _, _ := strings.Cut(arg, "#skill=")
		_, err := os.Stat(location)
		switch {
		case err == nil:
			args[i] = string(skill.PathSource(location)) + arg[len(location):]
		case strings.ContainsAny(location, `/\`):
			return misuse("--editable goes with a folder on this machine, and there is none at %s", location)
		}
	}
	return nil
}

func (s *syncer) syncOrWatch(ctx context.Context, project *openProject) error {
	if err := checkAdaptFlags(s.request); err != nil {
		return err
	}
	if s.watches {
		return s.watch(ctx, project)
	}
	if s.request.Adapt.Replace {
		return s.syncMoving(ctx, project)
	}
	return s.sync(ctx, project)
}

// checkAdaptFlags refuses those flags where the request has nothing for them to act on.
func checkAdaptFlags(request install.Request) error {
	adaptation := request.Adapt
	isNoFolder := func(ref skill.Ref) bool { return ref.Source.Kind() != skill.Path && ref.Source.Kind() != skill.Short }
	changesProject := len(request.Add)+len(request.Dirs)+len(request.Channels) > 0 || request.Workspace != ""
	switch {
	case adaptation.As != "" && (len(request.Add) != 1 || request.All):
		return misuse("--as goes with one skill")
	case request.Adapt.Replace && len(request.Add) == 0:
		return misuse("--replace needs the skill's new source")
	case len(adaptation.For) > 0 && len(request.Add) == 0:
		return misuse("--for needs the skills that it is for, such as pdf")
	case adaptation.Editable && (len(request.Add) == 0 || slices.ContainsFunc(request.Add, isNoFolder)):
		return misuse("--editable goes with a folder on this machine, such as ./skills/notes")
	case adaptation.Local && (len(request.Agents) == 0 || changesProject):
		return misuse("--local goes with --agent alone, since all else changes the lock or the manifest")
	}
	return nil
}

// A choice is what a request has chosen, which no change to the lock shows.
type choice struct {
	verb verb
	text string
}

func (s *syncer) choices(plan *install.Plan) (choices []choice) {
	request := s.request.Adapt
	whose := ""
	if request.Local {
		whose = ", for you alone"
	}
	for _, name := range request.Disable {
		choices = append(choices, choice{verbDisable, string(name) + whose})
	}
	for _, name := range request.Enable {
		choices = append(choices, choice{verbEnable, string(name) + whose})
	}
	for _, name := range request.Keeping() {
		patterns := inFull(plan.Manifest.Options[name].Keep)
		choices = append(choices, choice{verbKeep, about(string(name), cmp.Or(patterns, "nothing"))})
	}
	return choices
}
