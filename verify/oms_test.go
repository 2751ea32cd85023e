package verify

import (
	"bytes"
	"crypto/elliptic"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"skillpkg/internal/testkit/omstest"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

func textFile(path, text string) skill.File { return skill.File{Path: path, Data: []byte(text)} }

// The order is by path segment, which is not byte order.
var omsFiles = []skill.File{textFile("SKILL.md", "main"), textFile("a/b.md", "b"), textFile("a.md", "a")}

func withSignature(signature []byte, files ...skill.File) []skill.File {
	return append(slices.Clone(files), skill.File{Path: FilesSignature, Data: signature})
}

func TestCheckFilesAcceptsEachCurve(t *testing.T) {
	root := omstest.NewRoot("Root")
	middle := root.Issue("Middle", elliptic.P384(), x509.KeyUsageCertSign)
	for _, curve := range []elliptic.Curve{elliptic.P256(), elliptic.P384(), elliptic.P521()} {
		signature := middle.Issue("Leaf", curve, x509.KeyUsageDigitalSignature).Sign(omstest.Statement(omsFiles))
		files := append(withSignature(signature, omsFiles...), textFile(".gitignore", ""), textFile(".github/x.yml", ""))
		signer, unsigned, err := checkFiles(files, omstest.NewRoot("Other").PEM()+root.PEM())
		if err != nil || signer.Subject != "CN=Leaf" || !slices.Equal(unsigned, []string{".github/x.yml", ".gitignore"}) {
			t.Errorf("%s: got %v, %q, %v", curve.Params().Name, signer, unsigned, err)
		}
		if want := signer.Certificate[:len("sha256:")+12]; !strings.Contains(describeRoots(root.PEM()), want) {
			t.Errorf("the signer has %s, and the root is %s", want, describeRoots(root.PEM()))
		}
	}
}

func TestGitsOwnFilesAreAlwaysExempt(t *testing.T) {
	root := omstest.NewRoot("Root")
	noList := bytes.Replace(omstest.Statement(omsFiles), []byte("ignore_paths"), []byte("other"), 1)
	files := append(withSignature(root.Signer("Leaf").Sign(noList), omsFiles...), textFile(".gitattributes", ""), textFile(".github/x", ""))
	if _, unsigned, err := checkFiles(files, root.PEM()); err != nil || len(unsigned) != 2 {
		t.Errorf("got %q, %v", unsigned, err)
	}
}

func TestCheckFilesRefuses(t *testing.T) {
	root := omstest.NewRoot("Root")
	leaf := root.Signer("Leaf")
	statement := omstest.Statement(omsFiles)
	good := leaf.Sign(statement)
	signedAs := func(old, next string) []skill.File {
		return withSignature(leaf.Sign(bytes.Replace(statement, []byte(old), []byte(next), 1)), omsFiles...)
	}
	encode := func(data []byte) []byte { return base64.StdEncoding.AppendEncode(nil, data) }
	forged := bytes.Replace(good, encode(statement), encode(omstest.Statement(omsFiles[:1])), 1)
	exemptMain := leaf.Sign(bytes.Replace(omstest.Statement(omsFiles[1:]), []byte(".github"), []byte("SKILL.md"), 1))

	for name, c := range map[string]struct {
		files []skill.File
		want  string
	}{
		"stripped":          {omsFiles, "is missing"},
		"changed":           {withSignature(good, omsFiles[0], omsFiles[1], textFile("a.md", "x")), "changed  a.md"},
		"added":             {append(withSignature(good, omsFiles...), textFile("run.sh", "")), "added    run.sh"},
		"missing":           {withSignature(good, omsFiles[:2]...), "missing  a.md"},
		"near an exemption": {append(withSignature(good, omsFiles...), textFile(".github2/x", "")), "added    .github2/x"},
		"exempt below":      {append(withSignature(good, omsFiles...), textFile("a/.gitignore", "")), "added    a/.gitignore"},
		"second signature":  {append(withSignature(good, omsFiles...), textFile("a/"+FilesSignature, "")), "added    a/skill.oms.sig"},
		"SKILL.md exempt":   {withSignature(exemptMain, omsFiles...), "added    SKILL.md"},
		"root of that name": {withSignature(omstest.NewRoot("Root").Signer("Leaf").Sign(statement), omsFiles...), "from another root"},
		"issued by a leaf":  {withSignature(leaf.Signer("Below").Sign(statement), omsFiles...), "chain"},
		"not for signing":   {withSignature(root.Issue("Leaf", elliptic.P256(), x509.KeyUsageKeyAgreement).Sign(statement), omsFiles...), "not for signing"},
		"forged list":       {withSignature(forged, omsFiles[0]), "was changed since"},
		"other media type":  {withSignature(bytes.Replace(good, []byte("v0.3"), []byte("v9.0"), 1), omsFiles...), "media type"},
		"not JSON":          {withSignature([]byte("<html>"), omsFiles...), "cannot be read"},
		"empty bundle":      {withSignature([]byte("{}"), omsFiles...), "one signed in-toto statement"},
		"other predicate":   {signedAs("model_signing/signature", "example.com/other"), "not a list of files"},
		"shards":            {signedAs(`"files"`, `"shards"`), "only whole files"},
		"path twice":        {signedAs(`"a.md"`, `"SKILL.md"`), "one SHA-256"},
		"wrong subject":     {signedAs(`{"sha256":"`, `{"sha256":"0`), "subject"},
	} {
		signer, _, err := checkFiles(c.files, root.PEM())
		if _, refused := errors.AsType[*FilesError](err); !refused || !strings.Contains(err.Error(), c.want) || signer.Subject != "" {
			t.Errorf("%s: got %v and %v, want a refusal with %q", name, signer, err, c.want)
		}
	}
}

func TestParseCertificatesAsSaved(t *testing.T) {
	clean := omstest.NewRoot("Root").PEM()
	block, _ := pem.Decode([]byte(clean))
	for _, saved := range []string{clean, string(block.Bytes), "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"), "subject=Root\n  " + strings.ReplaceAll(clean, "\n", "\n  ")} {
		if got, err := ParseCertificates([]byte(saved)); got != clean || err != nil {
			t.Errorf("%q gives %q, %v", saved, got, err)
		}
	}
	for _, bad := range []string{"", "<html>", strings.ReplaceAll(clean, "CERTIFICATE", "PRIVATE KEY"), clean[:len(clean)/2]} {
		if got, err := ParseCertificates([]byte(bad)); err == nil {
			t.Errorf("%q gives %q", bad, got)
		}
	}
}

// TestNVIDIASignatures needs a checkout of NVIDIA/skills at 7149a886d50d.
func TestNVIDIASignatures(t *testing.T) {
	checkout := filepath.Join(os.Getenv("SKILLPKG_TEST_CORPUS"), "NVIDIA", "skills")
	root, err := os.ReadFile(filepath.Join(checkout, "nv-agent-root-cert.pem"))
	if err != nil {
		t.Skip("SKILLPKG_TEST_CORPUS does not hold NVIDIA/skills")
	}
	signatures, _ := filepath.Glob(filepath.Join(checkout, "skills", "*", FilesSignature))
	count := func(roots string) (outcomes [3]int) {
		for _, signature := range signatures {
			_, _, err := checkFiles(filesIn(t, filepath.Dir(signature)), roots)
			switch refusal, refused := errors.AsType[*FilesError](err); {
			case err == nil:
				outcomes[0]++
			case refused && refusal.Problem == "":
				outcomes[1]++
			case strings.Contains(err.Error(), "from another root"):
				outcomes[2]++
			}
		}
		return outcomes
	}
	if got, want := count(string(root)), [3]int{333, 4, 6}; got != want {
		t.Errorf("with the published root, valid, changed and from another root are %v, want %v", got, want)
	}
	// Six lead to a second root, which is published nowhere but in their own chains.
	var bundle chainBundle
	data, _ := os.ReadFile(filepath.Join(checkout, "skills", "deepstream-sop", FilesSignature))
	if err := json.Unmarshal(data, &bundle); err != nil {
		t.Fatal(err)
	}
	second, _ := ParseCertificates(bundle.VerificationMaterial.X509CertificateChain.Certificates[2].RawBytes)
	if got, want := count(string(root)+"\n"+second), [3]int{336, 7, 0}; got != want {
		t.Errorf("with both roots, valid, changed and from another root are %v, want %v", got, want)
	}
}

func TestPolicyChecksFiles(t *testing.T) {
	const source = "git+https://example.com/acme/skills"
	root := omstest.NewRoot("Root")
	signed := withSignature(root.Signer("Leaf").Sign(omstest.Statement(omsFiles)), omsFiles...)
	right := lockfile.Rule{Namespace: "git+https://example.com/acme", Certificate: root.PEM()}
	wrong := lockfile.Rule{Namespace: right.Namespace, Certificate: omstest.NewRoot("Other").PEM()}
	exception := lockfile.Rule{Namespace: source, Unsigned: true}
	type rules = []lockfile.Rule
	for name, c := range map[string]struct {
		policy Policy
		want   string
	}{
		"no rule":                  {Policy{}, "unsigned"},
		"required, no rule":        {Policy{RequireSignatures: true}, "require-signatures is set"},
		"required":                 {Policy{Project: rules{right}, RequireSignatures: true}, "CN=Leaf"},
		"alternatives":             {Policy{Project: rules{wrong, right}}, "CN=Leaf"},
		"the user's must pass":     {Policy{Project: rules{right}, User: rules{wrong}}, "expected  CN=Other"},
		"the project's must pass":  {Policy{Project: rules{wrong}, User: rules{right}}, "expected  CN=Other"},
		"an exception":             {Policy{Project: rules{wrong, exception}}, "unsigned"},
		"no exception if required": {Policy{Project: rules{wrong, exception}, RequireSignatures: true}, "another root"},
		"no exception to the user": {Policy{Project: rules{exception}, User: rules{wrong}}, "another root"},
	} {
		verdict, err := c.policy.CheckFiles(source, func() ([]skill.File, error) { return signed, nil })
		got := verdict.Signer.String()
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func filesIn(t *testing.T, dir string) (files []skill.File) {
	t.Helper()
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(filepath.Join(dir, path))
		files = append(files, skill.File{Path: path, Data: data})
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}
