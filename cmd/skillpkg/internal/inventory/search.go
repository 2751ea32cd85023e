package inventory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"skillpkg/install/query"
	"skillpkg/internal/parallel"
	"skillpkg/registry"
	"skillpkg/skill"
)

const repositoriesAtOnce = 16

// A Hit is the newest release of a skill or collection.
type Hit struct {
	Name        string        `json:"name"`
	Source      skill.Source  `json:"source"`
	Version     skill.Version `json:"version"`
	Description string        `json:"description"`
	Collection  bool          `json:"collection,omitempty"`
	Deprecated  bool          `json:"deprecated,omitempty"`
	// Holds words a plugin's parts, where they are known.
	Plugin bool   `json:"plugin,omitempty"`
	Holds  string `json:"holds,omitempty"`
	// Elsewhere is set for a plugin that its marketplace takes from another source.
	Elsewhere bool `json:"-"`
	// Public is set for a hit of the public index, which counts its Installs.
	Public   bool `json:"public,omitempty"`
	Installs int  `json:"installs,omitempty"`
	// Reference is the arguments that install takes for it, whichever registry is the default.
	Reference []string `json:"reference"`
}

// Ref returns the reference of a hit.
func (h Hit) Ref() skill.Ref {
	if h.Source.IsOCI() {
		// The repository gives the name, as it does when it is typed. The artifact's own is only a claim.
		ref, _ := skill.ParseRef(string(h.Source))
		return ref
	}
	return skill.Ref{Source: h.Source, Skill: h.Name, Plugin: h.Plugin}
}

// Merge joins lists of hits. It keeps the first of those that are the same, and fills in Reference.
func Merge(lists ...[]Hit) []Hit {
	seen := map[string]bool{}
	var all []Hit
	for _, hit := range slices.Concat(lists...) {
		ref := hit.Ref()
		hit.Reference = []string{ref.Target()}
		if ref.Plugin {
			hit.Reference = []string{skill.Ref{Source: hit.Source}.Target(), "--plugin", hit.Name}
		}
		key := strings.Join(hit.Reference, " ")
		if !seen[key] {
			all = append(all, hit)
		}
		seen[key] = true
	}
	return all
}

// Search returns the skills whose name and description hold every word, those
// with the words in their name first. What could not be searched is an error
// beside the hits. They are unverified advice, and never decide what is installed.
func Search(ctx context.Context, project *query.View, namespaces []skill.Namespace, text string) ([]Hit, error) {
	lists, errs := parallel.Map(namespaces, repositoriesAtOnce, func(namespace skill.Namespace) ([]Hit, error) {
		if source := skill.Source(namespace); source.Kind() == skill.Git || source.Kind() == skill.Site {
			return inListing(ctx, project, source)
		}
		return inRegistry(ctx, project.Registry(), namespace)
	})
	words := strings.Fields(strings.ToLower(text))
	lacking := func(text string) int {
		return len(slices.DeleteFunc(slices.Clone(words), func(word string) bool { return strings.Contains(strings.ToLower(text), word) }))
	}
	hits := slices.DeleteFunc(Merge(lists...), func(hit Hit) bool { return hit.Name == "" || lacking(hit.Name+" "+hit.Description) > 0 })
	slices.SortStableFunc(hits, func(a, b Hit) int { return cmp.Or(lacking(a.Name)-lacking(b.Name), cmp.Compare(a.Name, b.Name)) })
	return hits, errors.Join(errs...)
}

func inRegistry(ctx context.Context, client *registry.Client, namespace skill.Namespace) ([]Hit, error) {
	sources, err := client.Repositories(ctx, namespace)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be searched: %w", namespace, err)
	}
	offers, err := client.Newest(ctx, sources)
	hits := make([]Hit, len(offers))
	for i, offer := range offers {
		hits[i] = Hit{
			Name: offer.Name, Source: offer.Source, Version: offer.Version, Description: offer.Manifest.Description(),
			Collection: offer.Manifest.IsCollection(), Deprecated: offer.Deprecated, Plugin: offer.Manifest.IsPlugin(),
		}
	}
	return hits, err
}

// inListing returns the skills and plugins of a git repository or a site.
func inListing(ctx context.Context, project *query.View, source skill.Source) (hits []Hit, _ error) {
	listing, err := project.List(ctx, skill.Ref{Source: source}, "")
	if err != nil {
		return nil, err
	}
	for _, s := range listing.Skills {
		// What is no version is shown as none.
		version, _ := skill.ParseVersion(s.Version)
		hits = append(hits, Hit{Name: string(s.Name), Source: source, Version: version, Description: s.Description})
	}
	for _, plugin := range listing.Plugins {
		hasNamesake := slices.ContainsFunc(listing.Skills, func(s query.Listed) bool { return string(s.Name) == plugin.Name })
		if hasNamesake && plugin.Skills == 1 && len(plugin.Parts) == 0 {
			continue
		}
		version, _ := skill.ParseVersion(plugin.Version)
		hits = append(hits, Hit{
			Name: plugin.Name, Source: source, Version: version, Description: plugin.Description,
			Plugin: true, Holds: plugin.Holds(), Elsewhere: plugin.Source != "",
		})
	}
	return hits, nil
}
