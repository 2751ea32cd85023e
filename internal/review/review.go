// Package review shows what differs between two contents of a skill.
package review

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"skillpkg/install"
	"skillpkg/lockfile"
	"skillpkg/skill"
	"skillpkg/verify/scan"
)

// A Review compares a locked skill with a folder or with another release.
type Review struct {
	Name skill.Name `json:"name"`
	// From names the locked release, and To the folder or the other release.
	From      string          `json:"from"`
	To        string          `json:"to"`
	OldSigner lockfile.Signer `json:"old_signer,omitzero"`
	NewSigner lockfile.Signer `json:"new_signer,omitzero"`
	// Refusal says why the trust rules would not let the other release in.
	Refusal string            `json:"refusal,omitempty"`
	Gained  scan.Capabilities `json:"gained"`
	Lost    scan.Capabilities `json:"lost"`
	// Findings are those that the locked release does not have.
	Findings []scan.Finding `json:"findings,omitempty"`
	// Required and Dropped are the requirements that come and go.
	Required []string `json:"required,omitempty"`
	Dropped  []string `json:"dropped,omitempty"`
	// Diff is a unified diff, with every secret masked.
	Diff string `json:"diff"`
}

// Edits returns a review for each folder of a skill that is not as locked.
func Edits(ctx context.Context, project *install.Project, name skill.Name) (reviews []Review, _ error) {
	entry, err := lockedEntry(project, name)
	if err != nil {
		return nil, err
	}
	copies, err := project.Copies(ctx, name)
	if err != nil {
		return nil, err
	}
	for _, c := range slices.DeleteFunc(copies, func(c install.Copy) bool { return c.State == "ok" }) {
		locked, err := project.Tree(ctx, name)
		if err != nil {
			return nil, err
		}
		review := Review{Name: name, From: entry.Label(), To: c.Dir}
		review.compare(locked.Files(), c.Files())
		reviews = append(reviews, review)
	}
	return reviews, nil
}

func lockedEntry(project *install.Project, name skill.Name) (lockfile.Entry, error) {
	if !project.Exists() {
		return lockfile.Entry{}, install.ErrNoManifest
	}
	lock, err := project.Lock()
	if err != nil {
		return lockfile.Entry{}, err
	}
	entry, locked := lock.Skills[name]
	if !locked {
		err = &install.SkillError{Name: name, Err: install.ErrNotInstalled}
	}
	return entry, err
}

// Update compares a locked skill with a version, range, tag or git ref of its
// source. The project must have been opened in its own folder.
func Update(ctx context.Context, project *install.Project, name skill.Name, wanted string) (Review, error) {
	entry, err := lockedEntry(project, name)
	if err != nil {
		return Review{}, err
	}
	ref, err := refTo(entry, wanted)
	if err != nil {
		return Review{}, err
	}
	releases, err := project.Inspect(ctx, ref, false)
	if err != nil {
		return Review{}, err
	}
	next := releases[0]
	review := Review{
		Name: name, From: entry.Label(), To: next.Label(), OldSigner: entry.Signer, NewSigner: next.Signer,
		Required: without(next.Requires, entry.Requires), Dropped: without(entry.Requires, next.Requires),
	}
	if next.Refusal != nil {
		review.Refusal, review.NewSigner = next.Refusal.Error(), entry.Signer
	}
	if next.Files == nil {
		return review, nil
	}
	locked, err := project.Tree(ctx, name)
	if err == nil {
		review.compare(locked.Files(), next.Files.Files())
	}
	return review, err
}

// Latest asks for the newest release, the tip of the locked branch, or a folder as it is now.
const Latest = "latest"

func refTo(entry lockfile.Entry, wanted string) (skill.Ref, error) {
	ref := skill.Ref{Name: entry.Name, Source: entry.Source}
	if !entry.Source.IsOCI() {
		ref.Skill = entry.Path
	}
	if wanted == Latest && entry.Version.IsZero() {
		if entry.Source.IsOCI() {
			ref.Tag = entry.Ref
		} else {
			ref.GitRef = entry.Ref
		}
		return ref, nil
	}
	if wanted == Latest {
		wanted = "*"
	}
	wantedRange, notRange := skill.ParseRange(wanted)
	switch kind := entry.Source.Kind(); {
	case kind == skill.Path:
		return ref, fmt.Errorf("%s comes from %s, which has no versions: write %s", entry.Name, entry.Source, Latest)
	case notRange == nil:
		ref.Range = wantedRange
	case kind == skill.Git:
		ref.GitRef = wanted
	case skill.IsDigest(wanted):
		ref.Digest = wanted
	default:
		return skill.ParseRefFor(entry.Name, string(entry.Source)+":"+wanted)
	}
	return ref, nil
}

func without(items, others []string) []string {
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return slices.Contains(others, item) })
}

func (r *Review) compare(old, next []skill.File) {
	before, after := scan.Files(old), scan.Files(next)
	r.Gained, r.Lost = after.Capabilities.Gained(before.Capabilities), before.Capabilities.Gained(after.Capabilities)
	r.Findings = slices.DeleteFunc(after.Findings, func(finding scan.Finding) bool {
		return slices.ContainsFunc(before.Findings, func(known scan.Finding) bool { known.Line = finding.Line; return known == finding })
	})
	pairs := map[string][2]*skill.File{}
	for side, files := range [][]skill.File{old, next} {
		for _, file := range files {
			pair := pairs[file.Path]
			pair[side] = &file
			pairs[file.Path] = pair
		}
	}
	var diff strings.Builder
	for _, path := range slices.Sorted(maps.Keys(pairs)) {
		diff.WriteString(diffFile(path, pairs[path][0], pairs[path][1]))
	}
	r.Diff = diff.String()
}

// diffFile writes git's form, so that `git apply` can carry edits elsewhere.
// A file is nil on the side that lacks it.
func diffFile(path string, old, next *skill.File) string {
	from, to := quoted("a/"+path), quoted("b/"+path)
	header := fmt.Sprintf("diff --git %s %s\n", from, to)
	switch {
	case old == nil:
		header, from, old = header+"new file mode "+mode(next)+"\n", "/dev/null", &skill.File{}
	case next == nil:
		header, to, next = header+"deleted file mode "+mode(old)+"\n", "/dev/null", &skill.File{}
	case old.Executable != next.Executable:
		header += "old mode " + mode(old) + "\nnew mode " + mode(next) + "\n"
	case bytes.Equal(old.Data, next.Data):
		return ""
	}
	switch {
	case bytes.Equal(old.Data, next.Data):
		return header
	case !IsText(old.Data) || !IsText(next.Data):
		return header + fmt.Sprintf("Binary files %s and %s differ\n", from, to)
	}
	return header + cmp.Or(udiff.Unified(from, to, scan.Redact(string(old.Data)), scan.Redact(string(next.Data))), "Only a secret differs, which is not shown\n")
}

// IsText reports whether data can be shown on a terminal once it is escaped.
func IsText(data []byte) bool { return utf8.Valid(data) && !bytes.Contains(data, []byte{0}) }

func mode(file *skill.File) string {
	if file.Executable {
		return "100755"
	}
	return "100644"
}

func quoted(path string) string {
	if text := strconv.Quote(path); text[1:len(text)-1] != path {
		return text
	}
	return path
}
