package migrate

import (
	"cmp"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"skillpkg/internal/git"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

const (
	toolHiveFile = "toolhive.lock.yaml"
	publicLog    = "https://rekor.sigstore.dev"
)

type toolHiveLock struct {
	Version         int
	Skills, Plugins []toolHiveEntry
}

type toolHiveEntry struct {
	Name, Source, Digest string
	Unsigned             bool
	Resolved             string `yaml:"resolvedReference"`
	Provenance           *toolHiveSigner
}

type toolHiveSigner struct {
	Identity   string `yaml:"signerIdentity"`
	Issuer     string `yaml:"certIssuer"`
	Repository string `yaml:"repositoryUri"`
	Ref        string `yaml:"repositoryRef"`
	Runner     string `yaml:"runnerEnvironment"`
	Log        string `yaml:"sigstoreUrl"`
	// Key is in DER and then base64. A signer that has one has no identity.
	Key string `yaml:"publicKey"`
}

func (p *reader) readToolHive() error {
	lock, found, err := load[toolHiveLock](p, toolHiveFile, yaml.Unmarshal)
	if !found {
		return err
	}
	// A file without a version is of the first.
	if lock.Version > 1 || lock.Version < 0 {
		return unknownVersion(toolHiveFile, lock.Version, 1)
	}
	p.addToolHives(lock.Skills)
	firstPlugin := len(p.Skills)
	p.addToolHives(lock.Plugins)
	for i := firstPlugin; i < len(p.Skills); i++ {
		p.Skills[i].Ref.Plugin = true
	}
	return nil
}

func (p *reader) addToolHives(entries []toolHiveEntry) {
	for _, entry := range entries {
		p.add(toolHiveFile, entry.Name, func(name skill.Name) (Skill, error) {
			lose := func(what string) { p.skip(toolHiveFile, entry.Name, noWay("the skill is kept, but not "+what)) }
			return entry.convert(name, lose)
		})
	}
}

func (e toolHiveEntry) convert(name skill.Name, lose func(string)) (Skill, error) {
	reference := cmp.Or(e.Resolved, e.Source)
	// git://HOST/REPOSITORY[@REF][#PATH] is fetched over https.
	if rest, isGit := strings.CutPrefix(reference, "git://"); isGit {
		rest, folder, _ := strings.Cut(rest, "#")
		repository, gitRef, _ := strings.Cut(rest, "@")
		if !git.IsID(e.Digest) {
			return Skill{}, fmt.Errorf("%q is not a full commit", e.Digest)
		}
		if e.Provenance != nil {
			lose("the check of who signed its commit")
		}
		converted, err := fromGit(name, "https://"+repository, gitRef, folder)
		converted.Commit = e.Digest
		return converted, err
	}
	converted, err := fromRegistry(name, reference)
	if err == nil {
		err = converted.pin(e.Digest)
	}
	switch {
	case err != nil:
	case e.Provenance != nil:
		converted.Rule, err = e.Provenance.rule(converted.Ref.Source, lose)
	case e.Unsigned:
		converted.Rule = &lockfile.Rule{Namespace: string(converted.Ref.Source), Unsigned: true}
	}
	return converted, err
}

func (s toolHiveSigner) rule(source skill.Source, lose func(string)) (*lockfile.Rule, error) {
	if s.Key != "" {
		return keyRule(source, s.Key)
	}
	subject := s.Identity
	// A GitHub workflow is recorded as its path in the repository.
	isWorkflow := strings.HasPrefix(subject, "/")
	if subject == "" || s.Issuer == "" || isWorkflow && s.Repository == "" {
		return nil, errors.New("its signer is recorded only in part")
	}
	if isWorkflow {
		subject = s.Repository + subject
	}
	// A branch stays the same from one release to the next; a tag does not.
	if isWorkflow && strings.HasPrefix(s.Ref, "refs/heads/") {
		subject += "@" + s.Ref
	} else if s.Ref != "" {
		lose(fmt.Sprintf("the demand that it be signed at %q", s.Ref))
	}
	if s.Runner != "" {
		lose(fmt.Sprintf("the demand that it be signed on a %q runner", s.Runner))
	}
	if s.Log != "" && strings.TrimSuffix(s.Log, "/") != publicLog {
		lose(fmt.Sprintf("the Sigstore instance at %q, for which its rule needs a trusted-root", s.Log))
	}
	// In a rule, a star would match anything.
	literal := strings.NewReplacer(`\`, `\\`, `*`, `\*`).Replace
	return &lockfile.Rule{Namespace: string(source), Issuer: s.Issuer, Subject: literal(subject), Repository: literal(s.Repository)}, nil
}

func keyRule(source skill.Source, encoded string) (*lockfile.Rule, error) {
	der, err := base64.StdEncoding.DecodeString(encoded)
	if err == nil {
		_, err = x509.ParsePKIXPublicKey(der)
	}
	if err != nil {
		return nil, errors.New("its signer's publicKey is not a public key in base64")
	}
	return &lockfile.Rule{Namespace: string(source), Key: string(pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: der}))}, nil
}
