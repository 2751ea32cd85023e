package install

import (
	"fmt"
	"slices"

	"skillpkg/internal/plugin"
	"skillpkg/skill"
)

// A HooksError reports a skill that is also a plugin, and would start something
// to which nobody has agreed. [Request.AllowHooks] gives that consent.
type HooksError struct {
	Name  skill.Name
	Hooks []plugin.Hook
	// Changed is set if there is a consent, but to other hooks or scripts.
	Changed bool
}

func (e *HooksError) Error() string {
	text := "it is also a plugin, and an agent would start these without the skill being invoked:"
	if e.Changed {
		text = "its hooks, or scripts that they can reach, have changed since they were allowed:"
	}
	// None is left out, since a consent covers them all.
	for _, hook := range e.Hooks {
		text += fmt.Sprintf("\n  %s", hook)
	}
	return text
}

// consentToHooks returns the consent that the manifest is to hold for a skill.
// It does not depend on the agents served, since anyone can add one later.
func (v vetter) consentToHooks(result checked, tree *skill.Tree) (string, error) {
	name := result.entry.Name
	hooks := plugin.HooksOf(tree.Files())
	if len(hooks.List) == 0 {
		return "", nil
	}
	needed, given := hooks.Digest(!result.entry.Editable), v.options[name].AllowHooks
	if needed == given || slices.Contains(v.allowHooks, name) {
		return needed, nil
	}
	// A lock from before there was such a consent restores what it pinned.
	if given == "" && v.old.Skills[name].InstalledTree() == tree.Sum() {
		return "", nil
	}
	return "", &HooksError{Name: name, Hooks: hooks.List, Changed: given != ""}
}
