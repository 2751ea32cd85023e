package verify

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	protobundle "github.com/sigstore/protobuf-specs/gen/pb-go/bundle/v1"
	"github.com/sigstore/sigstore-go/pkg/bundle"
	"github.com/sigstore/sigstore-go/pkg/root"
	"github.com/sigstore/sigstore-go/pkg/sign"
	sigverify "github.com/sigstore/sigstore-go/pkg/verify"

	"skillpkg/internal/bom"
	"skillpkg/lockfile"
)

const (
	// signingTimeout bounds one signature, and is also how long its certificate
	// must have left: the log refuses one that expired on the way.
	signingTimeout = 2 * time.Minute
	serviceRetries = 2
	publicFulcio   = "https://fulcio.sigstore.dev"
)

// Keyless says where the identity token for keyless signing comes from. The
// first to apply is used: Token, SIGSTORE_ID_TOKEN, GitHub Actions, a sign-in.
type Keyless struct {
	// Token is an OIDC token with the audience "sigstore", or the path of a file that holds one.
	Token string
	// Getenv reads the environment. If nil, the environment is empty.
	Getenv func(string) string
	// Interactive allows a sign-in in the browser. Device allows one by a code
	// that is typed on another device, and is preferred if both are set.
	Interactive, Device bool
	// Confirm is called before a sign-in, with a notice that the identity goes
	// into a public log. An error stops it. If nil, the notice goes to Output.
	Confirm func(notice string) error
	// Output receives the address and the code for a sign-in.
	Output io.Writer
}

// NewKeylessSigner obtains a certificate for the caller's identity. The Signer
// uses it for every signature, and renews it when it is about to expire.
func (s *Sigstore) NewKeylessSigner(ctx context.Context, keyless Keyless) (*Signer, error) {
	if s.Offline {
		return nil, errors.New("keyless signing needs the network")
	}
	token, err := keyless.tokenSource()
	if err != nil {
		return nil, err
	}
	trusted, services, err := s.signingSetup(ctx)
	if err != nil {
		return nil, err
	}
	k := &keylessSigner{services: services, trusted: trusted, token: token}
	first, err := k.credential(ctx)
	if err != nil {
		return nil, err
	}
	return &Signer{identity: first.signer, sign: k.sign, made: func(c *candidate) bool {
		return c.signer.Same(first.signer) && c.verifyCertificate(trusted, k.timestampOnly()) == nil
	}}, nil
}

// services are those that the signing configuration selects.
type services struct {
	fulcio, issuer     string
	logs, timestampers []root.Service
}

func (s *Sigstore) signingSetup(ctx context.Context) (trusted *root.TrustedRoot, selected services, err error) {
	if s.TrustedRoot == "" {
		trusted, err = s.currentPublicRoot(ctx)
	} else {
		trusted, err = s.rootAtHand(lockfile.Rule{})
	}
	if err != nil {
		return nil, services{}, err
	}
	var config []byte
	switch {
	case s.SigningConfig != "":
		config, err = os.ReadFile(s.SigningConfig)
	case s.TrustedRoot == "" || slices.ContainsFunc(trusted.FulcioCertificateAuthorities(), isPublicFulcio):
		config, err = s.fetchTarget(ctx, signingConfigTarget)
	default:
		// Going on would put a private identity into the public logs for good.
		return nil, services{}, errors.New("signing under a private trusted root needs that instance's signing configuration too")
	}
	if err == nil {
		selected, err = selectServices(config, time.Now())
	}
	if err != nil {
		return nil, services{}, fmt.Errorf("the signing configuration cannot be used: %w", err)
	}
	return trusted, selected, nil
}

func isPublicFulcio(authority root.CertificateAuthority) bool {
	fulcio, ok := authority.(*root.FulcioCertificateAuthority)
	return ok && fulcio.URI == publicFulcio
}

func selectServices(data []byte, now time.Time) (selected services, err error) {
	config, err := root.NewSigningConfigFromJSON(bom.Decode(data))
	if err != nil {
		return selected, err
	}
	fulcio, err := root.SelectService(config.FulcioCertificateAuthorityURLs(), sign.FulcioAPIVersions, now)
	if err != nil {
		return selected, fmt.Errorf("certificate authority: %w", err)
	}
	selected.fulcio = fulcio.URL
	// Only a sign-in needs the issuer, and says so if there is none.
	if issuer, err := root.SelectService(config.OIDCProviderURLs(), []uint32{1}, now); err == nil {
		selected.issuer = issuer.URL
	}
	if logs := config.RekorLogURLs(); len(logs) > 0 {
		selected.logs, err = root.SelectServices(logs, config.RekorLogURLsConfig(), sign.RekorAPIVersions, now)
		if err != nil {
			return selected, fmt.Errorf("transparency log: %w", err)
		}
	}
	if authorities := config.TimestampAuthorityURLs(); len(authorities) > 0 {
		selected.timestampers, err = root.SelectServices(authorities, config.TimestampAuthorityURLsConfig(), sign.TimestampAuthorityAPIVersions, now)
		if err != nil {
			return selected, fmt.Errorf("timestamp authority: %w", err)
		}
	}
	if len(selected.timestampers) == 0 && !slices.ContainsFunc(selected.logs, func(log root.Service) bool { return log.MajorAPIVersion == 1 }) {
		return selected, errors.New("it names neither a timestamp authority nor a Rekor v1 log, so nothing would prove when a signature was made")
	}
	return selected, nil
}

type keylessSigner struct {
	services
	trusted *root.TrustedRoot
	token   tokenSource

	mu      sync.Mutex
	current *credential
	// failure keeps the signatures that waited for a renewal from each trying
	// it again, which could open a browser forty times.
	failure error
}

// A credential is a key that exists only in memory, and its certificate.
type credential struct {
	key         sign.Keypair
	certificate *x509.Certificate
	signer      lockfile.Signer
}

func (c *credential) GetCertificate(context.Context, sign.Keypair, *sign.CertificateProviderOptions) ([]byte, error) {
	return c.certificate.Raw, nil
}

// timestampOnly reports whether the instance lacks one of the two logs.
func (k *keylessSigner) timestampOnly() bool { return len(k.logs) == 0 || len(k.trusted.CTLogs()) == 0 }

func (k *keylessSigner) credential(ctx context.Context) (*credential, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.failure != nil || k.current != nil && time.Until(k.current.certificate.NotAfter) > signingTimeout {
		return k.current, k.failure
	}
	renewed, err := k.certify(ctx)
	if err == nil && k.current != nil && !renewed.signer.Same(k.current.signer) {
		err = fmt.Errorf("the identity changed from %s to %s while signing", k.current.signer, renewed.signer)
	}
	if err == nil {
		k.current = renewed
	} else if ctx.Err() == nil {
		k.failure = err
	}
	return renewed, err
}

func (k *keylessSigner) certify(ctx context.Context) (*credential, error) {
	token, err := k.token(ctx, k.issuer)
	if err != nil {
		return nil, err
	}
	key, err := sign.NewEphemeralKeypair(nil)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, signingTimeout)
	defer cancel()
	fulcio := sign.NewFulcio(&sign.FulcioOptions{BaseURL: k.fulcio, Retries: serviceRetries, Transport: contextTransport{ctx}})
	der, err := fulcio.GetCertificate(ctx, key, &sign.CertificateProviderOptions{IDToken: token})
	if err != nil {
		return nil, fmt.Errorf("%s gave no signing certificate: %w", k.fulcio, err)
	}
	certificate, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, fmt.Errorf("the certificate from %s cannot be read: %w", k.fulcio, err)
	}
	if _, err := sigverify.VerifyLeafCertificate(certificate.NotBefore, certificate, k.trusted); err != nil {
		return nil, fmt.Errorf("the trusted root does not vouch for the certificate from %s: %w", k.fulcio, err)
	}
	signer, err := certifiedSigner(certificate)
	return &credential{key, certificate, signer}, err
}

func (k *keylessSigner) sign(ctx context.Context, content sign.Content) (*protobundle.Bundle, error) {
	credential, err := k.credential(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, signingTimeout)
	defer cancel()
	options := sign.BundleOptions{Context: ctx, CertificateProvider: credential}
	// The clients are made anew because Rekor's is not safe for concurrent use.
	for _, log := range k.logs {
		options.TransparencyLogs = append(options.TransparencyLogs,
			sign.NewRekor(&sign.RekorOptions{BaseURL: log.URL, Version: log.MajorAPIVersion, Retries: serviceRetries}))
	}
	for _, authority := range k.timestampers {
		options.TimestampAuthorities = append(options.TimestampAuthorities,
			sign.NewTimestampAuthority(&sign.TimestampAuthorityOptions{URL: authority.URL, Retries: serviceRetries, Transport: contextTransport{ctx}}))
	}
	signed, err := sign.Bundle(content, credential.key, options)
	if err != nil {
		return nil, fmt.Errorf("the signature could not be logged and timestamped: %w", err)
	}
	// The library's own check leaves out certificate transparency, which installers require.
	parsed, err := bundle.NewBundle(signed)
	if err == nil {
		_, err = verifyKeyless(parsed, sigverify.WithoutArtifactUnsafe(), k.trusted, k.timestampOnly())
	}
	if err != nil {
		return nil, fmt.Errorf("the new signature does not verify under the trusted root: %w", err)
	}
	return signed, nil
}
