package verify

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sigstore/sigstore/pkg/signature"
	"github.com/theupdateframework/go-tuf/v2/metadata"
)

// A tufRepository stands in for the public one, and serves a fake instance's files.
type tufRepository struct {
	url      string
	key      signature.Signer
	root     []byte
	version  int64
	files    sync.Map
	requests atomic.Int64
	down     atomic.Bool
}

func startTUF(t *testing.T, fake instance) *tufRepository {
	private := keysOfEveryKind()["Ed25519"]
	r := &tufRepository{key: must(signature.LoadDefaultSigner(private))}
	root := metadata.Root(time.Now().Add(time.Hour))
	for _, role := range metadata.TOP_LEVEL_ROLE_NAMES {
		if err := root.Signed.AddKey(must(metadata.KeyFromPublicKey(private.Public())), role); err != nil {
			t.Fatal(err)
		}
	}
	r.root = signedMetadata(root, r.key)
	r.publish(fake)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.requests.Add(1)
		switch data, ok := r.files.Load(request.URL.Path); {
		case r.down.Load():
			w.WriteHeader(http.StatusServiceUnavailable)
		case ok:
			_, _ = w.Write(data.([]byte))
		default:
			http.NotFound(w, request)
		}
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func signedMetadata[T metadata.Roles](role *metadata.Metadata[T], key signature.Signer) []byte {
	must(role.Sign(key))
	return must(role.ToBytes(false))
}

func (r *tufRepository) publish(fake instance) {
	r.version++
	expiry := time.Now().Add(time.Hour)
	targets, snapshot, timestamp := metadata.Targets(expiry), metadata.Snapshot(expiry), metadata.Timestamp(expiry)
	for name, path := range map[string]string{"trusted_root.json": fake.TrustedRoot, "signing_config.v0.2.json": fake.SigningConfig} {
		data := must(os.ReadFile(path))
		targets.Signed.Targets[name] = must(metadata.TargetFile().FromBytes(name, data, "sha256"))
		r.files.Store(fmt.Sprintf("/targets/%x.%s", sha256.Sum256(data), name), data)
	}
	targets.Signed.Version, snapshot.Signed.Version, timestamp.Signed.Version = r.version, r.version, r.version
	snapshot.Signed.Meta["targets.json"], timestamp.Signed.Meta["snapshot.json"] = metadata.MetaFile(r.version), metadata.MetaFile(r.version)
	r.files.Store(fmt.Sprintf("/%d.targets.json", r.version), signedMetadata(targets, r.key))
	r.files.Store(fmt.Sprintf("/%d.snapshot.json", r.version), signedMetadata(snapshot, r.key))
	r.files.Store("/timestamp.json", signedMetadata(timestamp, r.key))
}

// process is what a new run of the program would have.
func (r *tufRepository) process(cacheDir string) *Sigstore {
	r.requests.Store(0)
	return &Sigstore{CacheDir: cacheDir, public: publicInstance{mirror: r.url, tufRoot: r.root}}
}

func setAge(t *testing.T, cacheDir string, age time.Duration) {
	if err := os.Chtimes(filepath.Join(cacheDir, "sigstore", rootTarget), time.Time{}, time.Now().Add(-age)); err != nil {
		t.Fatal(err)
	}
}

func TestPublicRootIsLazy(t *testing.T) {
	fake, key, cache := startInstance(t), newKey(), t.TempDir()
	repository := startTUF(t, fake)
	s, keyless := repository.process(cache), signed(t, fake.signer(t, release), digest)
	accepted(t, s, pdf, project(releaseRule, key.rule), keyless, signed(t, key.Signer, digest))
	accepted(t, s, pdf, project(fake.inline(releaseRule)), keyless)
	accepted(t, s, pdf, project(unsignedRule), keyless)
	refused(t, WrongSigner, s, pdf, project(key.rule), keyless)
	refused(t, WrongSigner, s, pdf, project(releaseRule), signed(t, fake.signer(t, stranger), digest))
	refused(t, NoRuleUnsigned, s, pdf, Policy{})
	if files := must(os.ReadDir(cache)); repository.requests.Load() > 0 || len(files) > 0 {
		t.Errorf("%d requests, %d files", repository.requests.Load(), len(files))
	}
}

func TestPublicRootIsCached(t *testing.T) {
	fake, cache := startInstance(t), t.TempDir()
	repository, signature := startTUF(t, fake), signed(t, fake.signer(t, release), digest)
	cold := repository.process(cache)
	cold.Offline = true
	undecided(t, "offline", cold, project(releaseRule), signature)
	if rule := accepted(t, repository.process(cache), pdf, Policy{AcceptSigner: true}, signature).NewRules[0]; rule.TrustedRoot != "" {
		t.Error("the public root was frozen into a rule")
	}
	for _, c := range []struct {
		age              time.Duration
		offline, fetches bool
	}{
		{maxRootAge - time.Hour, false, false},
		{maxRootAge + time.Hour, false, true},
		{-2 * maxRootAge, false, true},
		{100 * maxRootAge, true, false},
	} {
		setAge(t, cache, c.age)
		s := repository.process(cache)
		s.Offline = c.offline
		accepted(t, s, pdf, project(releaseRule), signature)
		if got := repository.requests.Load(); got > 0 != c.fetches {
			t.Errorf("%+v: %d requests", c, got)
		}
	}
	writeFile(t, filepath.Join(cache, "sigstore", rootTarget), []byte("{"))
	accepted(t, repository.process(cache), pdf, project(releaseRule), signature)
}

func TestPublicRootFollowsNewKeys(t *testing.T) {
	before, after, cache := startInstance(t), startInstance(t), t.TempDir()
	repository := startTUF(t, before)
	old, fresh := signed(t, before.signer(t, release), digest), signed(t, after.signer(t, release), digest)
	accepted(t, repository.process(cache), pdf, project(releaseRule), old)
	repository.publish(after)
	offline := repository.process(cache)
	offline.Offline = true
	refused(t, WrongSigner, offline, pdf, project(releaseRule), fresh)
	accepted(t, repository.process(cache), pdf, project(releaseRule), fresh)
	refused(t, WrongSigner, repository.process(cache), pdf, project(releaseRule), old)
}

func TestPublicRootUnavailable(t *testing.T) {
	fake, cache := startInstance(t), t.TempDir()
	repository, signature := startTUF(t, fake), signed(t, fake.signer(t, release), digest)
	accepted(t, repository.process(cache), pdf, project(releaseRule), signature)
	repository.down.Store(true)
	undecided(t, "could not be fetched", repository.process(cache), project(releaseRule), forged(signature))

	setAge(t, cache, 2*maxRootAge)
	s := repository.process(cache)
	undecided(t, "could not be fetched", s, project(releaseRule), signature)
	requests := repository.requests.Load()
	undecided(t, "could not be fetched", s, Policy{AllowUnsigned: true}, signature)
	if repository.requests.Load() != requests {
		t.Error("a failed update was tried again")
	}
}

func TestPublicRootMustBeVouchedFor(t *testing.T) {
	fake, own := startInstance(t), startInstance(t)
	repository, signature := startTUF(t, fake), signed(t, own.signer(t, release), digest)
	impostor := startTUF(t, own)
	impostor.root = repository.root
	undecided(t, "could not be fetched", impostor.process(t.TempDir()), project(releaseRule), signature)

	repository.files.Range(func(path, _ any) bool {
		if strings.HasSuffix(path.(string), rootTarget) {
			repository.files.Store(path, must(os.ReadFile(own.TrustedRoot)))
		}
		return true
	})
	undecided(t, "could not be fetched", repository.process(t.TempDir()), project(releaseRule), signature)
}

func TestInterruptEndsAnUpdate(t *testing.T) {
	fake := startInstance(t)
	repository, signature := startTUF(t, fake), signed(t, fake.signer(t, release), digest)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		interrupt()
		<-r.Context().Done()
	}))
	defer silent.Close()
	s := repository.process(t.TempDir())
	s.public.mirror = silent.URL
	if _, err := s.Check(ctx, pdf, digest, [][]byte{signature}, project(releaseRule)); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupt gave %v", err)
	}
	s.public.mirror = repository.url
	accepted(t, s, pdf, project(releaseRule), signature)
}

func TestProcessesShareTheCache(t *testing.T) {
	fake, cache := startInstance(t), t.TempDir()
	repository, signature := startTUF(t, fake), signed(t, fake.signer(t, release), digest)
	var group sync.WaitGroup
	for range 4 {
		s := repository.process(cache)
		for range 4 {
			group.Go(func() {
				if _, err := s.Check(t.Context(), pdf, digest, [][]byte{signature}, project(releaseRule)); err != nil {
					t.Error(err)
				}
			})
		}
	}
	group.Wait()
}

func TestSigningThroughThePublicInstance(t *testing.T) {
	fake := startInstance(t)
	repository := startTUF(t, fake)
	t.Chdir(t.TempDir())
	for _, cache := range []string{t.TempDir(), ""} {
		signer := must(repository.process(cache).NewKeylessSigner(t.Context(), Keyless{Getenv: getenv(fake.ActionsEnv(release)...)}))
		accepted(t, repository.process(cache), pdf, project(releaseRule), signed(t, signer, digest))
	}
	if files := must(os.ReadDir(".")); len(files) > 0 {
		t.Errorf("with no cache, %s was written", files[0].Name())
	}
}
