package skill

import (
	"net/url"
	"strings"

	"skillpkg/internal/lazy"
)

// A SecretError reports an address that holds a password or a token. It has
// nothing of the address but its host.
type SecretError struct {
	// Site is the scheme and the host, such as "https://example.com". It is ""
	// where the host cannot be told from the secret.
	Site string
	// Git is set for the address of a repository, whose credentials git keeps.
	Git bool
}

func (e *SecretError) Error() string {
	return "an address must hold no user or token, since it is written into the manifest and the lock"
}

const secretMask = "***"

var (
	// userAndPassword finds what stands before a host. A password may hold a
	// slash, so the first form goes by a colon that no port follows. The second
	// is for one that starts as a port or a path does, and needs a host after it.
	userAndPassword = lazy.Pattern(`(://|\bsite:)[^\s"\\/:@\[]*:(?:[^\s"\\/@\d]|/[^\s"\\/]|\d+[^\s"\\/@\d?#])[^\s"\\]*@` +
		`|(://)[^\s"\\/:@\[.]+(?::\d+)?/[^\s"\\]*@([\w.-]+\.(?:[A-Za-z]{2,}|\d+\.\d+\.\d+)(?::\d+)?/)`)
	// userAlone is how forges take a token. Only a token's own dots count, since
	// any other may be those of a host that a version follows.
	userAlone = lazy.Pattern(`(?:git\+)?https?://([\w~%+=-]+|(?:glpat-|eyJ)[\w.-]+)@[\w.\[-]+/?`)
	// queryInText stops short of the punctuation that ends a clause.
	queryInText = lazy.Pattern("\\?[\\w%&][^\\s\"'`\\\\#]*[^\\s\"'`\\\\#:,.;)]")
	secretName  = lazy.Pattern(`(?i)token|secret|passw|credential|signature|authoriz|session|jwt|hmac|key(id)?$` +
		`|(^|[_.-])(sig|o?auth|pass|pwd|pat|code|sas|key|ticket)($|[_.-])`)
	// secretValue is how the tokens of GitHub and GitLab start, and every JWT.
	secretValue = lazy.Pattern(`^(gh[pousr]_|github_pat_|glpat-|eyJ)`)
	siteInText  = lazy.Pattern(`https?://(?:[^/?#]*@)?([\w.:\[\]-]+)($|[/?#])`)
)

// CheckAddress returns a [*SecretError] for an address that holds a user or a password, or
// whose query names a token, a key or a signature. The parsers leave a query
// alone, so that a manifest or a lock that has one still opens.
func CheckAddress(text string) error {
	if MaskSecrets(text) == text {
		return nil
	}
	return secretIn(text)
}

func secretIn(text string) *SecretError {
	text = MaskSecrets(text)
	address, _, _ := strings.Cut(text, "?")
	refusal := &SecretError{Git: strings.Contains(address, "ssh://") || isGitAddress(address) && !isDownload(address)}
	if match := siteInText().FindStringSubmatch(text); match != nil {
		scheme, _, _ := strings.Cut(match[0], "://")
		refusal.Site = scheme + "://" + match[1]
	}
	return refusal
}

// MaskSecrets hides, in every address of a text, what [CheckAddress] refuses.
// A query is hidden whole, since the parts of a signed one belong together.
func MaskSecrets(text string) string {
	if strings.Contains(text, "@") {
		text = userAndPassword().ReplaceAllString(text, "${1}${2}"+secretMask+"@${3}")
		text = userAlone().ReplaceAllStringFunc(text, maskUser)
	}
	if !strings.Contains(text, "?") {
		return text
	}
	return queryInText().ReplaceAllStringFunc(text, func(query string) string {
		if holdsSecret(query[len("?"):]) {
			return "?" + secretMask
		}
		return query
	})
}

func maskUser(address string) string {
	user := userAlone().FindStringSubmatch(address)[1]
	if accountInAddress().MatchString(address) && !secretValue().MatchString(user) {
		return address
	}
	return strings.Replace(address, user+"@", secretMask+"@", 1)
}

func holdsSecret(query string) bool {
	if plain, err := url.QueryUnescape(query); err == nil {
		query = plain
	}
	for parameter := range strings.FieldsFuncSeq(query, func(r rune) bool { return strings.ContainsRune("&;?", r) }) {
		name, value, _ := strings.Cut(parameter, "=")
		// A finding of the scan must still show which variable a skill sends away.
		isPlaceholder := value == "" || strings.ContainsAny(value[:1], "${<")
		if secretName().MatchString(name) && !isPlaceholder || secretValue().MatchString(value) || secretValue().MatchString(name) {
			return true
		}
	}
	return false
}
