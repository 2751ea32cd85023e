package verify

import (
	"cmp"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/olareg/olareg"
	"github.com/olareg/olareg/config"
	"github.com/sigstore/sigstore/pkg/cryptoutils"

	"skillpkg/lockfile"
	"skillpkg/registry"
	"skillpkg/skill"
)

// A cosignTest has real cosign, an unsigned artifact in a registry, and a Sigstore instance.
type cosignTest struct {
	*testing.T
	fake        instance
	dir, caFile string
	env         []string
	source      skill.Source
	repository  *registry.Repository
	manifest    *registry.Manifest
}

func startCosign(t *testing.T) *cosignTest {
	if _, err := exec.LookPath("cosign"); err != nil {
		if os.Getenv("SKILLPKG_TEST_INTEROP") != "" {
			t.Fatal(err)
		}
		t.Skip(err)
	}
	t.Parallel()
	server := httptest.NewUnstartedServer(olareg.New(config.Config{Storage: config.ConfigStorage{StoreType: config.StoreMem}}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0) // clients try plain HTTP on loopback first
	server.StartTLS()
	t.Cleanup(server.Close)
	// cosign turns to public hosts for whatever it is not given. This is where they end.
	outside := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("cosign asked for %s", r.RequestURI)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(outside.Close)

	c := &cosignTest{T: t, fake: startInstance(t), dir: t.TempDir(), source: skill.Source(server.Listener.Addr().String() + "/acme/pdf")}
	c.caFile = c.write("ca.pem", must(cryptoutils.MarshalCertificateToPEM(server.Certificate())))
	c.env = []string{"HOME=" + c.dir, "COSIGN_PASSWORD=secret", "TUF_MIRROR=" + outside.URL, "HTTP_PROXY=" + outside.URL, "HTTPS_PROXY=" + outside.URL}
	c.repository = registry.New(registry.Options{Hosts: map[string]registry.Host{"": {CAFile: c.caFile}}}).Destination(c.source)
	artifact := must(registry.PackCollection("pdf", "Something to sign.", nil, registry.PackOptions{Version: must(skill.ParseVersion("1.0.0"))}))
	if err := c.repository.Push(t.Context(), artifact); err != nil {
		t.Fatal(err)
	}
	c.manifest = artifact.Manifest
	return c
}

func (c *cosignTest) run(arguments ...string) error {
	command := exec.CommandContext(c.Context(), "cosign", arguments...)
	command.Dir, command.Env = c.dir, c.env
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("cosign %s: %w\n%s", strings.Join(arguments, " "), err, output)
	}
	return nil
}

// onArtifact runs a command that ends with the trusted root and the reference.
func (c *cosignTest) onArtifact(arguments ...string) error {
	return c.run(append(arguments, "--registry-cacert", c.caFile, "--trusted-root", c.fake.TrustedRoot, string(c.source)+"@"+c.manifest.Digest)...)
}

func (c *cosignTest) ok(err error) {
	c.Helper()
	if err != nil {
		c.Fatal(err)
	}
}

func (c *cosignTest) attach(signer *Signer) {
	c.ok(c.repository.Attach(c.Context(), c.manifest, must(signer.Sign(c.Context(), c.source, c.manifest.Digest))))
}

func (c *cosignTest) check(rule lockfile.Rule) error {
	signatures := storedSignatures(c.T, c.repository, c.manifest.Digest)
	_, err := c.fake.sigstore().Check(c.Context(), c.source, c.manifest.Digest, signatures, project(under(string(c.source), rule)))
	return err
}

func (c *cosignTest) read(name string) []byte { return must(os.ReadFile(filepath.Join(c.dir, name))) }

func (c *cosignTest) write(name string, data []byte) string {
	return writeFile(c, filepath.Join(c.dir, name), data)
}

func (c *cosignTest) tokenFile() string { return c.write("token", []byte(c.fake.Token(release))) }

// inForm returns the flags with which cosign 3 writes a bundle, or cosign 2's form, through the fake.
func (c *cosignTest) inForm(form string) []string {
	if form == "bundle" {
		return []string{"--signing-config", c.fake.SigningConfig}
	}
	return []string{"--use-signing-config=false", "--new-bundle-format=false", "--fulcio-url", c.fake.URL, "--rekor-url", c.fake.URL}
}

func TestCosignVerifiesOurSignatureWithItsKey(t *testing.T) {
	c := startCosign(t)
	c.ok(c.run("generate-key-pair"))
	c.attach(must(NewKeySigner(c.read("cosign.key"), password("secret"))))
	c.ok(c.onArtifact("verify", "--key", "cosign.pub", "--insecure-ignore-tlog"))
	if c.onArtifact("verify", "--key", c.write("other.pub", []byte(newKey().rule.Key)), "--insecure-ignore-tlog") == nil {
		t.Error("cosign took any key")
	}
}

func TestWeVerifyCosignsSignatureWithOurKey(t *testing.T) {
	private, public, err := GenerateKey([]byte("secret"))
	for _, form := range []string{"bundle", "cosign 2"} {
		t.Run(form, func(t *testing.T) {
			c := startCosign(t)
			c.ok(err)
			c.ok(c.onArtifact(append([]string{"sign", "-y", "--key", c.write("our.key", private)}, c.inForm(form)...)...))
			c.ok(c.check(lockfile.Rule{Key: string(public)}))
			says(t, c.check(newKey().rule), "no valid signature")
		})
	}
}

func TestCosignWithEveryKindOfKey(t *testing.T) {
	for name, private := range keysOfEveryKind() {
		for _, form := range []string{"bundle", "cosign 2", "ours"} {
			t.Run(name+"/"+form, func(t *testing.T) {
				c, key := startCosign(t), keyFrom(private)
				if form == "ours" {
					c.attach(key.Signer)
					// cosign verify assumes SHA-256 whatever the curve.
					hash := cmp.Or(map[string]string{"P-384": "sha384", "P-521": "sha512"}[name], "sha256")
					c.ok(c.onArtifact("verify", "--key", c.write("key.pub", []byte(key.rule.Key)), "--insecure-ignore-tlog", "--signature-digest-algorithm", hash))
					return
				}
				c.ok(c.run("import-key-pair", "--key", c.write("key.pem", must(cryptoutils.MarshalPrivateKeyToPEM(private)))))
				c.ok(c.onArtifact("sign", "-y", "--key", "import-cosign.key", "--use-signing-config=false", "--tlog-upload=false",
					fmt.Sprintf("--new-bundle-format=%v", form == "bundle")))
				c.ok(c.check(key.rule))
			})
		}
	}
}

func TestCosignVerifiesOurKeylessSignature(t *testing.T) {
	for _, rekor := range []string{"Rekor v1", "Rekor v2"} {
		t.Run(rekor, func(t *testing.T) {
			c := startCosign(t)
			config := map[string]string{"Rekor v1": c.fake.SigningConfig, "Rekor v2": c.fake.SigningConfigV2}[rekor]
			c.attach(c.fake.signerWith(t, release, config))
			as := func(subject string) error {
				return c.onArtifact("verify", "--use-signed-timestamps", "--certificate-oidc-issuer", gitHubIssuer, "--certificate-identity", subject)
			}
			c.ok(as(release.Subject))
			if as(stranger.Subject) == nil {
				t.Error("cosign took any identity")
			}
		})
	}
}

func TestWeVerifyCosignsKeylessSignature(t *testing.T) {
	for _, form := range []string{"bundle", "cosign 2"} {
		t.Run(form, func(t *testing.T) {
			c := startCosign(t)
			flags := c.inForm(form)
			if form == "cosign 2" {
				flags = append(flags, "--timestamp-server-url", c.fake.URL+"/api/v1/timestamp")
			}
			c.ok(c.onArtifact(append([]string{"sign", "-y", "--identity-token", c.tokenFile()}, flags...)...))
			c.ok(c.check(releaseRule))
			timestampOnly := c.fake.inline(releaseRule)
			timestampOnly.TimestampOnly = true
			c.ok(c.check(timestampOnly))
			says(t, c.check(lockfile.Rule{Issuer: gitHubIssuer, Repository: stranger.Repository}), "a signature by "+release.Subject)
		})
	}
}

func TestCosignsAttestations(t *testing.T) {
	c := startCosign(t)
	attest := func(kind, predicate string) {
		c.ok(c.onArtifact("attest", "-y", "--identity-token", c.tokenFile(), "--signing-config", c.fake.SigningConfig,
			"--type", kind, "--predicate", c.write("predicate.json", []byte(predicate))))
	}
	attest("spdxjson", `{"spdxVersion":"SPDX-2.3"}`)
	says(t, c.check(releaseRule), "is not an approval")
	attest("slsaprovenance1", `{"buildDefinition":{"buildType":"https://ci.example/build","externalParameters":{}},"runDetails":{"builder":{"id":"https://ci.example"}}}`)
	c.ok(c.check(releaseRule))
}
