package lockfile

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"skillpkg/skill"
)

// DefaultRegistry is the key in [Manifest.Registries] for bare names.
const DefaultRegistry = "default"

// A Manifest says which skills a project wants, where they go and whom it
// trusts. The user's own manifest is also the user's configuration.
type Manifest struct {
	// Agents is nil when the key is absent, and empty when the list is.
	Agents []string
	// Dirs are further skills directories, from the manifest's folder.
	Dirs      []string
	Workspace string
	Channels  []string
	// DescriptionBudget is how many characters of descriptions the agents keep.
	DescriptionBudget int
	// Gitignore keeps a block in the project's .gitignore that names the installed folders.
	Gitignore bool

	// Registries may also name git repositories and sites.
	Registries map[string]skill.Namespace
	// Skills may hold short references, where they were typed by hand.
	// A renamed skill is listed, and its reference named, as it is installed.
	// It also has the table [plugins], whose references say so.
	Skills map[skill.Name]skill.Ref
	// Options may name any skill of the lock, a dependency too.
	Options map[skill.Name]Options

	Policy
	// AcceptedSources are the further namespaces that dependencies may lead to.
	AcceptedSources []skill.Namespace
	Exceptions      []Exception

	Publish Publish

	Machine
}

// Machine holds the settings that only the user's own manifest may have, since
// a project's may come from a stranger.
type Machine struct {
	// Hosts is keyed by a registry's host and port.
	Hosts map[string]Host
	// Mirrors maps a namespace to the one that is contacted in its place.
	Mirrors map[skill.Namespace]skill.Namespace
	// AllowedDirs are folders outside a project into which it may install.
	AllowedDirs []string
}

// A Host says how to reach one registry.
type Host struct {
	PlainHTTP bool   `toml:"plain-http"`
	CAFile    string `toml:"ca-file"`
}

// An Exception lets one content of one skill pass one scan rule. It names that
// content by Tree or by Files.
type Exception struct {
	Skill skill.Name `toml:"skill" json:"skill"`
	Rule  string     `toml:"rule" json:"rule"`
	// Tree is the hash of the whole skill.
	Tree skill.Sum `toml:"tree" json:"tree"`
	// Files is the digest of only the files that the rule flags, so the exception
	// holds through an update that leaves those alone.
	Files string `toml:"files" json:"files,omitempty"`
}

func (e Exception) isComplete() bool {
	isEmptyOrDigest := func(text string) bool { return text == "" || skill.IsDigest(text) }
	namesContent := e.Tree != "" || e.Files != ""
	return e.Skill != "" && e.Rule != "" && namesContent && isEmptyOrDigest(string(e.Tree)) && isEmptyOrDigest(e.Files)
}

type manifestDocument struct {
	policyDocument
	Agents            []string           `toml:"agents"`
	Dirs              []string           `toml:"dirs"`
	Workspace         string             `toml:"workspace"`
	Channels          []string           `toml:"channels"`
	DescriptionBudget int                `toml:"description-budget"`
	Gitignore         bool               `toml:"gitignore"`
	AcceptedSources   []string           `toml:"accepted-sources"`
	AllowedDirs       []string           `toml:"allowed-dirs"`
	Registries        map[string]string  `toml:"registries"`
	Skills            map[string]string  `toml:"skills"`
	Plugins           map[string]string  `toml:"plugins"`
	Options           map[string]Options `toml:"options"`
	Exceptions        []Exception        `toml:"exception"`
	Hosts             map[string]Host    `toml:"hosts"`
	Mirrors           map[string]string  `toml:"mirrors"`
	Publish           Publish            `toml:"publish"`
}

var topLevelKeys = []string{
	"agents", "dirs", "workspace", "channels", "description-budget", "gitignore",
	"require-signatures", "allowed-sources", "accepted-sources", "allowed-dirs",
	"min-age", "allowed-licenses", "exclusive", "blocking-rules", "denied", "allow-own-skills",
}

// ParseManifest reads a project's manifest.
func ParseManifest(data []byte) (*Manifest, error) { return parseManifest(data, false) }

// ParseUserManifest reads the user's own manifest, which may set [Machine].
func ParseUserManifest(data []byte) (*Manifest, error) { return parseManifest(data, true) }

func parseManifest(data []byte, ofUser bool) (*Manifest, error) {
	var document manifestDocument
	text, err := decodeSettings(ManifestName, data, &document)
	if err != nil {
		return nil, err
	}
	reader := manifestReader{file: ManifestName, text: text}
	manifest := reader.read(document)
	if !ofUser {
		for key, set := range map[string]bool{"hosts": document.Hosts != nil, "mirrors": document.Mirrors != nil, "allowed-dirs": document.AllowedDirs != nil} {
			if set {
				reader.check(fmt.Errorf("%s can be set only in your own configuration, not in a project", key), key)
			}
		}
	}
	if reader.first != nil {
		return nil, reader.first
	}
	return manifest, nil
}

// decodeSettings reads a file that people write by hand, and returns its text.
func decodeSettings[T any](file string, data []byte, into *T) ([]byte, error) {
	text, err := asText(file, data)
	if err != nil {
		return nil, err
	}
	if err := decode(file, text, into); err != nil {
		return nil, explainMisplacedKey(text, err)
	}
	for _, it := range outline(text) {
		if err := checkSpelling(it); err != nil {
			return nil, &ParseError{file, lineAt(text, it.start), err}
		}
	}
	return text, nil
}

// checkSpelling refuses what the library takes for something else: [Skills] for
// [skills], and [trust] for [[trust]]. An edit would miss the one and break the other.
func checkSpelling(it item) error {
	key := it.path[0]
	isList := it.kind == unstable.ArrayTable || it.valueKind == unstable.Array
	isOption := key == "options" && len(it.path) == 3
	switch {
	case key != strings.ToLower(key):
		return &unknownKeyError{it.path[:1]}
	case isOption && !slices.Contains(optionKeys[:], it.path[2]):
		return &unknownKeyError{it.path}
	case (key == "trust" || key == "exception") && len(it.table) == 0 && !isList:
		return fmt.Errorf("a table in double brackets belongs here: write [[%s]]", key)
	case key == "options" && it.kind == unstable.ArrayTable:
		return errors.New("a table in single brackets belongs here, such as [options.pdf]")
	}
	return nil
}

// explainMisplacedKey names the usual slip of adding a top-level key at the
// end of the file, where TOML counts it to the last table.
func explainMisplacedKey(text []byte, err error) error {
	failure, ok := errors.AsType[*ParseError](err)
	if !ok {
		return err
	}
	for _, item := range outline(text) {
		key := item.path[len(item.path)-1]
		isOption := item.path[0] == "options" && slices.Contains(optionKeys[:], key)
		misplaced := len(item.path) > 1 && slices.Contains(topLevelKeys, key) && !isOption
		if misplaced && lineAt(text, item.start) == failure.Line {
			failure.Err = fmt.Errorf("%s stands inside the table %q: move it to the top of the file", key, item.path[0])
		}
	}
	return failure
}

// A manifestReader turns text into typed values, and keeps the first fault.
type manifestReader struct {
	file  string
	text  []byte
	first *ParseError
}

func (r *manifestReader) check(err error, path ...string) {
	if err != nil {
		r.fail(lineOfKey(r.text, path), err)
	}
}

func (r *manifestReader) fail(line int, err error) {
	if r.first == nil || line < r.first.Line {
		r.first = &ParseError{r.file, line, err}
	}
}

var registryName = regexp.MustCompile(`^[a-z0-9]+([_-][a-z0-9]+)*$`)

func (r *manifestReader) read(d manifestDocument) *Manifest {
	options := r.options(d.Options)
	m := &Manifest{
		Agents: d.Agents, Dirs: d.Dirs, Workspace: d.Workspace, Channels: d.Channels, DescriptionBudget: d.DescriptionBudget,
		Gitignore:       d.Gitignore,
		Policy:          r.policy(d.policyDocument),
		Exceptions:      d.Exceptions,
		Publish:         r.publish(d.Publish),
		AcceptedSources: r.prefixes("accepted-sources", d.AcceptedSources),
		Registries:      map[string]skill.Namespace{},
		Skills:          r.skills(d, options),
		Options:         options,
		Machine:         Machine{Hosts: d.Hosts, AllowedDirs: d.AllowedDirs, Mirrors: map[skill.Namespace]skill.Namespace{}},
	}
	r.checkEditable(m, d.Options)
	if d.DescriptionBudget < 0 {
		r.check(errors.New("description-budget cannot be negative"), "description-budget")
	}
	for name, text := range d.Registries {
		namespace, err := asRegistryOr(skill.ParseRegistry, text)
		if !registryName.MatchString(name) || name == string(skill.LocalRegistry) || name == "localhost" {
			err = fmt.Errorf("%q cannot name a registry: use lower-case letters, digits and hyphens, and not \"local\"", name)
		}
		r.check(err, "registries", name)
		m.Registries[name] = namespace
	}
	for key, text := range d.Mirrors {
		from, fromErr := skill.ParseNamespace(key)
		to, toErr := skill.ParseNamespace(text)
		r.check(errors.Join(fromErr, toErr), "mirrors", key)
		m.Mirrors[from] = to
	}
	for i, exception := range m.Exceptions {
		if !exception.isComplete() {
			r.fail(lineOfBlock(r.text, "exception", i), errors.New("an exception needs a skill, a rule, and the hash of the skill's tree or of the flagged files"))
		}
	}
	return m
}

func (r *manifestReader) prefixes(key string, texts []string) []skill.Namespace {
	if texts == nil {
		return nil
	}
	prefixes := make([]skill.Namespace, len(texts))
	for i, text := range texts {
		var err error
		prefixes[i], err = skill.ParseSourcePrefix(text)
		if err != nil {
			r.fail(lineOfElement(r.text, i, key), err)
			break
		}
	}
	return prefixes
}

// asRegistryOr reads text as a registry's namespace wherever it can be one,
// since the first release did so. Only other text is given to parse.
func asRegistryOr(parse func(string) (skill.Namespace, error), text string) (skill.Namespace, error) {
	if namespace, err := skill.ParseNamespace(text); err == nil {
		return namespace, nil
	}
	return parse(text)
}

func isOnWeb(source skill.Source) bool {
	return source.Kind() == skill.Site || source.Kind() == skill.Download
}

func (r *manifestReader) skills(d manifestDocument, options map[skill.Name]Options) map[skill.Name]skill.Ref {
	refs := make(map[skill.Name]skill.Ref, len(d.Skills))
	folders := make(map[string]string, len(d.Skills))
	for _, isPlugin := range []bool{false, true} {
		texts := d.Skills
		if isPlugin {
			texts = d.Plugins
		}
		for _, key := range slices.Sorted(maps.Keys(texts)) {
			ref, err := parseWanted(key, texts[key], options)
			if other, taken := folders[ref.Name.Folded()]; err == nil && taken {
				err = fmt.Errorf("%q and %q would share one folder", other, key)
			}
			r.check(err, tableOf(isPlugin), key)
			ref.Plugin = isPlugin
			refs[ref.Name], folders[ref.Name.Folded()] = ref, key
		}
	}
	return refs
}

func tableOf(isPlugin bool) string {
	if isPlugin {
		return "plugins"
	}
	return "skills"
}

// A value that starts so can only be meant as a range.
var looksLikeRange = regexp.MustCompile(`^([\^~<>=!*]|v?\d+(\.[\dxX*]+)*($|[ ,|+-])[^/@]*$)`)

func parseWanted(key, value string, options map[skill.Name]Options) (skill.Ref, error) {
	name, err := skill.ParseName(key)
	if err != nil {
		return skill.Ref{}, err
	}
	switch value = strings.TrimSpace(value); {
	case value == "" || value == "latest":
		return skill.Ref{}, fmt.Errorf("%q is no range: write \"*\" for the newest version of %s", value, name)
	case looksLikeRange.MatchString(value):
		wanted, err := skill.ParseRange(value)
		repository := name.Repository()
		if upstream, err := skill.ParseName(options[name].RenamedFrom); err == nil {
			repository = upstream.Repository()
		}
		return skill.Ref{Name: name, Source: skill.Source(repository), Range: wanted}, err
	}
	return skill.ParseRefFor(name, value)
}
