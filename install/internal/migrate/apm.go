package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"skillpkg/internal/git"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

// The files of Microsoft's apm.
const (
	apmFile     = "apm.yml"
	apmLockFile = "apm.lock.yaml"
	// apmFormerLockFile is what earlier releases of apm call the lock.
	apmFormerLockFile = "apm.lock"
)

type apmManifest struct {
	Target, Targets apmTargets
	Dependencies    apmDependencies
	DevDependencies apmDependencies `yaml:"devDependencies"`
	Registries      struct{ Default string }
}

type apmDependencies struct {
	APM      []apmDependency
	MCP, LSP []yaml.Node
}

// apmTargets are apm's names for agents: a list, or one text with commas.
type apmTargets []string

func (t *apmTargets) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode {
		return node.Decode((*[]string)(t))
	}
	*t = strings.Fields(strings.ReplaceAll(node.Value, ",", " "))
	return nil
}

// apmOwnDirs has the targets whose skills apm does not put into [defaultDir].
var apmOwnDirs = map[string]string{"claude": ".claude/skills", "grok-build": ".grok/skills", "kiro": ".kiro/skills"}

// dirs returns none where apm goes by the folders that it finds.
func (t apmTargets) dirs() (dirs []string) {
	if slices.Contains(t, "all") {
		return nil
	}
	for _, target := range t {
		dirs = append(dirs, cmp.Or(apmOwnDirs[target], defaultDir))
	}
	return dirs
}

// dirsOf returns where a dependency goes. Its own targets can only narrow the project's.
func (m apmManifest) dirsOf(d apmDependency) []string {
	project, own := slices.Concat(m.Target, m.Targets).dirs(), d.Targets.dirs()
	both := slices.DeleteFunc(slices.Clone(own), func(dir string) bool { return !slices.Contains(project, dir) })
	switch {
	case len(both) > 0:
		return both
	case len(own) > 0:
		return own
	}
	return project
}

// An apmDependency is written as an address, or as a map.
type apmDependency struct {
	Git, Path, Ref        string
	Skills                []string
	Targets               apmTargets
	ID, Name, Marketplace string
	// short is set for a bare address with a version, which apm takes to its default registry if it has one.
	short bool
}

func (d *apmDependency) UnmarshalYAML(node *yaml.Node) error {
	switch {
	case node.Kind != yaml.ScalarNode:
		type fields apmDependency
		if err := node.Decode((*fields)(d)); err != nil {
			return err
		}
	case isLocalPath.MatchString(node.Value):
		d.Path = node.Value
	case inMarketplace.MatchString(node.Value):
		match := inMarketplace.FindStringSubmatch(node.Value)
		d.Name, d.Marketplace = match[1], match[2]
	default:
		d.Git = node.Value
		d.short = versionedName.MatchString(node.Value)
	}
	address, inAddress, _ := strings.Cut(d.Git, "#")
	d.Git, d.Ref = address, cmp.Or(d.Ref, inAddress)
	return nil
}

type apmLock struct{ Dependencies []apmLocked }

type apmLocked struct {
	Host       string
	Repository string `yaml:"repo_url"`
	Path       string `yaml:"virtual_path"`
	Commit     string `yaml:"resolved_commit"`
	Ref        string `yaml:"resolved_ref"`
	Tag        string `yaml:"resolved_tag"`
	Port       int
	// Source is "registry" for a package from a registry of apm's own.
	Source string
	// Local is the folder of a package that is in no repository, from that of the package that needs it.
	Local   string     `yaml:"local_path"`
	Skills  []string   `yaml:"skill_subset"`
	Targets apmTargets `yaml:"target_subset"`
	// By is the package that needs it, unless apm.yml does. Depth is then above 1.
	By    string `yaml:"resolved_by"`
	Depth int
	// Plugin is its name in the marketplace where apm found it.
	Plugin string `yaml:"marketplace_plugin_name"`
}

// dependency returns what apm.yml would say to get the package.
func (l apmLocked) dependency() apmDependency {
	d := apmDependency{Git: l.Repository, Path: l.Path, Ref: l.Ref, Skills: l.Skills, Targets: l.Targets}
	switch {
	case l.Local != "":
		d.Git, d.Path = "", l.Local
	case l.Source == "registry":
		d = apmDependency{ID: l.Repository}
	case strings.Contains(l.Repository, ":"):
	case l.Port != 0:
		d.Git = fmt.Sprintf("%s:%d/%s", l.Host, l.Port, l.Repository)
	default:
		d.Git = path.Join(l.Host, l.Repository)
	}
	return d
}

// indirect returns the packages that only other packages need.
func (l apmLock) indirect() (dependencies []apmDependency) {
	for _, locked := range l.Dependencies {
		if locked.By != "" || locked.Depth > 1 {
			locked.Local = l.fromProject(locked)
			dependencies = append(dependencies, locked.dependency())
		}
	}
	return dependencies
}

// fromProject returns the folder of a local package as a path from the project.
func (l apmLock) fromProject(locked apmLocked) string {
	folder := locked.Local
	// The bound ends a cycle.
	for range l.Dependencies {
		if folder == "" || isRooted.MatchString(folder) {
			break
		}
		parent := slices.IndexFunc(l.Dependencies, func(other apmLocked) bool { return other.Local != "" && other.Repository == locked.By })
		if locked.By == "" || parent < 0 {
			break
		}
		locked = l.Dependencies[parent]
		folder = path.Join(slashed(locked.Local), slashed(folder))
	}
	return folder
}

// inRegistry reports whether a dependency comes from a registry of apm's own. Its name
// then says nothing of the repository that has the same name on GitHub.
func (l apmLock) inRegistry(d apmDependency, hasDefault bool) bool {
	if !d.short {
		return false
	}
	address, folder := splitAPMAddress(d.Git)
	for _, locked := range l.Dependencies {
		// The default may be set in the user's own settings, of which only the lock tells.
		if locked.isOf(address, folder) {
			return locked.Source == "registry"
		}
	}
	return hasDefault
}

// resolved gives a marketplace's plugin its address, which only the lock has.
func (l apmLock) resolved(d apmDependency) apmDependency {
	for _, locked := range l.Dependencies {
		if d.Marketplace != "" && locked.Plugin == d.Name {
			found := locked.dependency()
			if len(d.Skills) > 0 {
				found.Skills = d.Skills
			}
			if len(d.Targets) > 0 {
				found.Targets = d.Targets
			}
			return found
		}
	}
	return d
}

// isOf reports whether the entry is that of a folder of a repository.
func (l apmLocked) isOf(address, folder string) bool {
	bare := bareAddress(address)
	host, _, _ := strings.Cut(bare[1:], "/")
	// Over ssh, Azure DevOps has a host below the one that apm records.
	sameHost := l.Host == "" || strings.HasSuffix("."+host[strings.LastIndex(host, "@")+1:], "."+strings.ToLower(l.Host))
	sameRepository := strings.HasSuffix(bare, bareAddress(l.Repository))
	return sameHost && sameRepository && folderOf(strings.Trim(l.Path, "/")) == folderOf(folder)
}

// versionAtEnd finds the version in a tag such as v1.2.0, NAME--v1.2.0 or v0.5.
var versionAtEnd = regexp.MustCompile(`\d+\.\d+\.\d+([-+].*)?$|\d+\.\d+$`)

var (
	isLocalPath   = regexp.MustCompile(`^(\.\.?|~)?[/\\]`)
	isRooted      = regexp.MustCompile(`^(~|[A-Za-z]:)?[/\\]`)
	versionedName = regexp.MustCompile(`^[\w-]+/[^#:]+#`)
	inMarketplace = regexp.MustCompile(`^([\w.-]+)@([\w.-]+)(#.*)?$`)
	userAtHost    = regexp.MustCompile(`^[^/@]+@[^/:]+:`)
	// isRange leaves "v1.2.0" and "1.2" to be the tags or branches that apm takes them for.
	isRange = regexp.MustCompile(`^[\^~<>=]|\.[xX*]$`)
)

func (p *reader) readAPM() error {
	manifest, found, err := load[apmManifest](p, apmFile, yaml.Unmarshal)
	if !found {
		return err
	}
	lock, found, err := load[apmLock](p, apmLockFile, yaml.Unmarshal)
	if !found && err == nil {
		lock, _, err = load[apmLock](p, apmFormerLockFile, yaml.Unmarshal)
	}
	if err != nil {
		return err
	}
	for _, dependency := range slices.Concat(manifest.Dependencies.APM, manifest.DevDependencies.APM, lock.indirect()) {
		dependency = lock.resolved(dependency)
		if lock.inRegistry(dependency, manifest.Registries.Default != "") {
			dependency = apmDependency{ID: dependency.Git}
		}
		label := cmp.Or(dependency.Git, dependency.ID, dependency.Path, dependency.Name)
		whole, err := dependency.convert(p, lock)
		if err != nil {
			p.skip(apmFile, credentials.ReplaceAllString(label, "://"), err)
			continue
		}
		whole.From, whole.Dirs = apmFile, manifest.dirsOf(dependency)
		if len(dependency.Skills) == 0 || slices.Contains(dependency.Skills, "*") {
			p.Packages = append(p.Packages, whole)
			continue
		}
		for _, name := range dependency.Skills {
			p.add(apmFile, path.Base(name), func(name skill.Name) (Skill, error) {
				one := whole
				one.Ref.Skill = string(name)
				return one, nil
			})
		}
	}
	direct, dev := manifest.Dependencies, manifest.DevDependencies
	if len(slices.Concat(direct.MCP, direct.LSP, dev.MCP, dev.LSP)) > 0 {
		p.leave(noWay(apmFile + ": its MCP and LSP servers are not skills"))
	}
	return nil
}

var credentials = regexp.MustCompile(`://[^/]*@`)

// convert returns the repository or folder of a dependency, which names no skill yet.
func (d apmDependency) convert(p *reader, lock apmLock) (Skill, error) {
	switch {
	case d.Marketplace != "":
		return Skill{}, report.Failure(report.Source, fmt.Sprintf("it comes from the marketplace %q, whose address apm keeps elsewhere", d.Marketplace),
			report.Run("with that address, run", "install", "REF").With("--plugin", d.Name))
	case d.Git == "" && (d.Path == "" || d.ID != ""):
		return Skill{}, errors.New("it comes from a registry of apm's own")
	case d.Git == "":
		return p.fromFolder("", d.Path)
	}
	address, folder := splitAPMAddress(d.Git)
	folder = strings.Trim(path.Join(folder, d.Path), "/")
	if path.Ext(folder) == ".md" && !skill.IsMainFile(path.Base(folder)) {
		return Skill{}, noWay("it is a prompt, an agent or an instruction file, not a skill")
	}
	converted, err := fromGit("", address, d.Ref, folderOf(folder))
	if err != nil {
		return Skill{}, err
	}
	if folder == "" {
		converted.Ref.Skill = ""
	}
	if isRange.MatchString(d.Ref) {
		converted.Ref.GitRef = ""
		converted.Ref.Range, err = skill.ParseRange(d.Ref)
	}
	for _, locked := range lock.Dependencies {
		if locked.isOf(address, folder) && git.IsID(locked.Commit) {
			converted.Commit = locked.Commit
			converted.Version, _ = skill.ParseVersion(versionAtEnd.FindString(cmp.Or(locked.Tag, locked.Ref)))
		}
	}
	if !converted.Ref.Range.IsZero() && converted.Commit != "" && converted.Version.IsZero() {
		// With no version that the range could allow, only the commit keeps what was installed.
		converted.Ref.Range, converted.Ref.GitRef = skill.Range{}, converted.Commit
	}
	return converted, err
}

// splitAPMAddress divides [HOST/]OWNER/REPO[/PATH]. Only on GitHub and Azure
// DevOps does the address itself say where the repository's name ends.
func splitAPMAddress(text string) (address, folder string) {
	if strings.Contains(text, "://") || userAtHost.MatchString(text) {
		return text, ""
	}
	elements := strings.Split(text, "/")
	if !strings.ContainsAny(elements[0], ".:") {
		elements = append([]string{"github.com"}, elements...)
	}
	end := len(elements)
	if elements[0] == "github.com" {
		end = min(end, 3) // the host, the owner and the repository
	} else if at := slices.Index(elements, "_git"); at >= 0 {
		end = min(end, at+2)
	}
	return "https://" + strings.Join(elements[:end], "/"), strings.Join(elements[end:], "/")
}

// bareAddress lets "acme/skills" be compared with any address of that repository.
func bareAddress(address string) string {
	if _, rest, hasScheme := strings.Cut(address, "://"); hasScheme {
		address = rest
	}
	return "/" + strings.ToLower(strings.TrimSuffix(strings.TrimRight(strings.ReplaceAll(address, ":", "/"), "/"), ".git"))
}
