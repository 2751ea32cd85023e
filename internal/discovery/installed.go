package discovery

import (
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"skillpkg/internal/jsontext"
	"skillpkg/internal/slash"
	"skillpkg/skill"
)

// A record is what an installer's file says that it has put into a project.
type record struct {
	// names are the skills that came from outside the project.
	names []string
	// dirs are the skills directories beside those of the agents, which are hidden folders.
	dirs []string
}

// recordReaders has a reader for each installer's file. What cannot be read
// records nothing, so that a stranger's broken file stops no install.
var recordReaders = map[string]func(data []byte) record{
	"skillpkg.lock":      readOwnLock,
	"skillpkg.toml":      readOwnManifest,
	"skills-lock.json":   readSkillsLock,
	"skills.lock.json":   readSkillList,
	"toolhive.lock.yaml": readSkillList,
	"apm.lock.yaml":      readAPMLock,
	"apm.lock":           readAPMLock,
}

func readOwnLock(data []byte) (r record) {
	var lock struct {
		Skill []struct{ Name, Source string }
	}
	_ = toml.Unmarshal(data, &lock)
	for _, entry := range lock.Skill {
		kind := skill.Source(entry.Source).Kind()
		if kind != skill.Path {
			r.names = append(r.names, entry.Name)
		}
	}
	return r
}

func readOwnManifest(data []byte) record {
	var manifest struct{ Dirs []string }
	_ = toml.Unmarshal(data, &manifest)
	return record{dirs: manifest.Dirs}
}

func readSkillsLock(data []byte) (r record) {
	var lock struct {
		Skills map[string]struct{ SourceType string }
	}
	_ = jsontext.Decode(data, &lock)
	for name, entry := range lock.Skills {
		if entry.SourceType != "local" {
			r.names = append(r.names, string(NearestName(name)))
		}
	}
	return r
}

// readSkillList reads JSON as the YAML that it also is.
func readSkillList(data []byte) (r record) {
	var lock struct {
		Skills []struct{ Name, Path string }
	}
	_ = yaml.Unmarshal(data, &lock)
	for _, entry := range lock.Skills {
		r.names = append(r.names, entry.Name)
		if entry.Path != "" {
			r.dirs = append(r.dirs, path.Dir(entry.Path))
		}
	}
	return r
}

func readAPMLock(data []byte) (r record) {
	var lock struct {
		Dependencies []struct {
			Source     string
			Repository string   `yaml:"repo_url"`
			Path       string   `yaml:"virtual_path"`
			Files      []string `yaml:"deployed_files"`
		}
	}
	_ = yaml.Unmarshal(data, &lock)
	for _, entry := range lock.Dependencies {
		if entry.Source == "local" {
			continue
		}
		r.names = append(r.names, path.Base(path.Join(entry.Repository, entry.Path)))
		for _, file := range entry.Files {
			_, inside, _ := strings.Cut(file, "/skills/")
			name, _, _ := strings.Cut(inside, "/")
			r.names = append(r.names, name)
		}
	}
	return r
}

// records returns what is recorded of each project at or below a folder.
func (l *Listing) records(folder string) map[string]record {
	projects := map[string]record{}
	for file, data := range l.Manifests {
		read, project := recordReaders[path.Base(file)], slash.Parent(file)
		if read == nil || !slash.Within(folder, project) {
			continue
		}
		known, more := projects[project], read(data)
		projects[project] = record{append(known.names, more.names...), append(known.dirs, more.dirs...)}
	}
	return projects
}

// holds reports whether a skill at a path within the project is one of the record's.
// A folder that is no skills directory has the project's own work, whatever its name.
func (r record) holds(folder string) bool {
	isItsDir := func(dir string) bool { return path.Clean(dir) == path.Dir(folder) }
	inSkillsDir := isHidden(folder) || slices.ContainsFunc(r.dirs, isItsDir)
	isItsName := func(name string) bool { return strings.EqualFold(name, path.Base(folder)) }
	return inSkillsDir && slices.ContainsFunc(r.names, isItsName)
}

func isHidden(folder string) bool { return strings.HasPrefix(folder, ".") }

// passOverInstalled marks the skills that a source uses and does not offer. A
// source may install its own skill too, and that folder stays a copy.
func (c *Catalogue) passOverInstalled(listing *Listing, scope Scope) {
	projects := listing.records(scope.Folder)
	var installed []*Offer
	own := map[skill.Name]bool{}
	for i := range c.Offers {
		offer := &c.Offers[i]
		switch {
		case offer.PassedOver != "":
		case offer.Plugin == "" && isInstalled(offer.Skill, projects, scope):
			installed = append(installed, offer)
		default:
			own[offer.plain] = true
		}
	}
	for _, offer := range installed {
		if !own[offer.plain] {
			offer.PassedOver = Installed
		}
	}
}

func isInstalled(s Skill, projects map[string]record, scope Scope) bool {
	for project, recorded := range projects {
		if folder, inside := slash.Below(project, s.Path); inside && recorded.holds(folder) {
			return true
		}
	}
	inScope, _ := slash.Below(scope.Folder, s.Path)
	return s.Tracked && isHidden(inScope)
}

// IsTracked reports whether a skill's metadata says that `gh skill` installed it
// from a repository. An author may well have a github-repo of their own.
func IsTracked(metadata map[string]string) bool {
	return metadata["github-repo"] != "" && metadata["github-tree-sha"]+metadata["github-ref"] != ""
}
