package ignore

import (
	"fmt"
	"io/fs"
	"path"
	"strings"

	"skillpkg/skill"
)

// FileName is that of the files which name, in a skill, what is not part of it.
const FileName = ".skillignore"

// A Reason says why a file is not a skill's.
type Reason string

// The reasons, in the order in which they are tried.
const (
	NeverShipped Reason = "never part of a skill"
	Kept         Reason = "kept"
	Named        Reason = "named by " + FileName
	Private      Reason = "private by its name"
	Leftover     Reason = "left by an editor"
	Litter       Reason = "made by a tool"
	GitIgnores   Reason = "git ignores it"
	// OwnerOnly holds only for a file that was added to an installed skill.
	OwnerOnly Reason = "only its owner can read it"
)

// A LeftOut is a file in a skill's folder that is not the skill's. A folder that
// is left out whole has a final slash.
type LeftOut struct {
	Path   string
	Reason Reason
}

func (l LeftOut) String() string { return l.Path + " (" + string(l.Reason) + ")" }

// Cut words what git's rules have taken out of a skill that may need it, or is "".
// A rule such as "lib/" is usually written for another part of the project. It names
// no command, since the same rules hide secrets.
func Cut(leftOut []LeftOut) string {
	const named = 10
	var paths []string
	for _, left := range leftOut {
		if left.Reason == GitIgnores && !isByproduct(path.Base(left.Path)) {
			paths = append(paths, left.Path)
		}
	}
	if len(paths) == 0 {
		return ""
	}
	if len(paths) > named {
		paths = append(paths[:named], fmt.Sprintf("and %d more", len(paths)-named))
	}
	return "it lacks what git ignores: " + strings.Join(paths, ", ") +
		"; if it needs that, narrow the rule or write !PATH in its " + FileName + ", and if not, write PATH there"
}

// A Folder holds what decides, beside their names, which files are a skill's.
// Paths start at the skill's top, and a function that is nil says no.
type Folder struct {
	// Tracks reports whether git tracks a path, or anything below it.
	Tracks func(name string) bool
	// Ignores reports whether git's rules name the path itself.
	Ignores func(name string, isFolder bool) bool
	Keep    Patterns
	// Shipped is set for a copy of an installed skill. It reports whether a path,
	// or anything below it, came with the skill.
	Shipped func(name string) bool
}

// A Verdict is the answer for one path. The zero value is that of the skill's top.
type Verdict struct {
	// LeftOut is empty for a file of the skill, and for a folder that may hold one.
	LeftOut Reason
	// against passes from a folder to what it holds. So does takenIn, which a "!pattern" sets.
	against Reason
	takenIn bool
}

// Judge says whether a path is the skill's. Above is the verdict on its folder,
// and skillignore holds the patterns of the ignore files down to there.
func (f Folder) Judge(name string, isFolder bool, skillignore Patterns, above Verdict) Verdict {
	if skill.IsMainFile(name) {
		return Verdict{}
	}
	verdict := f.presume(name, isFolder, skillignore, above)
	switch {
	case f.Shipped != nil && f.Shipped(name):
	case verdict.against == NeverShipped:
		verdict.LeftOut = NeverShipped
	case f.Keep.Covers(name, isFolder) && !f.tracks(name):
		verdict.LeftOut = Kept
	case verdict.against == Named:
		verdict.LeftOut = Named
	case verdict.against == "":
	case isFolder && f.heedsNegation() && skillignore.negatesBelow(name):
	case !f.tracks(name):
		verdict.LeftOut = verdict.against
	}
	return verdict
}

// JudgePath is [Folder.Judge] for a path whose folders have not been judged.
func (f Folder) JudgePath(name string, isFolder bool, skillignore Patterns) Reason {
	var above Verdict
	for at, letter := range name {
		if letter == '/' {
			above = f.Judge(name[:at], true, skillignore, above)
		}
	}
	return f.Judge(name, isFolder, skillignore, above).LeftOut
}

// presume finds what speaks against a path, without asking whether git tracks it.
func (f Folder) presume(name string, isFolder bool, skillignore Patterns, above Verdict) Verdict {
	base := path.Base(name)
	line := skillignore.deciding(name, isFolder)
	switch {
	case IsNeverShipped(base, isFolder):
		return Verdict{against: NeverShipped}
	case above.against == NeverShipped || above.against == Named:
		return above
	case line != nil && !line.negated:
		return Verdict{against: Named}
	case line != nil && f.heedsNegation():
		return Verdict{takenIn: true}
	case above.against != "":
		return above
	case skill.IsPrivateName(base):
		return Verdict{against: Private}
	case !isFolder && isLeftByEditor(base):
		return Verdict{against: Leftover}
	case above.takenIn:
		return above
	case IsLitter(base, isFolder) || !isFolder && IsBytecode(base):
		return Verdict{against: Litter}
	case f.Ignores != nil && f.Ignores(name, isFolder):
		return Verdict{against: GitIgnores}
	}
	return Verdict{}
}

func (f Folder) tracks(name string) bool { return f.Tracks != nil && f.Tracks(name) }

// heedsNegation is false where the patterns are upstream's, and the files the user's.
func (f Folder) heedsNegation() bool { return f.Shipped == nil }

// IsOwnerOnly reports whether a file was closed to other users on purpose. Under
// a strict umask all are closed, and so is the skill's own folder.
func IsOwnerOnly(file, skillFolder fs.FileMode) bool {
	const othersRead = 0o044
	return file.IsRegular() && file&othersRead == 0 && skillFolder&othersRead != 0
}
