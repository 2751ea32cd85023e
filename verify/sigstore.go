package verify

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/sigstore/sigstore-go/pkg/root"

	"skillpkg/internal/bom"
	"skillpkg/internal/parallel"
	"skillpkg/lockfile"
)

// A Sigstore is an instance of the services behind keyless signatures. The zero
// value is the public one. It reads and fetches nothing until a keyless
// signature is made or checked. It is safe for concurrent use, and must not be
// copied or changed after the first.
type Sigstore struct {
	// TrustedRoot and SigningConfig are the paths of a private instance's files.
	// Where one is empty, the public instance's is fetched through TUF. A rule
	// that has a trusted root of its own ignores this one.
	TrustedRoot, SigningConfig string
	// CacheDir is where the public instance's files are kept, in the folder
	// "sigstore". If it is empty they are fetched once by each Sigstore.
	CacheDir string
	// Offline uses the cached trusted root however old it is, and never the network.
	Offline bool

	public publicInstance
	roots  parallel.Memo[string, *root.TrustedRoot]

	mu       sync.Mutex
	rootJSON string // the content of the file TrustedRoot
}

func parseRoot(data []byte) (*root.TrustedRoot, error) {
	trusted, err := root.NewTrustedRootFromJSON(bom.Decode(data))
	if err != nil {
		return nil, fmt.Errorf("the trusted root cannot be read: %w", err)
	}
	if len(trusted.FulcioCertificateAuthorities()) == 0 {
		return nil, errors.New("the trusted root names no certificate authority")
	}
	return trusted, nil
}

func (s *Sigstore) usesPublicRoot(rule lockfile.Rule) bool {
	return rule.TrustedRoot == "" && s.TrustedRoot == ""
}

// rootFor returns the root under which a rule's signers are verified.
func (s *Sigstore) rootFor(ctx context.Context, rule lockfile.Rule) (*root.TrustedRoot, error) {
	trusted, err := s.rootAtHand(rule)
	if err != nil && s.usesPublicRoot(rule) && !s.Offline {
		return s.currentPublicRoot(ctx)
	}
	return trusted, err
}

// rootAtHand is rootFor without the network.
func (s *Sigstore) rootAtHand(rule lockfile.Rule) (*root.TrustedRoot, error) {
	if s.usesPublicRoot(rule) {
		return s.cachedPublicRoot()
	}
	if rule.TrustedRoot != "" {
		trusted, err := s.parseRootOnce(rule.TrustedRoot)
		return trusted, inRule(rule, err)
	}
	text, err := s.readRootFile()
	if err != nil {
		return nil, err
	}
	trusted, err := s.parseRootOnce(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.TrustedRoot, err)
	}
	return trusted, nil
}

func (s *Sigstore) parseRootOnce(text string) (*root.TrustedRoot, error) {
	return s.roots.Get(context.Background(), text, func() (*root.TrustedRoot, error) { return parseRoot([]byte(text)) })
}

// readRootFile reads the file once, so that the root written into a rule is
// the one that verified the signature.
func (s *Sigstore) readRootFile() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.rootJSON != "" {
		return s.rootJSON, nil
	}
	data, err := os.ReadFile(s.TrustedRoot)
	if err != nil {
		return "", fmt.Errorf("the trusted root cannot be read: %w", err)
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, bom.Decode(data)); err != nil {
		return "", fmt.Errorf("%s: the trusted root is not one JSON document: %w", s.TrustedRoot, err)
	}
	s.rootJSON = compact.String()
	return s.rootJSON, nil
}

// portable returns the rules with the root of a private instance written into
// them, so that they mean the same on a machine that was not given that root.
func (s *Sigstore) portable(rules ...lockfile.Rule) ([]lockfile.Rule, error) {
	rules = slices.Clone(rules)
	for i, rule := range rules {
		if rule.Issuer != "" && rule.TrustedRoot == "" && s.TrustedRoot != "" {
			var err error
			if rules[i].TrustedRoot, err = s.readRootFile(); err != nil {
				return nil, err
			}
		}
	}
	return rules, nil
}
