package decide

import (
	"context"

	"skillpkg/install/internal/target"
	"skillpkg/internal/agent"
	"skillpkg/skill"
)

// A host lets a transaction reach the register of the program that owns a directory.
type host struct{ target agent.Target }

func (h host) Pending(present []target.Installed) (bool, error) {
	return h.target.Pending(forHost(present))
}

func (h host) Begin(ctx context.Context, waiting func()) (target.Session, error) {
	session, err := h.target.Begin(ctx, waiting)
	return hostSession{session}, err
}

func (h host) Warnings(written []target.Installed) (warnings []target.Warning) {
	for _, warning := range h.target.Warnings(forHost(written)) {
		warnings = append(warnings, target.Warning{Skill: warning.Skill, Message: warning.Message, Fix: warning.Fix})
	}
	return warnings
}

type hostSession struct{ *agent.Session }

func (s hostSession) Commit(present []target.Installed, removed []skill.Name) error {
	return s.Session.Commit(forHost(present), removed)
}

func forHost(skills []target.Installed) []agent.Installed {
	installed := make([]agent.Installed, len(skills))
	for i, s := range skills {
		installed[i] = agent.Installed{Name: s.Name, Dir: s.Dir, New: s.New, Upgraded: s.Upgraded}
	}
	return installed
}
