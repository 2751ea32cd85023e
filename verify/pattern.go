package verify

import (
	"errors"
	"strings"

	"skillpkg/lockfile"
)

// matchPattern reports whether the whole of text fits the pattern, in which *
// stands for any run of characters, and \* and \\ for themselves.
func matchPattern(pattern, text string) bool {
	literals := splitPattern(pattern)
	text, ok := strings.CutPrefix(text, literals[0])
	if !ok || len(literals) == 1 {
		return ok && text == ""
	}
	last := len(literals) - 1
	for _, literal := range literals[1:last] {
		if _, text, ok = strings.Cut(text, literal); !ok {
			return false
		}
	}
	return strings.HasSuffix(text, literals[last])
}

// splitPattern returns the text before, between and after the stars.
func splitPattern(pattern string) []string {
	var literals []string
	var literal []byte
	for i := 0; i < len(pattern); i++ {
		switch {
		case pattern[i] == '*':
			literals, literal = append(literals, string(literal)), nil
			continue
		case pattern[i] == '\\' && i+1 < len(pattern):
			i++
		}
		literal = append(literal, pattern[i])
	}
	return append(literals, string(literal))
}

// quotePattern returns the pattern that matches text and nothing else.
func quotePattern(text string) string {
	return strings.NewReplacer(`\`, `\\`, `*`, `\*`).Replace(text)
}

// matchSubject matches a workflow and its git ref apart, or a branch could be
// named so as to end like another workflow. A pattern with no ref takes any.
func matchSubject(pattern, subject string) bool {
	if !isURL(subject) {
		return matchPattern(pattern, subject)
	}
	workflow, ref, _ := strings.Cut(subject, "@")
	workflowPattern, refPattern, namesRef := strings.Cut(pattern, "@")
	return matchPattern(workflowPattern, workflow) && (!namesRef || matchPattern(refPattern, ref))
}

// pinnedSubject keeps the ref that signed, since anyone who can push a branch can
// run the workflow there. Each release has a tag of its own, so one stands for all.
func pinnedSubject(signer lockfile.Signer) string {
	if signer.AtGitTag() {
		return quotePattern(signer.Workflow()) + "@refs/tags/*"
	}
	return quotePattern(signer.Subject)
}

// signsReleases guesses whether a signer's subject is one that later releases will have too.
func signsReleases(signer lockfile.Signer) bool {
	ref := signer.GitRef()
	return ref == "refs/heads/main" || ref == "refs/heads/master" || signer.AtGitTag()
}

func isURL(text string) bool { return strings.Contains(text, "://") }

// checkPattern catches the regular expressions that cosign's users are used to.
func checkPattern(pattern string) error {
	unescaped := strings.NewReplacer(`\\`, "", `\*`, "").Replace(pattern)
	if strings.HasPrefix(pattern, "^") || strings.HasSuffix(pattern, "$") || strings.Contains(unescaped, `\`) ||
		strings.HasPrefix(pattern, ".*") || strings.Contains(pattern, "/.*") || strings.Contains(pattern, "@.*") {
		return errors.New("looks like a regular expression: write the exact value, with * for any run of characters")
	}
	if strings.TrimSpace(pattern) != pattern {
		return errors.New("starts or ends with a space")
	}
	return nil
}

// narrows reports whether a pattern keeps strangers out. A star spans slashes,
// so one that comes before the owner in a URL lets in every owner.
func narrows(pattern string) bool {
	literals := splitPattern(pattern)
	if len(literals) == 1 {
		return pattern != ""
	}
	if strings.Contains(pattern, "/") {
		_, address, _ := strings.Cut(literals[0], "://")
		_, path, _ := strings.Cut(address, "/")
		return path != ""
	}
	return strings.Contains(pattern, "@") && strings.Contains(literals[len(literals)-1], ".")
}
