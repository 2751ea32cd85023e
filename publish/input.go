package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"skillpkg/install/query"
	"skillpkg/internal/authoring"
	"skillpkg/internal/confine"
	"skillpkg/internal/discovery"
	"skillpkg/internal/git/remote"
	"skillpkg/internal/licence"
	"skillpkg/internal/needs"
	"skillpkg/internal/report"
	"skillpkg/internal/source"
	"skillpkg/lockfile"
	"skillpkg/registry"
	"skillpkg/skill"
	"skillpkg/verify"
)

// An Input is a skill to publish. Only Tree must be set.
type Input struct {
	// Label names it in messages until its name is known.
	Label string
	// Folder must equal the skill's name, unless it is empty.
	Folder string
	// Tree is called more than once, so that no more trees are in memory than
	// are being worked on.
	Tree func() (*skill.Tree, error)
	// LeftOut lists the files of its folder that Tree lacks.
	LeftOut    func() ([]string, error)
	Provenance func() registry.Provenance
	// Version is what the source calls it, for a skill that states none.
	Version skill.Version

	// licences, if set, returns the licence files of the repository around the skill.
	licences func() ([]skill.File, error)
	// locked is its entry, if it comes from a lock, and passes the scan rules that its project lets it pass.
	locked *lockfile.Entry
	passes []string
	// fetched is the source of a skill that is not on this machine.
	fetched skill.Source
	// name is "" if the front matter gives none.
	name skill.Name
	// passedOver says why the skill is published only when it is named, or is "".
	passedOver string
	// around, if set, returns the source that the skill lies in, which is nil for one that was fetched.
	around  func() needs.Source
	sibling func(name skill.Name) (Input, error)
}

func (i Input) provenance() registry.Provenance {
	if i.Provenance == nil {
		return registry.Provenance{}
	}
	return i.Provenance()
}

// carrying returns the input with its repository's licence among its files.
func (i Input) carrying() Input {
	read := i.Tree
	i.Tree = func() (*skill.Tree, error) {
		tree, err := read()
		if err != nil {
			return nil, err
		}
		return licence.Carried(tree, i.licences)
	}
	return i
}

// A Selection says which skills of some sources are published.
type Selection struct {
	// Project fetches what is not on disk, under its registries and trust rules.
	Project *query.View
	// All takes every skill of such a source. Of a folder or zip, all are taken
	// anyway, unless it has a skill at its top.
	All     bool
	Exclude []skill.Name
	// WithLinked adds the skills that a selected one refers to as ../NAME, and
	// writes them into its published SKILL.md as requirements.
	WithLinked bool
	// Installed, if set, tells the folders of installed skills, which a search
	// from above passes over.
	Installed func(dir string) bool
	// Keep, if set, returns the keep patterns of the skill in an absolute folder.
	// The files that they make this machine's are not published.
	Keep func(dir string) []string

	folders *source.Folders
}

// Read returns the skills at a path: a skill's folder, its SKILL.md, a zip, or a
// folder of skills. Their files are read later, without those that are not
// the skill's, such as what git ignores. Their provenance is the git work tree around them.
func Read(ctx context.Context, path string) ([]Input, error) {
	return new(Publisher).Select(ctx, []skill.Ref{{Source: skill.PathSource(path)}}, Selection{})
}

// Select returns the skills that some references lead to. A bare name is a path.
func (p *Publisher) Select(ctx context.Context, refs []skill.Ref, selection Selection) ([]Input, error) {
	selection.folders = &source.Folders{Keep: selection.Keep}
	var inputs []Input
	for _, ref := range refs {
		read := p.fromUpstream
		isBareName := ref.IsShort() && ref.Target() == string(ref.Source)
		if ref.Source.Kind() == skill.Path || isBareName {
			read = p.fromDisk
			if ref.Plugin {
				read = p.pluginFromDisk
			}
		}
		more, err := read(ctx, ref, selection)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, more...)
	}
	// A mistyped name would publish, for good, the skill that was to stay.
	known := inputs
	if selection.WithLinked && len(selection.Exclude) > 0 {
		known = withLinked(slices.Clone(inputs), nil)
	}
	for _, name := range selection.Exclude {
		if !slices.ContainsFunc(known, func(input Input) bool { return input.isCalled(name) }) {
			return nil, report.Failure(report.Source, string(name)+": there is no such skill to leave out", report.Advice("correct that --exclude, or drop it"))
		}
	}
	inputs = slices.DeleteFunc(inputs, func(input Input) bool { return slices.ContainsFunc(selection.Exclude, input.isCalled) })
	inputs = p.withoutPassedOver(inputs)
	if selection.WithLinked {
		return withLinked(inputs, selection.Exclude), nil
	}
	return inputs, nil
}

// isCalled also goes by the folder, since a skill that is left out is often one
// whose name cannot be read.
func (i Input) isCalled(name skill.Name) bool { return i.name == name || i.Folder == string(name) }

// whyPassedOver words the reasons for which a skill on disk is published only when it is named.
var whyPassedOver = map[discovery.Reason]string{
	discovery.Sample:    "a test, an example or a template",
	discovery.Unusable:  "a test or an example that no agent could load",
	discovery.Internal:  "marked internal",
	discovery.Installed: "installed from others",
	discovery.Copy:      "a copy of a skill in another folder",
}

func (p *Publisher) fromDisk(ctx context.Context, ref skill.Ref, selection Selection) ([]Input, error) {
	choice, err := authoring.Choose(ctx, selection.folders, ref.Source.Location(), ref, selection.All)
	if err != nil {
		return nil, err
	}
	hasSeveral := len(choice.Set.Skills) > 1 || len(choice.Taken) > 1
	searched := hasSeveral && ref.Skill == "" && ref.Name == ""
	isInstalled := func(s authoring.Skill) bool {
		cameUpon := searched && strings.Contains(s.Path, "/")
		return cameUpon && selection.Installed != nil && selection.Installed(confine.Real(s.Dir))
	}
	var inputs []Input
	// An installed skill may have been preferred to the folder that it was installed from.
	lacking := map[skill.Name]bool{}
	for _, s := range choice.Taken {
		input := diskInput(ctx, selection.folders, s)
		if isInstalled(s) {
			input.passedOver, lacking[input.name] = "installed by skillpkg", true
		}
		inputs = append(inputs, input)
	}
	for reason, skills := range choice.PassedOver {
		for _, s := range skills {
			input := diskInput(ctx, selection.folders, s)
			input.passedOver = whyPassedOver[reason]
			if reason == discovery.Copy && lacking[input.name] && !isInstalled(s) {
				input.passedOver, lacking[input.name] = "", false
			}
			inputs = append(inputs, input)
		}
	}
	return inputs, nil
}

func (p *Publisher) pluginFromDisk(ctx context.Context, ref skill.Ref, selection Selection) ([]Input, error) {
	plugins, warnings, err := authoring.Plugins(ctx, selection.folders, ref.Source.Location())
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(plugins, func(found authoring.Plugin) bool { return found.Name == ref.Skill || found.Stated == ref.Skill })
	if at < 0 {
		return nil, errors.New(report.List(fmt.Sprintf("%s holds no plugin named %q", ref.Source, ref.Skill), warnings))
	}
	found := plugins[at]
	if found.IsOneSkill() {
		ref.Plugin, ref.Skill = false, cmp.Or(found.Folder(), ".")
		return p.fromDisk(ctx, ref, selection)
	}
	folder, err := found.Set.FolderAt(found.Folder())
	if err != nil {
		return nil, err
	}
	input := diskInput(ctx, selection.folders, authoring.Skill{Found: folder, Label: found.Label, Set: found.Set})
	input.name, input.Folder, input.around = skill.Name(found.Stated), "", nil
	input.Version, _ = skill.ParseVersion(found.Version())
	input.Tree = func() (*skill.Tree, error) {
		content, err := found.Read()
		if err != nil {
			return nil, err
		}
		return content.Tree, nil
	}
	return []Input{input}, nil
}

// withoutPassedOver warns of each input that it takes out.
func (p *Publisher) withoutPassedOver(inputs []Input) (taken []Input) {
	const namedOneByOne = 3
	leftOut := map[string][]string{}
	for _, input := range inputs {
		if input.passedOver == "" {
			taken = append(taken, input)
		} else {
			leftOut[input.passedOver] = append(leftOut[input.passedOver], input.Label)
		}
	}
	for _, why := range slices.Sorted(maps.Keys(leftOut)) {
		labels := leftOut[why]
		if len(labels) > namedOneByOne {
			p.warnf("%s and %d more are left out, each as %s", labels[0], len(labels)-1, why)
			continue
		}
		for _, label := range labels {
			p.warnf("%s is left out, as %s", label, why)
		}
	}
	return taken
}

func diskInput(ctx context.Context, folders *source.Folders, s authoring.Skill) Input {
	input := Input{Label: s.Label, Folder: s.Folder, Tree: s.Tree, LeftOut: s.LeftOut}
	input.name, _ = s.Name()
	input.Provenance = func() (from registry.Provenance) {
		if s.Dir != "" {
			from.Source, from.Revision = folders.Provenance(ctx, s.Dir)
		}
		return from
	}
	input.licences = func() ([]skill.File, error) { return s.Set.LicencesAbove(s.Found) }
	input.around = func() needs.Source { return s.Around() }
	input.sibling = func(name skill.Name) (Input, error) {
		sibling, err := s.Sibling(folders, name)
		if err != nil {
			return Input{}, err
		}
		return diskInput(ctx, folders, sibling), nil
	}
	return input
}

func (p *Publisher) fromUpstream(ctx context.Context, ref skill.Ref, selection Selection) ([]Input, error) {
	if selection.Project == nil {
		return nil, fmt.Errorf("%s is not on disk, and there is no project to fetch it with", ref.Target())
	}
	p.progress("Fetching", 0, 0)
	releases, err := selection.Project.Fetch(ctx, ref, selection.All)
	if err != nil {
		return nil, err
	}
	var inputs []Input
	for _, release := range releases {
		// Where no rule applies, naming the source is the consent, as it is for git.
		if refusal := release.Refusal; refusal != nil && refusal.Reason > verify.NoRuleKey {
			return nil, refusal
		} else if refusal != nil {
			p.warnf("%v", refusal)
		}
		if release.Files == nil {
			return nil, report.Failure(report.Source, ref.Target()+" is a collection, which has no files of its own to publish",
				report.Run("", "copy", ref.Target(), "NAMESPACE").Then(" takes it with its members"))
		}
		if err := selection.Project.Policy.DenyFiles(release.LineageOf(release.Files), release.Files); err != nil {
			return nil, report.About(release.Name, err)
		}
		inputs = append(inputs, p.upstreamInput(ctx, release, selection.Project))
	}
	return inputs, nil
}

// provenanceOf records the commit or digest at which a skill was fetched. It leaves out a
// path on this machine, and a query, which can hold a signed address's secret.
func provenanceOf(entry lockfile.Entry, lineage []skill.Upstream) registry.Provenance {
	from := registry.Provenance{Revision: cmp.Or(entry.Commit, entry.Digest), From: slices.Clone(lineage)}
	address, _, _ := strings.Cut(string(entry.Source), "?")
	switch source := skill.Source(address); entry.Source.Kind() {
	case skill.Git:
		from.Source = remote.WebAddress(entry.Source.Location())
	case skill.Remote:
		from.Source = "oci://" + address
	case skill.Site, skill.Download:
		from.Source = source.Location()
	}
	from.From[0].Source = skill.Source(skill.MaskSecrets(address))
	if from.Source == "" {
		from.From[0].Source = ""
	}
	return from
}

func (p *Publisher) upstreamInput(ctx context.Context, release *query.Release, project *query.View) Input {
	from := provenanceOf(release.Entry, release.LineageOf(release.Files))
	sibling := func(name skill.Name) (Input, error) {
		ref := skill.Ref{Name: name, Source: release.Source, GitRef: release.Commit}
		if release.Source.IsOCI() {
			ref.Source = release.Source.Namespace().Source(name)
		}
		inputs, err := p.fromUpstream(ctx, ref, Selection{Project: project})
		if err != nil {
			return Input{}, err
		}
		// A source with one skill gives that, whatever was asked for.
		if inputs[0].name != name {
			return Input{}, &discovery.NoSuchSkillError{Selector: string(name)}
		}
		return inputs[0], nil
	}
	return Input{
		Label: string(release.Name), Version: release.Version, name: release.Name, sibling: sibling, fetched: release.Source,
		licences:   release.LicencesAbove,
		around:     func() needs.Source { return nil },
		Tree:       func() (*skill.Tree, error) { return release.Files, nil },
		Provenance: func() registry.Provenance { return from },
	}
}
