package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"skillpkg/cmd/skillpkg/internal/inventory"
	"skillpkg/internal/agent"
	"skillpkg/internal/confine"
	"skillpkg/lockfile"
)

// agentHint words the errors about agents and about installed skills.
func agentHint(command *cobra.Command, err error) string {
	here := scopeOf(command)
	if absent, ok := errors.AsType[*inventory.AbsentError](err); ok {
		return "run " + scope{absent.OfUser}.suggest("install")
	}
	if disabled, ok := errors.AsType[*inventory.DisabledError](err); ok {
		words := []string{shellWord(string(disabled.Name))}
		if disabled.Locally {
			words = append(words, "--local")
		}
		return "run " + scope{disabled.OfUser}.suggest("enable", words...)
	}
	if several, ok := errors.AsType[*inventory.SeveralAgentsError](err); ok {
		return "choose one with --agent, as in " + here.suggest(command.Name(), "--agent", shellWord(several.Agents[0]))
	}
	if unagreed, ok := errors.AsType[*inventory.UnagreedError](err); ok {
		return agreeHint(unagreed.Outside)
	}
	if elsewhere, ok := errors.AsType[*agent.ElsewhereError](err); ok {
		if elsewhere.Dir == "" {
			return "pass -g to work on the host's own workspace"
		}
		return "in place of that agent, " + passFlag(command, "dir", elsewhere.Dir)
	}
	switch {
	case is[*inventory.KeptError](err):
		return "skillpkg neither prints nor runs such a file: use that path yourself"
	case is[*agent.NoUserDirError](err):
		return "run this in its root folder, without -g"
	case is[*agent.UnknownError](err):
		return suggest("agents") + " lists them all"
	case is[*agent.FileError](err):
		return "mend that file, which skillpkg leaves alone until then"
	}
	return ""
}

func agreeHint(outside *confine.OutsideError) string {
	return fmt.Sprintf("if that is yours, list %q under allowed-dirs in your own %s, the one that -g works on", outside.Real, lockfile.ManifestName)
}
