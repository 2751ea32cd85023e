package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"skillpkg/install"
	"skillpkg/install/query"
	"skillpkg/internal/agent"
	"skillpkg/skill"
)

// A picker holds the flags that choose within a repository, folder, zip or site.
type picker struct {
	skills []string
	gitRef string
	all    bool
	plugin string

	// Only install has these.
	list       bool
	skillsOnly bool
	withLinked bool
}

func (p *picker) declare(command *cobra.Command) {
	command.Flags().VarP(parsedFlag(func(text string) error {
		for selector := range strings.SplitSeq(text, ",") {
			if selector = strings.TrimSpace(selector); selector == "*" {
				p.all = true
			} else if selector != "" {
				p.skills = append(p.skills, selector)
			}
		}
		return nil
	}), "skill", "s", "take the skill with this `NAME` or path from the source; takes commas, and * for any text")
	command.Flags().Var(parsedFlag(func(name string) error {
		if name == "" {
			return errors.New("it has an empty value: is a variable unset?")
		}
		if p.plugin != "" && p.plugin != name {
			return errors.New("a command takes one plugin: run it once for each")
		}
		p.plugin = name
		return nil
	}), "plugin", "take the whole plugin with this `NAME` from the source")
	command.Flags().StringVar(&p.gitRef, "ref", "", "take this git branch, tag or commit, as `REF`")
	command.Flags().BoolVar(&p.all, "all", false, "take every skill of the source, or of the folder that --skill names")
}

// declareForInstall adds the ways of choosing that only install has.
func (p *picker) declareForInstall(command *cobra.Command) {
	p.declare(command)
	command.Flags().BoolVarP(&p.list, "list", "l", false, "print what the source offers, and install nothing")
	command.Flags().BoolVar(&p.skillsOnly, "skills-only", false, "with --plugin, take only its skills, each by itself")
	command.Flags().BoolVar(&p.withLinked, "with-linked", false, "also take the skills that a chosen one refers to as ../NAME")
	// Commands written for other installers pass these. Skills are always copied, and sought at any depth.
	for _, name := range []string{"copy", "full-depth"} {
		command.Flags().Bool(name, false, "has no effect")
		_ = command.Flags().MarkHidden(name)
	}
}

func holdsManySkills(source skill.Source) bool {
	return slices.Contains([]skill.Kind{skill.Git, skill.Path, skill.Site, skill.Download}, source.Kind())
}

// fromMarket reads NAME@MARKET, as Claude Code writes a plugin, where a registry has that name.
func (p *picker) fromMarket(project *openProject, args []string) []string {
	if len(args) != 1 || p.plugin != "" {
		return args
	}
	name, market, _ := strings.Cut(args[0], "@")
	_, notRange := skill.ParseRange(market)
	isNamed := slices.Contains(project.registryNames(), market)
	if !isNamed || notRange == nil || strings.ContainsAny(name, `/\:=`) {
		return args
	}
	// A registry with a name is always found.
	namespace, _ := project.Namespace(market)
	if !holdsManySkills(skill.Source(namespace)) {
		return []string{market + "/" + name}
	}
	p.plugin = name
	return []string{string(namespace)}
}

// takesWhole is false where the flags choose among a plugin's skills.
func (p picker) takesWhole() bool {
	return p.plugin != "" && !p.skillsOnly && !p.list && len(p.skills) == 0
}

// refs parses references, and gives one for each skill that was picked.
func (p picker) refs(args []string) (refs []skill.Ref, _ error) {
	if len(args) == 0 && (len(p.skills) > 0 || p.gitRef != "" || p.all) {
		return nil, misuse("--skill, --ref and --all need a source to choose from")
	}
	for _, arg := range args {
		ref, err := skill.ParseRef(arg)
		kind := ref.Source.Kind()
		switch {
		case err != nil:
			return nil, usageError{err}
		case p.gitRef != "" && kind == skill.Path:
			return nil, misuse("--ref goes with a git address: for a repository on this machine, write git+file:///PATH")
		case p.gitRef != "" && (kind != skill.Git || !ref.Range.IsZero() || ref.GitRef != ""):
			return nil, misuse("--ref goes with a git repository that has no range or ref yet, unlike %s", arg)
		case len(p.skills) > 0 && (!holdsManySkills(ref.Source) || ref.Skill != ""):
			return nil, misuse("--skill goes with a git repository, folder, zip or site that names no skill yet, unlike %s", arg)
		case p.plugin != "" && (!holdsManySkills(ref.Source) || kind == skill.Site):
			return nil, misuse("--plugin goes with a git repository, folder or zip, unlike %s", arg)
		case p.gitRef != "":
			ref.GitRef = p.gitRef
		}
		if p.takesWhole() {
			ref = wholePlugin(ref, p.plugin)
		}
		if len(p.skills) == 0 {
			refs = append(refs, ref)
		}
		for _, ref.Skill = range p.skills {
			refs = append(refs, ref)
		}
	}
	return refs, nil
}

// refsIn is refs where --ref may also move the project's skills from git, by their names.
func (p picker) refsIn(project *openProject, args []string) (refs []skill.Ref, _ error) {
	if p.gitRef == "" || len(args) == 0 || len(p.skills) > 0 || p.plugin != "" {
		return p.refs(args)
	}
	for _, arg := range args {
		name := skill.Name(arg)
		entry := project.Locked().Skills[name]
		if cmp.Or(project.Roots[name].Source, entry.Source).Kind() == skill.Git {
			refs = append(refs, skill.Ref{Name: name, Source: skill.Source(name.Repository()), GitRef: p.gitRef})
			continue
		}
		if entry.Name != "" {
			return nil, misuse("--ref goes with a skill from git, and %s comes from %s", arg, entry.Source)
		}
		more, err := p.refs([]string{arg})
		if err != nil {
			return nil, err
		}
		refs = append(refs, more...)
	}
	return refs, nil
}

// takeFurtherValues reads "SOURCE -s a b -a x y" as other installers do, and
// returns the sources. Beside --skill, a bare name could mean nothing else.
func (s *syncer) takeFurtherValues(pick *picker, args []string) (sources []string) {
	if len(pick.skills) == 0 {
		return args
	}
	for i, arg := range args {
		_, unknown := agent.Lookup(arg)
		switch {
		case i == 0 || strings.ContainsAny(arg, `/\:@`):
			sources = append(sources, arg)
		case unknown == nil && len(s.request.Agents) > 0:
			s.request.Agents = append(s.request.Agents, arg)
		default:
			pick.skills = append(pick.skills, arg)
		}
	}
	return sources
}

// installChosen installs what the arguments and the flags choose, or else the user.
func (s *syncer) installChosen(ctx context.Context, project *openProject, pick picker, args []string) error {
	args = s.takeFurtherValues(&pick, args)
	if (pick.list || pick.plugin != "") && len(args) != 1 {
		return misuse("--list and --plugin need one source")
	}
	if pick.skillsOnly && pick.plugin == "" {
		return misuse("--skills-only goes with --plugin")
	}
	refs, err := pick.refsIn(project, args)
	if err != nil {
		return err
	}
	s.request.Add, s.request.All = refs, pick.all
	s.request.Choose.WithLinked = pick.withLinked
	if !pick.takesWhole() {
		s.request.Choose.Plugin = pick.plugin
	}
	switch {
	case pick.list:
		err = s.printListings(ctx, project)
	case s.mayPick():
		err = s.pickAndInstall(ctx, project)
	default:
		err = s.syncOrWatch(ctx, project)
	}
	if len(args) == 1 {
		return withSourceFixes(err, refs[0], pick.plugin)
	}
	return err
}

// listOf asks for consent where listing leads to another source.
func (s *syncer) listOf(ctx context.Context, project *openProject, ref skill.Ref) (*query.Listing, error) {
	s.console.progress("Reading the source", 0, 0)
	defer s.console.endProgress()
	return withConsent(ctx, s, func(ctx context.Context, request install.Request) (*query.Listing, error) {
		view, err := project.ViewAfter(request)
		if err != nil {
			return nil, err
		}
		defer view.Close()
		return view.List(ctx, ref, request.Choose.Plugin)
	})
}
