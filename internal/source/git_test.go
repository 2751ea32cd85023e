package source

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"skillpkg/internal/git"
	"skillpkg/internal/git/remote"
	"skillpkg/skill"
)

// serve offers a repository over smart HTTP on loopback. The gate, if any,
// sees each request first, and returns false if it has answered.
func (r repo) serve(gate func(http.ResponseWriter, *http.Request) bool) (skill.Source, *atomic.Int32) {
	backend := &cgi.Handler{Path: must(exec.LookPath("git")), Args: []string{"http-backend"}, Env: append(gitEnv(r.env...), "GIT_PROJECT_ROOT="+r.dir, "GIT_HTTP_EXPORT_ALL=1")}
	requests := new(atomic.Int32)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		requests.Add(1)
		if gate == nil || gate(w, request) {
			backend.ServeHTTP(flushing{w}, request)
		}
	}))
	r.t.Cleanup(server.Close)
	return skill.Source("git+" + server.URL + "/.git"), requests
}

func version(n int) layout { return layout{"pdf/SKILL.md": mainOf("pdf"), "pdf/n": fmt.Sprint(n)} }

func wantVersion(t *testing.T, g *Git, source skill.Source, commit string, n int) {
	t.Helper()
	set, err := g.Open(t.Context(), source, commit)
	if err != nil {
		t.Error(err)
		return
	}
	if file, _ := must(must(set.At("pdf")).Tree()).File("n"); string(file.Data) != fmt.Sprint(n) {
		t.Errorf("got version %s at %s, want %d", file.Data, commit, n)
	}
}

// again returns a later run with the same cache.
func again(t *testing.T, g *Git) *Git {
	next := &Git{Cache: g.Cache, Options: remote.Options{Env: g.Env}}
	t.Cleanup(next.Close)
	return next
}

func configured(t *testing.T, text string) string {
	return "GIT_CONFIG_GLOBAL=" + filepath.Join(layout{"config": text}.folder(t), "config")
}

func TestRefs(t *testing.T) {
	r := newRepo(t)
	first := r.commit(version(1))
	r.git("tag", "--annotate", "--message=release", "v1.0.0")
	r.git("tag", "both")
	unnamed := r.commit(version(2))
	third := r.commit(version(3))
	r.git("tag", "v1.1.0")
	for _, branch := range []string{"feature/pdf", "both", first} {
		r.git("branch", branch)
	}
	g := newGit(t)
	if got := must(g.Tags(t.Context(), r.source())); !maps.Equal(got, map[string]string{"v1.0.0": first, "both": first, "v1.1.0": third}) {
		t.Errorf("got tags %v", got)
	}
	for ref, want := range map[string]string{
		"": third, "HEAD": third, "main": third, "feature/pdf": third, "v1.0.0": first, "both": first, "refs/heads/both": third,
		first: first, strings.ToUpper(first): first, unnamed[:7]: unnamed, strings.ToUpper(unnamed[:12]): unnamed,
		"nothing": "", "deadbeef": "", "main~1": "", "--upload-pack=x": "", r.git("rev-parse", "HEAD^{tree}")[:10]: "",
	} {
		got, err := g.Resolve(t.Context(), r.source(), ref)
		if _, missing := errors.AsType[*NoSuchRefError](err); got != want || missing != (want == "") {
			t.Errorf("Resolve(%q) = %q, %v; want %q", ref, got, err, want)
		}
	}
	for page, want := range map[string]string{
		"main": "main ", "main/skills/pdf/": "main skills/pdf", "feature/pdf/pdf": "feature/pdf pdf", "v1.0.0/pdf/SKILL.md": "v1.0.0 pdf",
		"main/SKILL.md": "main ", "refs/heads/main/pdf": "refs/heads/main pdf", first + "/pdf": first + " pdf", first[:8] + "/a/b": first[:8] + " a/b",
	} {
		if ref, folder, err := g.SplitPage(t.Context(), r.source(), page); ref+" "+folder != want || err != nil {
			t.Errorf("SplitPage(%q) = %q, %q, %v", page, ref, folder, err)
		}
	}
	_, _, err := g.SplitPage(t.Context(), r.source(), "feature/other/pdf")
	wantError(t, err, `no branch, tag or commit "feature"`)
	_, err = g.Open(t.Context(), r.source(), r.git("rev-parse", "v1.0.0"))
	wantError(t, err, "no branch, tag or commit")
	_, err = g.Open(t.Context(), r.source(), strings.Repeat("1", 40))
	wantError(t, err, "no branch, tag or commit")
	_, err = g.Open(t.Context(), r.source(), "--all")
	wantError(t, err, "not a full commit id")
	_, err = g.Resolve(t.Context(), newRepo(t).source(), "")
	wantError(t, err, "empty")
	_, err = g.Tags(t.Context(), fileSource(t.TempDir()))
	wantError(t, err, "does not appear to be a git repository")
}

func TestTagLimit(t *testing.T) {
	r := newRepo(t)
	commit := r.commit(version(1))
	for count, want := range map[int]string{maxTags: "", maxTags + 1: "more than 100000 tags"} {
		var packed strings.Builder
		packed.WriteString("# pack-refs with: peeled fully-peeled sorted \n")
		for i := range count {
			fmt.Fprintf(&packed, "%s refs/tags/%06d\n", commit, i)
		}
		layout{".git/packed-refs": packed.String()}.writeTo(t, r.dir)
		_, err := newGit(t).Tags(t.Context(), r.source())
		wantError(t, err, want)
	}
}

func TestOneListingAndOneShallowFetch(t *testing.T) {
	r := newRepo(t)
	r.git("config", "uploadpack.allowFilter", "true")
	old, commit := r.commit(version(1)), r.commit(version(2))
	source, requests := r.serve(nil)
	g := newGit(t)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			must(g.Tags(t.Context(), source))
			wantVersion(t, g, source, must(g.Resolve(t.Context(), source, "main")), 2)
		})
	}
	group.Wait()
	if requests.Load() != 3 || commitOf(t.Context(), must(g.copyOf(t.Context(), source, old)).git, old) != "" {
		t.Errorf("%d requests, or history was fetched", requests.Load())
	}

	offline := again(t, g)
	offline.Offline = true
	wantVersion(t, offline, source, commit, 2)
	wantVersion(t, again(t, g), source, commit, 2)
	_, openErr := offline.Open(t.Context(), source, old)
	_, listErr := offline.Resolve(t.Context(), source, "main")
	if !errors.Is(openErr, remote.ErrOffline) || !errors.Is(listErr, remote.ErrOffline) || requests.Load() != 3 {
		t.Errorf("offline: %v; %v; %d requests", openErr, listErr, requests.Load())
	}
	wantVersion(t, offline, r.source(), old, 1)
}

func TestRunsShareTheCache(t *testing.T) {
	r := newRepo(t)
	commits := []string{r.commit(version(0)), r.commit(version(1)), r.commit(version(2))}
	source, requests := r.serve(nil)
	g := newGit(t)
	var group sync.WaitGroup
	for i := range 6 {
		group.Go(func() { wantVersion(t, again(t, g), source, commits[i%3], i%3) })
	}
	group.Wait()
	// Each learns first that this server has no filters.
	if requests.Load() != 3*3 {
		t.Errorf("%d requests for 3 commits", requests.Load())
	}
}

func TestServerThatSendsOnlyItsTips(t *testing.T) {
	r := newRepo(t)
	old, tip := r.commit(version(1)), r.commit(version(2))
	source, _ := r.serve(func(_ http.ResponseWriter, request *http.Request) bool {
		request.Header.Del("Git-Protocol")
		return true
	})
	g := newGit(t)
	var log []string
	g.Log = func(line string) { log = append(log, line) }
	wantVersion(t, g, source, tip, 2)
	wantVersion(t, g, source, old, 1)
	if len(log) != 4 || !strings.Contains(log[3], "history") {
		t.Errorf("got log %q", log)
	}
}

func TestPlainWebServer(t *testing.T) {
	r := newRepo(t)
	old, _ := r.commit(version(1)), r.commit(version(2))
	r.git("update-server-info")
	server := httptest.NewServer(http.FileServer(http.Dir(r.dir)))
	defer server.Close()
	wantVersion(t, newGit(t), skill.Source("git+"+server.URL+"/.git"), old, 1)
}

func TestRewrittenHistory(t *testing.T) {
	r := newRepo(t)
	r.commit(version(0))
	lost := r.commit(version(1))
	g := newGit(t)
	wantVersion(t, g, r.source(), lost, 1)
	r.git("checkout", "--quiet", "--orphan", "new")
	older, _ := r.commit(version(2)), r.commit(version(3))
	r.git("branch", "-D", "main")
	r.git("reflog", "expire", "--expire=now", "--all")
	r.git("gc", "--quiet", "--prune=now")
	g = again(t, g)
	wantVersion(t, g, r.source(), must(g.Resolve(t.Context(), r.source(), older[:8])), 2)
	wantVersion(t, g, r.source(), lost, 1)
	_, err := newGit(t).Open(t.Context(), r.source(), lost)
	wantError(t, err, "no branch, tag or commit")
}

func TestSHA256Repository(t *testing.T) {
	r := newRepo(t, "--object-format=sha256")
	commit, g := r.commit(version(1)), newGit(t)
	wantVersion(t, g, r.source(), must(g.Resolve(t.Context(), r.source(), "")), 1)
	wantVersion(t, g, r.source(), must(g.Resolve(t.Context(), r.source(), commit[:9])), 1)
}

func TestKilledFetchLeavesNothingInTheWay(t *testing.T) {
	r := newRepo(t)
	commit, g := r.commit(version(1)), newGit(t)
	layout{"config.lock": "", "shallow.lock": "", pinPrefix + commit + ".lock": ""}.writeTo(t, g.Dir(r.source(), commit))
	wantVersion(t, g, r.source(), commit, 1)
}

func TestCancelledCallIsForgotten(t *testing.T) {
	r := newRepo(t)
	commit, g := r.commit(version(1)), newGit(t)
	ctx, cancel := context.WithCancel(t.Context())
	source, _ := r.serve(func(_ http.ResponseWriter, _ *http.Request) bool {
		cancel()
		return true
	})
	if _, err := g.Open(ctx, source, commit); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	wantVersion(t, g, source, commit, 1)
}

func TestSettingsAndHooksChangeNothing(t *testing.T) {
	r := newRepo(t)
	files := layout{"SKILL.md": mainOf("pdf"), "run.sh": "#!/bin/sh\n# $Id$ $Format:%H$\n", "kept": "x"}
	r.commit(files)
	files[".gitattributes"] = "* filter=mark ident export-subst\nkept export-ignore\n"
	r.commit(files)
	mark := filepath.ToSlash(filepath.Join(t.TempDir(), "ran"))
	hooks := filepath.ToSlash(layout{"reference-transaction*": "#!/bin/sh\ntouch " + mark + "\n"}.folder(t))
	caller := newRepo(t)
	g := newGit(t, configured(t, "[core]\nautocrlf=true\nhooksPath="+hooks+"\n[filter \"mark\"]\nsmudge=touch "+mark+"\n[safe]\nbareRepository=explicit\n"),
		"GIT_DIR="+caller.dir+"/.git", "GIT_WORK_TREE="+caller.dir, "GIT_OBJECT_DIRECTORY="+caller.dir+"/.git/objects", "GIT_NAMESPACE=other")
	set := must(g.Open(t.Context(), r.source(), must(g.Resolve(t.Context(), r.source(), "main"))))
	if must(set.Skills[0].Tree()).Sum() != must(onlyTree(files.folder(t))).Sum() {
		t.Error("the bytes differ from those committed")
	}
	if _, err := os.Stat(mark); err == nil || !strings.Contains(caller.git("count-objects", "-v"), "in-pack: 0") {
		t.Error("a hook or filter ran, or the caller's repository was written to")
	}
}

func TestCredentialsAndInsteadOf(t *testing.T) {
	r := newRepo(t)
	commit := r.commit(version(1))
	source, _ := r.serve(func(w http.ResponseWriter, request *http.Request) bool {
		_, password, _ := request.BasicAuth()
		if password != "right" {
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
		}
		return password == "right"
	})
	_, err := newGit(t).Tags(t.Context(), source)
	wantError(t, err, "keeps it private")

	const alias = "https://127.0.0.1:1/skills"
	rewrite := func(to string) string { return fmt.Sprintf("[url %q]\ninsteadOf=%s\n", to, alias) }
	helper := "[credential]\nhelper=\"!f() { echo username=me; echo password=right; }; f\"\n"
	wantVersion(t, newGit(t, configured(t, helper+rewrite(source.Location()))), "git+"+alias, commit, 1)
	wantVersion(t, newGit(t, configured(t, rewrite(r.source().Location()))), "git+"+alias, commit, 1)

	_, err = newGit(t, configured(t, rewrite(strings.Replace(source.Location(), "://", "://me:hunter2@", 1)))).Tags(t.Context(), "git+"+alias)
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
	_, err = newGit(t, configured(t, rewrite("git://127.0.0.1:1/skills"))).Tags(t.Context(), "git+"+alias)
	wantError(t, err, "not an https, ssh or file address")
}

func TestSSH(t *testing.T) {
	r := newRepo(t)
	commit := r.commit(version(1))
	// The stand-in runs here what ssh would run on the host.
	ssh := layout{"ssh*": "#!/bin/sh\n[ \"$SSH_ASKPASS_REQUIRE\" = force ] || exit 1\nfor last; do :; done\nexec sh -c \"git ${last#git-}\"\n"}.folder(t)
	for _, prefix := range []string{"git+ssh://git@localhost", "git+git@localhost:"} {
		wantVersion(t, newGit(t, "GIT_SSH="+filepath.Join(ssh, "ssh")), skill.Source(prefix+filepath.ToSlash(r.dir)), commit, 1)
	}
}

func TestLoopbackRedirectIsNotFollowed(t *testing.T) {
	r := newRepo(t)
	target, requests := r.serve(nil)
	source, _ := r.serve(func(w http.ResponseWriter, request *http.Request) bool {
		http.Redirect(w, request, strings.TrimSuffix(target.Location(), "/.git")+request.URL.RequestURI(), http.StatusFound)
		return false
	})
	if _, err := newGit(t).Tags(t.Context(), source); err == nil || requests.Load() != 0 {
		t.Errorf("got %v after %d requests", err, requests.Load())
	}
}

func TestMissingGit(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := newGit(t).Open(t.Context(), fileSource(t.TempDir()), strings.Repeat("1", 40)); !errors.Is(err, git.ErrMissing) {
		t.Errorf("got %v", err)
	}
}
