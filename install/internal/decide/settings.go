package decide

import (
	"errors"
	"fmt"

	"skillpkg/install/internal/check"
	"skillpkg/install/internal/project"
	"skillpkg/install/internal/target"
	"skillpkg/internal/agent"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// placements returns the settings that the items' plugins need with a directory. They
// are committed, so a plugin that only this person has disabled keeps its own.
func placements(state *project.State, lock *lockfile.Lock, dir agent.Target, items []check.Item) (placements []target.Placement) {
	sharedOptions := state.Shared().Choices(lock)
	var names []skill.Name
	for _, item := range items {
		entry := item.Entry
		if item.Err != nil {
			entry = item.Old
		}
		isOn := !item.Options.Disabled() || !sharedOptions(item.Name).Disabled()
		if entry.Plugin && isOn && dir.NeedsSettings(onlyFor(item.Options)) {
			names = append(names, item.Name)
		}
	}
	for _, setting := range state.Selection().Settings(dir, names) {
		placements = append(placements, target.Placement{Name: setting.Plugin, Path: setting.Path, Key: setting.Key, Value: setting.Value})
	}
	return placements
}

// CheckSettings refuses each plugin of the stored lock that lacks a setting which it needs.
func (d *Directories) CheckSettings() error {
	var errs []error
	items := check.Items(d.state, d.state.Locked())
	for _, dir := range d.Listed {
		lacking, unreadable := target.NotInPlace(placements(d.state, d.state.Locked(), dir, items), d.state.Bounds)
		for _, wanted := range lacking {
			message := "Copilot will not load it, since " + wanted.Shown(d.state.Shown) + " is not as the lock needs it"
			fix := report.Run[string]("run", "install").With("--force")
			if err := unreadable[wanted.Path]; err != nil {
				message = fmt.Sprintf("Copilot will not load it, since %s cannot be read: %v", d.state.Shown(wanted.Path), err)
				fix = report.Advice("mend that file")
			}
			errs = append(errs, report.About(wanted.Name, report.Refusal(report.Drift, message, fix)))
		}
	}
	return errors.Join(errs...)
}
