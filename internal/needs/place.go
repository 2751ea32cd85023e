package needs

import (
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/internal/bom"
	"skillpkg/internal/plugin"
	"skillpkg/internal/report"
)

// A Place is where a skill is installed.
type Place struct {
	// Copies are the skill's folders.
	Copies []string
	// Project is the folder that an agent works in, or "" for the user's own skills.
	Project, Home string
	// Has reports whether something lies at an absolute path, or is about to.
	Has func(path string) bool
	// Read returns a file of the project, or nil.
	Read func(name string) []byte
}

// Lacks returns the paths and the parts of a list that are not there. Whether
// packages are is a question about the machine.
func (p Place) Lacks(list []Need) []Need {
	// A skill that names several places for itself needs one of them.
	isInPlace := slices.ContainsFunc(list, func(need Need) bool { return need.Form == OwnPlace && p.meets(need) })
	return slices.DeleteFunc(slices.Clone(list), func(need Need) bool {
		return need.Kind == report.Package || need.Form == OwnPlace && isInPlace || p.meets(need)
	})
}

func (p Place) meets(need Need) bool {
	switch need.Form {
	case Relative:
		return !slices.ContainsFunc(p.Copies, func(dir string) bool { return !p.Has(filepath.Join(dir, need.Name)) })
	case FromTop, OwnPlace, Fixed:
		return p.reaches(need.Name)
	case Subagent, Command:
		file := ".claude/agents/" + need.Name + ".md"
		if need.Form == Command {
			file = ".claude/commands" + need.Name + ".md"
		}
		return p.reaches(file) || p.reaches("~/"+file)
	case Server:
		_, configured := plugin.Launches(bom.Decode(p.Read(".mcp.json")))
		wanted := strings.Split(need.Name, " or ")
		return slices.ContainsFunc(configured, func(server plugin.Launch) bool { return slices.Contains(wanted, server.When) })
	}
	return false
}

// reaches follows a path as an agent's shell would.
func (p Place) reaches(name string) bool {
	if rest, inHome := strings.CutPrefix(name, "~/"); inHome {
		return p.Has(filepath.Join(p.Home, rest))
	}
	if strings.HasPrefix(name, "/") {
		return p.Has(filepath.FromSlash(name))
	}
	return p.Project != "" && p.Has(filepath.Join(p.Project, name))
}
