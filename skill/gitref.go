package skill

import (
	"errors"
	"fmt"
	"strings"

	"skillpkg/internal/lazy"
)

const (
	gitHubShorthand = "github:"
	gitHubURL       = "https://github.com/"
)

var (
	gitHubAddress = lazy.Pattern(`^(https?://)?(www\.)?github\.com/`)
	gitHubName    = lazy.Pattern(`^\w[\w-]*/\.*[\w-][\w.-]*$`)
	// Addresses that are plainly git's need no "git+".
	cloneAddress   = lazy.Pattern(`^(git@[^/:]+:|ssh://|https?://.*\.git($|[@#]))`)
	anyUserAddress = lazy.Pattern(`^\w[\w.-]*@[\w.-]+:`)
	// registryLookalike is NAME@DIGEST, or a registry's address with a user, which is refused.
	registryLookalike = lazy.Pattern(`^[^/:]+(@(?i:sha|md)\d*:\w*$|:\d+/)`)
	// gitHubPage is what follows a repository in the address of a page that shows one ref.
	gitHubPage = lazy.Pattern(`^(?:tree|blob|releases/tag)(?:$|/(.*))|^commit/([0-9a-f]{7,64})$`)
	gitURL     = lazy.Pattern(`^((https?|ssh)://[\w\[][^/]*/.+|file:///.+|(\w[\w.-]*@)?\w[\w.-]*:[^:/].*)$`)
)

func isGitAddress(text string) bool {
	if anyUserAddress().MatchString(text) && !registryLookalike().MatchString(text) {
		return true
	}
	return strings.HasPrefix(text, gitPrefix) || strings.HasPrefix(text, gitHubShorthand) ||
		gitHubAddress().MatchString(text) || cloneAddress().MatchString(text)
}

func (r *Ref) parseGit(text string) error {
	text = strings.TrimPrefix(text, gitPrefix)
	pasted := gitHubAddress().MatchString(text)
	text, fragment, _ := strings.Cut(text, "#")
	if pasted {
		// A browser adds "?tab=readme-ov-file" and "#readme".
		text, _, _ = strings.Cut(text, "?")
		if !strings.Contains(fragment, "=") {
			fragment = ""
		}
	}
	text, wanted := cutRange(text)
	if wanted != "" {
		var err error
		if r.Range, err = ParseRange(wanted[len("@"):]); err != nil {
			return fmt.Errorf("%w; a branch or commit follows #ref=, and a skill #skill=", err)
		}
	}
	text = strings.TrimRight(text, "/")
	if err := r.parseGitLocation(text, pasted); err != nil {
		return err
	}
	if err := r.parseOptions(fragment); err != nil {
		return err
	}
	if !r.Range.IsZero() && (r.GitRef != "" || r.GitPage != "") {
		return errors.New("it has both a git ref and a range: keep one")
	}
	return nil
}

// cutRange splits a git address before the "@" of its range, and not at that of a user.
func cutRange(text string) (address, wanted string) {
	if at := strings.LastIndex(text, "@"); at > strings.LastIndexAny(text, "/:")+1 {
		return text[:at], text[at:]
	}
	return text, ""
}

func (r *Ref) parseGitLocation(text string, pasted bool) error {
	below, shorthand := strings.CutPrefix(text, gitHubShorthand)
	if !shorthand && !pasted {
		if !gitURL().MatchString(text) || hasCredentials().MatchString(text) {
			return errors.New("a git address has the form https://..., ssh://..., file:///... or USER@HOST:PATH")
		}
		r.Source = Source(gitPrefix + text)
		return nil
	}
	owner, rest, _ := strings.Cut(gitHubAddress().ReplaceAllString(below, ""), "/")
	name, rest, _ := strings.Cut(rest, "/")
	repository := owner + "/" + strings.TrimSuffix(name, ".git")
	if !gitHubName().MatchString(repository) {
		return errors.New("write github:OWNER/REPO, or github:OWNER/REPO/NAME for one skill")
	}
	r.Source = Source(gitPrefix + gitHubURL + repository)
	match := gitHubPage().FindStringSubmatch(rest)
	if !pasted || match == nil {
		r.Skill = rest
		return nil
	}
	page, err := unescape(match[1] + match[2])
	r.GitPage = withoutMainFile(page)
	return err
}

func (s Source) gitHubRepository() (string, bool) {
	repository, ok := strings.CutPrefix(string(s), gitPrefix+gitHubURL)
	return repository, ok && gitHubName().MatchString(repository)
}
