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
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// Surroundings is what else a reference with a slash could mean.
type Surroundings struct {
	// Registries are the names under [registries], the project's and the user's.
	Registries []string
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
	// MayBeAnchor is set when the ref may as well be a place on the page that was
	// pasted, such as a README's heading. Only the repository can tell.
	MayBeAnchor bool
}

var (
	alias = lazy.Pattern(`^[^/\\:@#=]+=`)
	// An owner on GitHub has no dot, which tells it from a registry's host.
	ownerAndRepo = lazy.Pattern(`^(\w[\w-]*)/[\w.-]+($|[/@#])`)
	gitHubHost   = lazy.Pattern(`^(?i:(https?://)?(www\.)?github\.com/)`)
	// webPage is an address that a browser may have shown, with its query and its fragment.
	webPage = lazy.Pattern(`^((?:https?://|[\w-]+\.)[^?#]*?)/*(\?[^#]*)?(?:#(.*))?$`)
	// plainRef is a version or a commit, or has a character that forges leave out of a heading's anchor.
	plainRef = lazy.Pattern(`[./@+=]|(^|[-_])[vV]\d|^\d+$|^[0-9a-f]{7,}$`)
)

// Parse reads a reference as people type it: besides the forms of
// [skill.ParseRef], owner/repo, gitlab:group/repo, REPOSITORY@skill and
// REPOSITORY#branch.
func Parse(text string, around Surroundings) (Reading, error) {
	text = strings.TrimSpace(text)
	name := alias().FindString(text)
	target := gitHubHost().ReplaceAllStringFunc(text[len(name):], strings.ToLower)
	var reading Reading
	target, mayBeAnchor := around.fromBrowser(target)
	if project, ok := strings.CutPrefix(target, "gitlab:"); ok && strings.Contains(project, "/") && !isRegistryReference(target) {
		target = "https://gitlab.com/" + project
	}
	if meansArchive(target) {
		target = "./" + target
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
	reading.MayBeAnchor = mayBeAnchor
	if reading.Guessed {
		reading.Doubt = around.doubt(written, ref)
	}
	return reading, nil
}

// mayEndInRef reports whether a fragment, which a forge's address loses when it is parsed, may be a branch or a tag.
func mayEndInRef(text string, parsed skill.Ref) bool {
	_, fragment, _ := strings.Cut(text, "#")
	return fragment != "" && parsed.GitPage == "" && parsed.GitRef == ""
}

// fromBrowser takes what a browser has added off the address of a repository's front page,
// and leaves any other text alone. It reports whether a fragment that stays may be an anchor.
func (s Surroundings) fromBrowser(text string) (_ string, mayBeAnchor bool) {
	match := webPage().FindStringSubmatch(text)
	if match == nil {
		return text, false
	}
	address, query, fragment := match[1], match[2], match[3]
	if s.meansRepository(address, fragment) {
		address = "git+" + address
	} else if !isFrontPage(address, query) {
		return text, false
	}
	switch {
	case plainRef().MatchString(fragment):
		return address + "#" + fragment, false
	case fragment == "" || fragment == "readme" || query != "":
		return address, false
	}
	return address + "#" + fragment, true
}

// isFrontPage reports whether an address is that of a forge's page that names no ref.
// A page, unlike the address to clone, may have any fragment.
func isFrontPage(address, query string) bool {
	bare, err := skill.ParseRef(address + "#anchor")
	whole, _ := skill.ParseRef(address + query)
	namesRef := whole.GitPage != "" || whole.GitRef != "" || !whole.Range.IsZero()
	isClone := strings.HasSuffix(address, ".git")
	return err == nil && bare.Source.Kind() == skill.Git && bare.Skill == whole.Skill && !namesRef && !isClone
}

// meansArchive reports whether the text is the relative path of an archive that exists.
func meansArchive(text string) bool {
	info, err := os.Stat(filepath.Clean(text))
	return skill.IsArchive(text) && filepath.IsLocal(text) && err == nil && info.Mode().IsRegular()
}

// meansRepository reports whether https://HOST/PATH, which is a registry's by
// itself, comes with something that only a git repository has.
func (s Surroundings) meansRepository(address, fragment string) bool {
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
	if _, err := os.Stat(filepath.Clean(written)); err == nil {
		return FolderExists
	}
	// No registry's skill is written OWNER/REPO@SKILL.
	_, ending, _ := strings.Cut(written, "@")
	if !isSkillName(ending) && slices.ContainsFunc(s.Registries, func(name string) bool { return name != lockfile.DefaultRegistry }) {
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
		// In pdf@1.2.0, the "@" is part of a tag.
		if at := strings.LastIndex(fragment, "@"); at >= 0 && isSkillName(fragment[at+1:]) {
			options = append(options, skillOption(fragment[at+1:]))
			fragment = fragment[:at]
		}
		fragment = "ref=" + fragment
	}
	// The "@" after a user comes before the first slash of the path.
	slash := strings.Index(strings.Replace(address, "://", ":::", 1), "/")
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
