package skill

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strings"

	"skillpkg/internal/lazy"
)

// maxRefLength is far above any real reference, and keeps messages short.
const maxRefLength = 2048

// A Ref says which skill is wanted, from where, and in which versions:
//
//	[NAME=]SOURCE[:TAG][@RANGE|@DIGEST][#ref=GITREF&skill=SKILL]
type Ref struct {
	// Name is the skill that must be found. For any source but a
	// registry it is empty unless it was written before "=".
	Name   Name
	Source Source
	Range  Range
	Tag    string
	Digest string
	// GitRef is a branch, tag or commit.
	GitRef string
	// GitPage is what follows /tree/ in an address pasted from a forge: a ref
	// and a path, which only the repository can tell apart.
	GitPage string
	// Skill is the name or path of one skill in any source but a registry.
	Skill string

	// Plugin asks for a whole plugin, which Skill or else Name selects. Definition is
	// its entry in another source's marketplace, in JSON. Neither is part of the text.
	Plugin     bool
	Definition string
}

var (
	tagPattern    = lazy.Pattern(`^\w[\w.-]{0,127}$`)
	digestPattern = lazy.Pattern(`^sha256:[0-9a-f]{64}$`)
	// An archive or a SKILL.md is plainly a path, even with no "./" before it. A
	// .skill is not, since repositories are named so too.
	isFileName  = lazy.Pattern(`(\.(?i:zip|tar\.gz|tgz)|(^|[/\\])(SKILL|skill)\.md)$`)
	pipStyle    = lazy.Pattern(`^([\w./:-]+) *((?:==|>=|<=)\d[\w.+-]*)$`)
	aliasPrefix = lazy.Pattern(`^([^/\\:@#=]+)=(.*)$`)
)

// IsDigest reports whether text is a SHA-256 digest as OCI writes them.
func IsDigest(text string) bool { return digestPattern().MatchString(text) }

// ParseRef reads a reference.
func ParseRef(text string) (Ref, error) {
	if match := pipStyle().FindStringSubmatch(strings.TrimSpace(text)); match != nil {
		return Ref{}, fmt.Errorf("bad reference %q: a version or range follows \"@\", as in %s@%s", text, match[1], strings.TrimPrefix(match[2], "=="))
	}
	if match := aliasPrefix().FindStringSubmatch(strings.TrimSpace(text)); match != nil {
		name, err := ParseName(match[1])
		if err != nil {
			return Ref{}, err
		}
		return ParseRefFor(name, match[2])
	}
	return ParseRefFor("", text)
}

// ParseRefFor reads a reference, without "NAME=", to the named skill.
func ParseRefFor(name Name, text string) (Ref, error) {
	ref, err := parseTarget(name, text)
	if written := ref.Target(); err == nil && written != text {
		// The manifest gets the written form, which must mean the same.
		if again, err := parseTarget(ref.Name, written); err != nil || again.Source != ref.Source || again.Target() != written {
			return Ref{}, fmt.Errorf("bad reference %q: written as %q, it would mean something else", excerpt(text), excerpt(written))
		}
	}
	return ref, err
}

func parseTarget(name Name, text string) (Ref, error) {
	text = accountInAddress().ReplaceAllString(strings.TrimSpace(text), "$1$2")
	text = listedSite().ReplaceAllString(text, sitePrefix+"https://$1#skill=$2")
	location, _, _ := strings.Cut(text, "#skill=")
	ref := Ref{Name: name}
	var err error
	switch {
	case text == "":
		return Ref{}, errors.New("the reference is empty: write a name such as pdf or pdf@^1")
	case len(text) > maxRefLength:
		return Ref{}, fmt.Errorf("the reference %q is longer than %d bytes", excerpt(text), maxRefLength)
	case rangeAfterHost().MatchString(text):
		return Ref{}, errSiteVersion
	case hasCredentials().MatchString(strings.Replace(text, "@sha256:", "/", 1)):
		return Ref{}, secretIn(text)
	case strings.ContainsFunc(text, isControl):
		err = errors.New("it contains a control character")
	case isSite(text):
		err = ref.parseSite(text)
	case isDownload(text):
		err = ref.parseDownload(text)
	case isForgePage(text):
		err = ref.parseForgePage(text)
	case isGitAddress(text):
		err = ref.parseGit(text)
	case filePath().MatchString(location) || isFileName().MatchString(location):
		err = ref.parsePath(text)
	default:
		err = ref.parseRepository(text)
	}
	if err != nil {
		// The reason may quote a part of the text.
		return Ref{}, cmp.Or(CheckAddress(text), fmt.Errorf("bad reference %q: %w", text, err))
	}
	return ref, nil
}

// rangeAfterHost is spelt like an address with a user in it, but no host starts as a range does.
var rangeAfterHost = lazy.Pattern(`^(site:)?https?://[^/@]*@([\^~<>=*][^/@]*|v?\d+(\.\d+){0,2}|latest)$`)

var hasCredentials = lazy.Pattern(`^((git\+|site:)?https?://[^/]*@|(git\+)?ssh://[^/:]*:[^/]*@|(oci://)?[^/@:]+:[^/@]+@[^/@]+\.[^/@]+/)`)

// Admits reports whether a requirement is met by a sibling that states a version.
// One that states none, which is the zero version, meets any.
func (r Ref) Admits(stated Version) bool {
	if exact, isExact := VersionOfTag(r.Tag); isExact && !stated.IsZero() {
		return stated == exact
	}
	return stated.IsZero() || r.Range.IsZero() || r.Range.Allows(stated)
}

// PathSource returns the source for a folder or zip at a path.
func PathSource(location string) Source {
	if location = cleanPath(location); !filePath().MatchString(location) {
		location = "./" + location
	}
	return Source(location)
}

func (r *Ref) parsePath(text string) error {
	location, selector, selects := strings.Cut(text, "#skill=")
	r.Source = PathSource(withoutMainFile(cleanPath(location)))
	if selects {
		return r.parseOptions("skill=" + selector)
	}
	return nil
}

// withoutMainFile turns the path of a SKILL.md into that of its folder.
func withoutMainFile(location string) string {
	if folder, file := path.Split(location); IsMainFile(file) {
		return cleanPath(folder)
	}
	return location
}

// unescape leaves "+" alone, as tags such as v1.0.0+build need.
func unescape(text string) (string, error) {
	text, err := url.PathUnescape(text)
	if strings.ContainsFunc(text, isControl) {
		err = errors.New("it contains a control character")
	}
	return text, err
}

func escape(text string) string {
	return strings.NewReplacer("%2F", "/", "+", "%20").Replace(url.QueryEscape(text))
}

func (r *Ref) parseOptions(fragment string) error {
	for option := range strings.FieldsFuncSeq(fragment, func(r rune) bool { return r == '&' }) {
		key, value, _ := strings.Cut(option, "=")
		value, err := unescape(value)
		if err != nil {
			return err
		}
		switch key {
		case "ref":
			r.GitRef = value
		case "page":
			r.GitPage = value
		case "skill":
			r.Skill = value
		default:
			return fmt.Errorf("unknown option %q: write #ref=BRANCH, #skill=NAME, or both joined by &", key)
		}
	}
	return nil
}

func (r *Ref) parseRepository(text string) error {
	text = withoutScheme(text)
	prefix := ""
	if strings.HasPrefix(text, layoutPrefix) {
		prefix, text = layoutPrefix, cleanPath(text[len(layoutPrefix):])
	}
	folder, last := path.Split(text)
	last, wanted, hasWanted := strings.Cut(last, "@")
	last, tag, hasTag := strings.Cut(last, ":")
	if hasTag {
		if r.Tag = strings.Replace(tag, "+", "_", 1); !tagPattern().MatchString(r.Tag) {
			return fmt.Errorf("%q is not a tag: a range follows \"@\", as in %s@^1", tag, last)
		}
	}
	if hasWanted {
		if err := r.parseWanted(wanted); err != nil {
			return err
		}
	}
	name, err := ParseName(last)
	if strings.ContainsAny(string(name), "#=@") && (r.Name == "" || prefix == "") {
		return errors.New("#ref= and #skill= go with git, a folder or a zip, and NAME= comes first")
	}
	if r.Name == "" {
		r.Name = name
	}
	if prefix == layoutPrefix && r.Name != "" && r.Name != name {
		r.Source = layoutAt(folder + last)
		return nil
	}
	if err != nil {
		return err
	}
	if prefix == layoutPrefix {
		r.Source = layoutAt(folder + name.Repository())
		return nil
	}
	r.Source = Source(folder + name.Repository())
	switch r.Source.Kind() {
	case Remote, Local:
		repository, err := ParseNamespace(string(r.Source))
		r.Source = Source(repository)
		return err
	case Path, Git, Site, Download:
		return errors.New("a registry's host must follow the scheme")
	case Short:
		for element := range strings.SplitSeq(string(r.Source), "/") {
			if !repositoryElement().MatchString(element) {
				return fmt.Errorf("%q is neither a registry's host nor its name in lower case", element)
			}
		}
	}
	return nil
}

// parseWanted reads what follows "@".
func (r *Ref) parseWanted(text string) (err error) {
	switch {
	case IsDigest(text):
		r.Digest = text
	case strings.Contains(text, ":"):
		return fmt.Errorf("%q is not a digest: write sha256: and 64 lower-case hex digits", text)
	case text == "latest":
		return errors.New(`"latest" is no range: leave it out for the newest version`)
	case r.Tag != "":
		return errors.New("it has both a tag and a range: keep one")
	default:
		r.Range, err = ParseRange(text)
	}
	return err
}

// Target returns the reference without its "NAME=", as a manifest holds it.
func (r Ref) Target() string {
	text, selector, page := string(r.Source), r.Skill, r.GitPage
	if repository, ok := r.Source.gitHubRepository(); ok {
		text = gitHubShorthand + repository
		isTrimmed := strings.TrimSpace(strings.TrimRight(selector, "/")) == selector
		fitsInPath := selector != "" && selector != "." && isTrimmed && !strings.ContainsAny(selector, "@#")
		switch {
		case r.GitPage != "":
			text, page = r.Source.Location()+"/tree/"+escape(page), ""
		case fitsInPath:
			text, selector = text+"/"+selector, ""
		}
	}
	if r.Tag != "" {
		text += ":" + r.Tag
	}
	if r.Digest != "" {
		text += "@" + r.Digest
	} else if !r.Range.IsZero() {
		text += "@" + r.Range.String()
	}
	var options []string
	for _, option := range [][2]string{{"page", page}, {"ref", r.GitRef}, {"skill", selector}} {
		if option[1] != "" {
			options = append(options, option[0]+"="+escape(option[1]))
		}
	}
	if len(options) > 0 {
		text += "#" + strings.Join(options, "&")
	}
	return text
}

// String returns text that [ParseRef] reads as the same reference.
func (r Ref) String() string {
	implied, err := ParseRefFor("", r.Target())
	nameIsImplied := err == nil && implied.Name == r.Name && implied.Source == r.Source
	if r.Name == "" || nameIsImplied {
		return r.Target()
	}
	return string(r.Name) + "=" + r.Target()
}

// In returns the reference that a short one stands for in a registry. The
// short source must already have lost the registry's name.
func (r Ref) In(registry Namespace) Ref {
	below := string(r.Source)
	kind := Source(registry).Kind()
	if kind != Git && kind != Site {
		r.Source = registry.Join(below)
		return r
	}
	r.Source, r.Skill = Source(registry), below
	if below == r.Name.Repository() {
		r.Skill = string(r.Name)
	}
	return r
}
