package project

import (
	"fmt"

	"skillpkg/install/internal/patch"
	"skillpkg/install/internal/target"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A StoredPatch is a skill's patch file, as it was read.
type StoredPatch struct {
	Name skill.Name
	Path string
	// Data is nil if there is no file, or if Err says why it cannot be read.
	Data []byte
	Err  error

	shown string
}

// ReadPatch reads a skill's patch, which may be large, and so is no part of a [State].
func (p Place) ReadPatch(name skill.Name) StoredPatch {
	path := p.Path(lockfile.PatchPath(name))
	data, err := p.readFile(path, patch.MaxPatchBytes)
	return StoredPatch{Name: name, Path: path, Data: data, Err: err, shown: p.Shown(path)}
}

// Digest is empty if there is no file.
func (s StoredPatch) Digest() string {
	if s.Data == nil {
		return ""
	}
	return patch.Digest(s.Data)
}

// Check refuses any file but the one with the digest.
func (s StoredPatch) Check(digest string) error {
	switch {
	case s.Err != nil:
		return s.Err
	case s.Data == nil:
		return report.Failure(report.PatchLost, "its patch "+s.shown+" is missing", s.drop("restore it from version control, or give it up with"))
	case s.Digest() != digest:
		fix := report.Run("restore it from version control, or if you have read the change, accept it with", "patch", s.Name).With("--from", s.shown)
		if !patch.IsReadable(s.Data) {
			fix = s.drop("restore it from version control, or give it up with")
		}
		return report.Refusal(report.PatchLost, "the patch "+s.shown+" is not the one that "+lockfile.ManifestName+" names", fix)
	}
	return nil
}

// Apply applies the file, which must have the digest.
func (s StoredPatch) Apply(digest string, base *skill.Tree) (*skill.Tree, error) {
	if err := s.Check(digest); err != nil {
		return nil, err
	}
	tree, err := patch.Apply(base, s.Data)
	if err == nil {
		return tree, nil
	}
	anew := report.Run("make it anew from a folder with the files that you want, with", "patch", s.Name).With("--from", "DIR")
	return nil, report.Wrap(report.PatchLost, fmt.Errorf("%s: %w", s.shown, err), anew, s.drop("or give it up with"))
}

func (s StoredPatch) drop(why string) report.Fix {
	return report.Run(why, "patch", s.Name).With("--drop")
}

// Becomes returns the change that writes data to the file, or deletes it for nil.
func (s StoredPatch) Becomes(data []byte) target.File {
	return target.File{Path: s.Path, Old: s.Data, New: data}
}
