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
	Dependencies    struct{ APM []apmDependency }
	DevDependencies struct{ APM []apmDependency } `yaml:"devDependencies"`
}

// An apmDependency is written as an address, or as a map.
type apmDependency struct {
	Git, Path, Ref        string
	Skills                []string
	ID, Name, Marketplace string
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
	default:
		d.Git = node.Value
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
	// By is the package that needs it, unless apm.yml does.
	By string `yaml:"resolved_by"`
}

// indirect returns the packages that only other packages need.
func (l apmLock) indirect() (dependencies []apmDependency) {
	for _, locked := range l.Dependencies {
		if locked.By != "" {
			dependencies = append(dependencies, apmDependency{Git: path.Join(locked.Host, locked.Repository), Path: locked.Path, Ref: locked.Ref})
		}
	}
	return dependencies
}

// pins reports whether the entry is that of a folder of a repository.
func (l apmLocked) pins(address, folder string) bool {
	sameRepository := strings.HasSuffix(bareAddress(address), bareAddress(l.Repository))
	return sameRepository && folderOf(strings.Trim(l.Path, "/")) == folderOf(folder) && fullCommit.MatchString(l.Commit)
}

// versionAtEnd finds the version in a tag such as v1.2.0 or NAME--v1.2.0.
var versionAtEnd = regexp.MustCompile(`\d+\.\d+\.\d+([-+].*)?$`)

var (
	isLocalPath = regexp.MustCompile(`^(\.\.?|~)?[/\\]`)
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
		label := cmp.Or(dependency.Git, dependency.Path, dependency.ID, dependency.Name)
		whole, err := dependency.convert(p, lock)
		if err != nil {
			p.skip(apmFile, credentials.ReplaceAllString(label, "://"), err)
			continue
		}
		whole.From = apmFile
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
	return nil
}

var credentials = regexp.MustCompile(`://[^/]*@`)

// convert returns the repository or folder of a dependency, which names no skill yet.
func (d apmDependency) convert(p *reader, lock apmLock) (Skill, error) {
	switch {
	case d.Marketplace != "":
		return Skill{}, fmt.Errorf("it comes from the marketplace %q, whose address apm keeps elsewhere", d.Marketplace)
	case d.Git == "" && d.Path == "":
		return Skill{}, errors.New("it comes from a registry of apm's own")
	case d.Git == "":
		return p.fromFolder("", d.Path)
	}
	address, folder := splitAPMAddress(d.Git)
	folder = strings.Trim(path.Join(folder, d.Path), "/")
	if path.Ext(folder) == ".md" && !skill.IsMainFile(path.Base(folder)) {
		return Skill{}, errors.New("it is a prompt, an agent or an instruction file, not a skill")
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
		if locked.pins(address, folder) {
			converted.Commit = locked.Commit
			converted.Version, _ = skill.VersionOfTag(versionAtEnd.FindString(cmp.Or(locked.Tag, locked.Ref)))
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
	if strings.Contains(text, "://") || strings.HasPrefix(text, "git@") {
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
