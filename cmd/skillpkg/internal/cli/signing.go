package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"skillpkg/internal/environ"
	"skillpkg/internal/report"
	"skillpkg/publish"
	"skillpkg/verify"
)

// passwordVariable is cosign's, so that one setting serves both tools.
const passwordVariable = "COSIGN_PASSWORD"

// A signing holds the flags that say who signs.
type signing struct {
	*app
	keyFile, token  string
	keyless, device bool
}

func (s *signing) declare(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&s.keyFile, "key", "", "sign with the private key in `FILE`, or with NAME://KEY in a KMS")
	flags.BoolVar(&s.keyless, "keyless", false, "sign as your OIDC identity, which goes into a public log")
	flags.StringVar(&s.token, "identity-token", "", "sign keyless with this OIDC `TOKEN`, or the file that holds it")
	flags.BoolVar(&s.device, "device", false, "sign keyless, signing in on another device")
	flags.StringVar(&s.options.SigningConfig, "signing-config", "", "the signing configuration `FILE` of a private Sigstore")
	for _, keyless := range []string{"keyless", "identity-token", "device"} {
		command.MarkFlagsMutuallyExclusive("key", keyless)
	}
}

func (s *signing) signs() bool { return s.keyFile != "" || s.keyless || s.token != "" || s.device }

func (a *app) publisher(project *openProject) *publish.Publisher {
	return &publish.Publisher{Registry: project.Registry(), Sigstore: project.Sigstore(), Warn: a.warnOf, Progress: a.console.progress}
}

// signingPublisher reads a key at once, so that a bad one stops the command
// before anything is uploaded. A sign-in waits until there is something to sign.
func (s *signing) signingPublisher(ctx context.Context, project *openProject) (publisher *publish.Publisher, err error) {
	publisher = s.publisher(project)
	publisher.Signer = s.signer(ctx, project)
	if s.keyFile != "" {
		_, err = publisher.Signer()
	}
	return publisher, err
}

// signer returns nil if no flag says who signs.
func (s *signing) signer(ctx context.Context, project *openProject) func() (*verify.Signer, error) {
	if !s.signs() {
		return nil
	}
	return sync.OnceValues(func() (*verify.Signer, error) {
		if s.keyFile != "" {
			return s.keySigner(ctx)
		}
		return s.keylessSigner(ctx, project.Sigstore())
	})
}

// signFix is the command by which the same signer signs a release.
func (s *signing) signFix(why, release string) report.Fix {
	if s.keyFile != "" {
		return report.Run(why, "sign", release).With("--key", s.keyFile)
	}
	return report.Run(why, "sign", release).With("--keyless")
}

// maxKeyBytes is many times the largest RSA key that Sigstore takes.
const maxKeyBytes = 1 << 20

// readKeyFile also reads a pipe, which is how a secret is kept off the disk.
func readKeyFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxKeyBytes))
}

// publicKey reads a file, or asks a KMS for the public half of NAME://KEY. An empty name gives no key.
func (a *app) publicKey(ctx context.Context, key string) (pem string, err error) {
	if key == "" {
		return "", nil
	}
	var data []byte
	if verify.IsKMSKey(key) {
		a.console.progress("Asking the KMS", 0, 0)
		data, err = verify.KMSPublicKey(ctx, key)
	} else {
		data, err = readKeyFile(key)
	}
	if err != nil {
		return "", err
	}
	if pem, _, err = verify.ParsePublicKey(data); err != nil {
		return "", fmt.Errorf("%s: %w", key, err)
	}
	return pem, nil
}

func (s *signing) keySigner(ctx context.Context) (*verify.Signer, error) {
	if verify.IsKMSKey(s.keyFile) {
		return verify.NewKMSSigner(ctx, s.keyFile)
	}
	key, err := readKeyFile(s.keyFile)
	if err != nil {
		return nil, err
	}
	signer, err := verify.NewKeySigner(key, func() (_ []byte, err error) {
		password, isSet := environ.Lookup(s.Environ, passwordVariable)
		if !isSet && s.canAsk() {
			password, err = s.askSecret(ctx, "Password for "+s.keyFile+":")
		}
		return []byte(password), err
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", s.keyFile, err)
	}
	return signer, nil
}

func (s *signing) keylessSigner(ctx context.Context, sigstore *verify.Sigstore) (*verify.Signer, error) {
	keyless := verify.Keyless{Token: s.token, Getenv: s.getenv, Interactive: s.canAsk(), Device: s.device, Output: s.Stderr}
	if s.canAsk() {
		keyless.Confirm = func(notice string) error {
			if !s.confirm(ctx, notice+"\nGo on?") {
				return errors.New("nothing was signed")
			}
			return nil
		}
	}
	return sigstore.NewKeylessSigner(ctx, keyless)
}
