package source

import (
	"errors"
	"path"
	"slices"
	"strings"

	"skillpkg/internal/ignore"
	"skillpkg/internal/plugin"
	"skillpkg/internal/slash"
	"skillpkg/skill"
)

// prefetch brings the files of skills in one request, where they are still on a server.
func prefetch(files store, skills []*Found) error {
	commit, ok := files.(*objects)
	if !ok {
		return nil
	}
	own, linking, err := filesOf(skills)
	if err != nil {
		return err
	}
	if !commit.lacksAny(own) && !commit.lacksAny(reachedBy(linking)) {
		return nil
	}
	// Otherwise each skill that is missing would list the files of all.
	if err := commit.checkOnline(); err != nil {
		return err
	}
	// A request must be made, so those that are known to follow join it.
	expected := commit.announced()
	announced, alsoLinking, err := filesOf(expected)
	if err != nil {
		return err
	}
	if err := commit.expect(slices.Concat(own, announced, filesAbove(slices.Concat(skills, expected)))); err != nil {
		return err
	}
	// Only the links' own content says what else is needed.
	return commit.expect(reachedBy(append(linking, alsoLinking...)))
}

// reachedBy returns the files of skills, with those that their links lead to.
func reachedBy(skills []*Found) (files []entry) {
	for _, found := range skills {
		// A skill that cannot be surveyed fails when it is read.
		packed, _ := found.survey(asItIs)
		for _, kept := range packed.kept {
			files = append(files, kept.entry)
		}
	}
	return files
}

// fewFiles is about as many files of skills as arrive in the time of one more round trip.
const fewFiles = 100

// ExpectAll says that every skill will be read, so that their files can come with the first request.
func (s *Set) ExpectAll() { s.wantsAll.Store(true) }

// likelyNext returns the files that are worth adding to a request for those that
// discovery reads: all the skills' own, if all are wanted or they are few.
func (s *Set) likelyNext(wanted []entry) []entry {
	commit, ok := s.files.(*objects)
	if !ok || !commit.lacksAny(wanted) {
		return nil
	}
	// A failure shows when a skill is read.
	own, _, _ := filesOf(s.Skills)
	if len(own) > fewFiles && !s.wantsAll.Load() {
		return nil
	}
	return append(own, filesAbove(s.Skills)...)
}

// filesOf returns the files and links in the skills' folders, and the skills that have links.
func filesOf(skills []*Found) (files []entry, linking []*Found, _ error) {
	isNeverRead := func(e entry) bool {
		return ignore.IsNeverShipped(e.name(), e.isFolder()) || strings.Count(e.path, "/") > 2*skill.MaxDepth
	}
	for _, found := range skills {
		own, err := entriesBelow(found.files, found.root, maxSurveyed, isNeverRead)
		if errors.As(err, new(*repositoryError)) {
			return nil, nil, err
		}
		files = append(files, own...)
		if slices.ContainsFunc(own, isLink) {
			linking = append(linking, found)
		}
	}
	return files, linking, nil
}

// filesAbove returns what is read of the folders that hold the skills: their licences,
// and a plugin's usual declarations. They come along, and save a round trip each.
func filesAbove(skills []*Found) (files []entry) {
	seen := map[string]bool{}
	for _, found := range skills {
		for folder := found.Path; folder != "" && !seen[slash.Parent(folder)]; {
			folder = slash.Parent(folder)
			seen[folder] = true
			// These folders were read when the skill was found.
			licences, _ := licenceEntries(found.files, folder)
			files = slices.Concat(files, licences, declarationsIn(found.files, folder))
		}
	}
	return files
}

// declarationsIn returns nothing for a folder that is no plugin's or marketplace's.
func declarationsIn(files store, folder string) (declarations []entry) {
	add := func(name string) {
		// To follow a link would take a request.
		if at, _, err := descend(files, name); err == nil && at.kind == kindFile {
			declarations = append(declarations, at)
		}
	}
	for _, name := range plugin.ManifestsIn(folder) {
		add(name)
	}
	if len(declarations) == 0 {
		return nil
	}
	for _, name := range plugin.LayoutOf(nil).Settings {
		add(path.Join(folder, name))
	}
	return declarations
}
