package verify

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"skillpkg/lockfile"
	"skillpkg/skill"
)

// FilesSignature is the file in which a skill carries a signature of its other
// files, in the format of OpenSSF Model Signing.
const FilesSignature = "skill.oms.sig"

const (
	omsPayloadType   = "application/vnd.in-toto+json"
	omsPredicateType = "https://model_signing/signature/v1.0"
)

// alwaysExempt are the paths at the top that the format leaves out, whether or not a signature lists them.
var alwaysExempt = []string{".git", ".gitattributes", ".github", ".gitignore"}

// A FilesError means that a skill's files are not those that a trusted
// certificate signed.
type FilesError struct {
	Source skill.Source
	// Expected holds the alternatives of the rule that failed.
	Expected []lockfile.Rule
	// Problem is set if the signature itself does not count. It completes the
	// sentence "skill.oms.sig ...".
	Problem string
	// OtherRoot is set if the problem is that it leads to no trusted certificate.
	OtherRoot bool
	// These are the sorted paths that differ from a valid signature.
	Changed, Added, Missing []string
}

// maxFilesShown keeps a refusal on one screen.
const maxFilesShown = 10

func (e *FilesError) Error() string {
	var lines []string
	if e.Problem != "" {
		lines = append(lines, "its "+FilesSignature+" "+oneLine(e.Problem))
		for _, rule := range e.Expected {
			lines = append(lines, "  expected  "+Describe(rule))
		}
		return strings.Join(lines, "\n")
	}
	list := func(label string, paths []string) {
		for _, path := range paths {
			lines = append(lines, fmt.Sprintf("  %-8s %s", label, oneLine(path)))
		}
	}
	list("changed", e.Changed)
	list("added", e.Added)
	list("missing", e.Missing)
	if more := len(lines) - maxFilesShown; more > 0 {
		lines = append(lines[:maxFilesShown], fmt.Sprintf("  and %d more", more))
	}
	return "its files are not those that " + FilesSignature + " signs\n" + strings.Join(lines, "\n")
}

// CheckFiles is [Sigstore.Check] for a source that is not a registry. Where a
// certificate rule covers the source, the skill's signature must lead to that
// certificate, and sign exactly its files. They must be as published, since
// [skill.NewTree] may rename or re-encode SKILL.md; they are asked for only if
// a rule needs them.
//
// A refusal is a [*FilesError], or a [*RefusedError] if a signature is required
// and no rule says whose.
func (p Policy) CheckFiles(source skill.Source, published func() ([]skill.File, error)) (Verdict, error) {
	var verdict Verdict
	project, user := p.Governing(source)
	published = sync.OnceValues(published)
	// The project's rules come last, so that its signer is the one that is locked.
	for _, rules := range [][]lockfile.Rule{user, project} {
		if !wantSignature(rules) {
			continue
		}
		files, err := published()
		if err != nil {
			return Verdict{}, err
		}
		var roots []string
		for _, rule := range rules {
			roots = append(roots, rule.Certificate)
		}
		verdict.Signer, verdict.Unsigned, err = checkFiles(files, strings.Join(roots, "\n"))
		if refusal, ok := errors.AsType[*FilesError](err); ok {
			refusal.Source, refusal.Expected = source, rules
			return Verdict{}, refusal
		}
		if err != nil {
			return Verdict{}, inRule(rules[0], err)
		}
	}
	if p.RequireSignatures && verdict.Signer == (lockfile.Signer{}) {
		return Verdict{}, &RefusedError{Source: source, Reason: SignatureRequired}
	}
	if len(project) == 0 {
		verdict.NewRules = user
	}
	return verdict, nil
}

func checkFiles(published []skill.File, rootsPEM string) (signer lockfile.Signer, unsigned []string, err error) {
	roots, err := parseRoots(rootsPEM)
	if err != nil {
		return lockfile.Signer{}, nil, err
	}
	at := slices.IndexFunc(published, func(file skill.File) bool { return file.Path == FilesSignature })
	if at < 0 {
		return lockfile.Signer{}, nil, &FilesError{Problem: "is missing, but a trust rule needs it"}
	}
	signer, payload, err := openEnvelope(published[at].Data, roots)
	if err != nil {
		return lockfile.Signer{}, nil, &FilesError{Problem: err.Error(), OtherRoot: errors.Is(err, errOtherRoot)}
	}
	signed, err := readSignedFiles(payload)
	if err != nil {
		return lockfile.Signer{}, nil, &FilesError{Problem: err.Error()}
	}
	unsigned, err = signed.compare(published)
	if err != nil {
		return lockfile.Signer{}, nil, err
	}
	return signer, unsigned, nil
}

// signedFiles is what a valid signature says of a skill.
type signedFiles struct {
	// hashes maps each path to its SHA-256 in hex.
	hashes map[string]string
	exempt []string
}

type omsStatement struct {
	Subject       []statementSubject `json:"subject"`
	PredicateType string             `json:"predicateType"`
	Predicate     struct {
		Serialization struct {
			Method      string   `json:"method"`
			HashType    string   `json:"hash_type"`
			IgnorePaths []string `json:"ignore_paths"`
		} `json:"serialization"`
		Resources []struct {
			Name   string `json:"name"`
			Digest string `json:"digest"`
		} `json:"resources"`
	} `json:"predicate"`
}

// readSignedFiles reads a payload whose signature has been checked. Its errors
// complete the sentence "skill.oms.sig ...".
func readSignedFiles(payload []byte) (*signedFiles, error) {
	var statement omsStatement
	if err := json.Unmarshal(payload, &statement); err != nil {
		return nil, unreadable(err)
	}
	if statement.PredicateType != omsPredicateType {
		return nil, fmt.Errorf("states %.100q, and not a list of files", statement.PredicateType)
	}
	how := statement.Predicate.Serialization
	if how.Method != "files" || how.HashType != "sha256" {
		return nil, fmt.Errorf("hashes %.20q with %.20q, and only whole files with SHA-256 can be checked", how.Method, how.HashType)
	}
	signed := &signedFiles{hashes: map[string]string{}, exempt: slices.Concat(alwaysExempt, how.IgnorePaths)}
	// The subject is the hash of the files' hashes, in the order of the list.
	whole := sha256.New()
	for _, resource := range statement.Predicate.Resources {
		sum, err := hex.DecodeString(resource.Digest)
		_, repeated := signed.hashes[resource.Name]
		if err != nil || len(sum) != sha256.Size || repeated {
			return nil, fmt.Errorf("does not give one SHA-256 for %.100q", resource.Name)
		}
		signed.hashes[resource.Name] = hex.EncodeToString(sum)
		whole.Write(sum)
	}
	if len(statement.Subject) != 1 || statement.Subject[0].Digest["sha256"] != hex.EncodeToString(whole.Sum(nil)) {
		return nil, errors.New("has a subject that does not fit its list of files")
	}
	return signed, nil
}

func (s *signedFiles) compare(published []skill.File) (unsigned []string, err error) {
	var differ FilesError
	unseen := maps.Clone(s.hashes)
	for _, file := range published {
		wanted, listed := s.hashes[file.Path]
		delete(unseen, file.Path)
		sum := sha256.Sum256(file.Data)
		switch {
		case listed && wanted == hex.EncodeToString(sum[:]), file.Path == FilesSignature:
		case listed:
			differ.Changed = append(differ.Changed, file.Path)
		case s.exempts(file.Path):
			unsigned = append(unsigned, file.Path)
		default:
			differ.Added = append(differ.Added, file.Path)
		}
	}
	differ.Missing = slices.Sorted(maps.Keys(unseen))
	slices.Sort(differ.Changed)
	slices.Sort(differ.Added)
	slices.Sort(unsigned)
	if len(differ.Changed)+len(differ.Added)+len(differ.Missing) > 0 {
		return nil, &differ
	}
	return unsigned, nil
}

// exempts reports whether the signer left a path out on purpose. A signature
// that left out SKILL.md would vouch for nothing.
func (s *signedFiles) exempts(path string) bool {
	holds := func(exempt string) bool { return path == exempt || strings.HasPrefix(path, exempt+"/") }
	return !skill.IsMainFile(path) && slices.ContainsFunc(s.exempt, holds)
}
