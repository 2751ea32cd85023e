// Package typed reads the abbreviations that only the command line accepts.
// The manifest and requirements hold the full forms of package skill.
package typed

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skillpkg/internal/lazy"
	"skillpkg/skill"
)

// Surroundings is what else a reference with a slash could mean.
type Surroundings struct {
	// Registries are the names under [registries], the project's and the user's.
	Registries []string
	// Dir is the folder in which the reference was typed.
	Dir string
	// Chooses is set where a flag chooses a skill or a ref, which a registry's address cannot take.
	Chooses bool
}

// A Doubt is a reason not to take owner/repo for GitHub's without asking: a
// mistake there would install a stranger's skill.
type Doubt int

// The doubts.
const (
	Certain         Doubt = iota
	HasRange              // short names of registries have ranges, and other tools' references do not
	NamedRegistries       // the owner may be the mistyped name of a registry
	FolderExists          // the text is also the path of a folder
)

// A Reading is what a typed reference means.
type Reading struct {
	Ref skill.Ref
	// Guessed is set when the text did not name GitHub, so the user should be told.
	Guessed bool
	Doubt   Doubt
}

var (
	alias = lazy.Pattern(`^[^/\\:@#=]+=`)
	// An owner on GitHub has no dot, which tells it from a registry's host.
	ownerAndRepo = lazy.Pattern(`^(\w[\w-]*)/[\w.-]+($|[/@#])`)
	// browserAnchor is a place on a page. A heading of a README comes with a query, or cannot be a ref.
	browserAnchor = lazy.Pattern(`\?.*#|#(readme$|L\d|file-|user-content-|[-%])`)
)

// Parse reads a reference as people type it: besides the forms of
// [skill.ParseRef], owner/repo, gitlab:group/repo, REPOSITORY@skill and
// REPOSITORY#branch.
func Parse(text string, around Surroundings) (Reading, error) {
	text = strings.TrimSpace(text)
	name := alias().FindString(text)
	target := text[len(name):]
	var reading Reading
	if project, ok := strings.CutPrefix(target, "gitlab:"); ok && strings.Contains(project, "/") && !isRegistryReference(target) {
		target = "https://gitlab.com/" + project
	}
	if around.meansArchive(target) {
		target = "./" + target
	}
	if around.meansRepository(target) {
		target = "git+" + target
	}
	written := target
	if around.meansGitHub(target) {
		target, reading.Guessed = "github:"+target, true
	}
	ref, err := skill.ParseRef(name + target)
	if err != nil || mayEndInRef(target, ref) {
		spelled, spelledErr := skill.ParseRef(name + spellOut(target))
		if spelledErr == nil && spelled.Source.Kind() == skill.Git {
			ref, err = spelled, nil
		}
	}
	if err != nil {
		return Reading{}, err
	}
	reading.Ref = ref
	if reading.Guessed {
		reading.Doubt = around.doubt(written, ref)
	}
	return reading, nil
}

// mayEndInRef reports whether a fragment, which a forge's address loses when it is parsed, may be a branch or a tag.
func mayEndInRef(text string, parsed skill.Ref) bool {
	_, fragment, _ := strings.Cut(text, "#")
	return fragment != "" && parsed.GitPage == "" && parsed.GitRef == "" && !browserAnchor().MatchString(text)
}

// meansArchive reports whether the text is the relative path of an archive that exists.
func (s Surroundings) meansArchive(text string) bool {
	info, err := os.Stat(filepath.Join(s.Dir, filepath.FromSlash(text)))
	return skill.IsArchive(text) && filepath.IsLocal(text) && err == nil && info.Mode().IsRegular()
}

// meansRepository reports whether https://HOST/PATH, which is a registry's by
// itself, comes with something that only a git repository has.
func (s Surroundings) meansRepository(text string) bool {
	address, fragment, _ := strings.Cut(text, "#")
	isWeb := strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://")
	return isWeb && (s.Chooses || fragment != "") && isRegistryReference(address)
}

func isRegistryReference(text string) bool {
	ref, err := skill.ParseRef(text)
	return err == nil && ref.Source.IsOCI()
}

func (s Surroundings) meansGitHub(text string) bool {
	match := ownerAndRepo().FindStringSubmatch(text)
	if match == nil || slices.Contains(s.Registries, match[1]) {
		return false
	}
	// A tag or a digest is a registry's, and local/pdf or pdf/SKILL.md has its own meaning.
	ref, err := skill.ParseRef(text)
	if err == nil {
		return ref.Source.Kind() == skill.Short && ref.Tag == "" && ref.Digest == ""
	}
	return skill.Source(text).Kind() == skill.Short
}

func (s Surroundings) doubt(written string, ref skill.Ref) Doubt {
	if _, err := os.Stat(filepath.Join(s.Dir, filepath.FromSlash(written))); err == nil {
		return FolderExists
	}
	// No registry's skill is written OWNER/REPO@SKILL.
	_, ending, _ := strings.Cut(written, "@")
	if !isSkillName(ending) && slices.ContainsFunc(s.Registries, func(name string) bool { return name != "default" }) {
		return NamedRegistries
	}
	if !ref.Range.IsZero() {
		return HasRange
	}
	return Certain
}

// spellOut turns the endings of `npx skills`, which are @skill, #branch and
// #branch@skill, into options.
func spellOut(text string) string {
	address, fragment, _ := strings.Cut(text, "#")
	var options []string
	if fragment != "" && !strings.Contains(fragment, "=") {
		branch, name, _ := strings.Cut(fragment, "@")
		fragment = "ref=" + branch
		if name != "" {
			options = append(options, skillOption(name))
		}
	}
	// The "@" of git@HOST:PATH comes before the first slash.
	slash := strings.Index(address, "/")
	at := strings.LastIndex(address, "@")
	if slash >= 0 && at > slash && isSkillName(address[at+1:]) {
		options = append(options, skillOption(address[at+1:]))
		address = address[:at]
	}
	return address + "#" + strings.Join(append(options, fragment), "&")
}

// isSkillName tells a name from a range, even from a mistyped one.
func isSkillName(text string) bool {
	_, err := skill.ParseRange(text)
	return err != nil && text != "" && text != "latest" && !strings.ContainsAny(text[:1], "^~<>=")
}

func skillOption(name string) string {
	return "skill=" + strings.ReplaceAll(url.QueryEscape(name), "+", "%20")
}
