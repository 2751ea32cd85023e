package inventory

import (
	"maps"
	"slices"

	"skillpkg/lockfile"
	"skillpkg/skill"
)

// An Edge is one requirement of a locked project.
type Edge struct {
	// By is empty for the manifest.
	By       skill.Name `json:"by"`
	Requires skill.Name `json:"requires"`
	// As is the reference as it was written.
	As string `json:"as"`
}

// Edges returns the manifest's requirements, and then each locked skill's.
func Edges(manifest *lockfile.Manifest, lock *lockfile.Lock) (edges []Edge) {
	for _, name := range slices.Sorted(maps.Keys(manifest.Skills)) {
		edges = append(edges, Edge{Requires: name, As: manifest.Skills[name].Target()})
	}
	for _, entry := range lock.Sorted() {
		for _, ref := range entry.Requirements() {
			// A collection's digests are no help to a reader.
			if ref.Tag != "" {
				ref.Digest = ""
			}
			edges = append(edges, Edge{entry.Name, ref.Name, ref.Target()})
		}
	}
	return edges
}

// A Line is an edge at some depth of a printed tree.
type Line struct {
	Edge
	Depth int
	// Repeated is set if what lies below the line has been shown above.
	Repeated bool
}

// Down lists what the manifest requires, depth first.
func Down(edges []Edge) []Line {
	return walk(edges, "", func(e Edge) (from, to skill.Name) { return e.By, e.Requires })
}

// Up lists who requires a skill, depth first, as far as the manifest.
func Up(edges []Edge, name skill.Name) []Line {
	return walk(edges, name, func(e Edge) (from, to skill.Name) { return e.Requires, e.By })
}

// walk expands each skill once, which ends cycles and keeps the output linear.
func walk(edges []Edge, start skill.Name, ends func(Edge) (from, to skill.Name)) (lines []Line) {
	leaving := map[skill.Name][]Edge{}
	for _, edge := range edges {
		from, _ := ends(edge)
		leaving[from] = append(leaving[from], edge)
	}
	expanded := map[skill.Name]bool{}
	var expand func(name skill.Name, depth int)
	expand = func(name skill.Name, depth int) {
		expanded[name] = true
		for _, edge := range leaving[name] {
			_, to := ends(edge)
			lines = append(lines, Line{edge, depth, expanded[to] && len(leaving[to]) > 0})
			if !expanded[to] {
				expand(to, depth+1)
			}
		}
	}
	expand(start, 0)
	return lines
}
