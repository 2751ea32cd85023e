package discovery

import (
	"context"
	"path"
	"strings"

	"skillpkg/internal/slash"
	"skillpkg/skill"
)

// A Source is a folder, a zip, a commit or an index, as far as choosing needs to read it.
type Source interface {
	// IsSkill reports whether the source has a SKILL.md at its top.
	IsSkill() bool
	// Peek returns the skill in a folder, or nil if there is none. It reads no other
	// skill, unless this one only points to it.
	Peek(folder string) (*Skill, error)
	// Discover returns the catalogue of the source's listing. The caller must not change it.
	Discover(ctx context.Context, scope Scope) (*Catalogue, error)
	// CheckNotEmpty says why the source has no skill, if it has none.
	CheckNotEmpty() error
}

// A Query says how to choose among the skills of a source.
type Query struct {
	// All takes every skill, where there are several.
	All bool
	// List is like All for a caller that only shows the skills. Finding none is no error.
	List bool
	// Authored is for the author of a folder or zip, who means the skill at its top, or
	// else every one. A skill that needs mending is taken, so that its fault is reported.
	Authored bool
	// Plugin keeps to the skills of the plugin with that name.
	Plugin string
	// AgentDirs are the project directories of the agents that the project serves.
	AgentDirs []string

	// followed is the entry of another source's marketplace that led here.
	followed *Plugin
	// market is that source, in which the plugin's dependencies are looked for too.
	market *market
}

// A Lead is a plugin or a submodule whose files are in another source. It may
// be followed only with the user's consent.
type Lead struct {
	// Name is the plugin's name, or the submodule's path.
	Name  string
	Ref   skill.Ref
	Query Query
	// Entry names the marketplace's entry that leads to a plugin in another source.
	Entry skill.Ref
	// Optional is set for a submodule that nobody asked for, and that may hold no skill.
	Optional bool
}

// A Selection is what a reference turned out to mean.
type Selection struct {
	Taken []Taken
	// Whole is the plugin that was asked for, if it lies in this source.
	Whole *Whole
	// Wholesale is set where they were taken by a pattern or all together, and not by name.
	Wholesale bool
	Remarks
}

// A Taken is one skill that a reference means.
type Taken struct {
	Offer
	// Selector is the name or the path by which a manifest is to find it again.
	Selector string
	// Copies are the other folders that hold the same skill.
	Copies []string
}

// Remarks are what a source has beside the skills that were taken.
type Remarks struct {
	// Notes say what is wrong with the source, or what it has that is left behind.
	Notes []string
	// PassedOver are the skills that taking everything leaves out.
	PassedOver []Offer
	// Below counts the skills under a root skill that was taken alone.
	Below   int
	Plugins []*Plugin
	// Leads are other sources that hold some or all of what was asked for.
	Leads []Lead
}

// FolderOf returns the folder that a selector names if it is a path. The top is "".
func FolderOf(selector string) string {
	folder := path.Clean(strings.ReplaceAll(selector, `\`, "/"))
	if skill.IsMainFile(path.Base(folder)) {
		folder = path.Dir(folder)
	}
	return slash.Clean(folder)
}
