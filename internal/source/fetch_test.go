package source

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"skillpkg/internal/git"
	"skillpkg/internal/git/remote"
	"skillpkg/skill"
)

// manySkills returns a repository that can leave files out, with ten skills,
// each linking to a shared file of its own, and a file that no skill needs.
func manySkills(t *testing.T) (repo, string) {
	r := newRepo(t)
	r.git("config", "uploadpack.allowFilter", "true")
	files := layout{"video": "not a skill's"}
	for i := range 10 {
		name := fmt.Sprint("s", i)
		files["skills/"+name+"/SKILL.md"], files["skills/"+name+"/own"] = mainOf(name), "own "+name
		files["skills/"+name+"/link"], files["shared/"+name] = "-> ../../shared/"+name, "shared "+name
	}
	return r, r.commit(files)
}

func (r repo) cached(g *Git, source skill.Source, commit, name string) bool {
	_, err := must(g.copyOf(r.t.Context(), source, commit)).git.Run(r.t.Context(), "cat-file", "-e", r.git("rev-parse", commit+":"+name))
	return err == nil
}

func TestOnlyNeededFilesAreFetchedInFewBatches(t *testing.T) {
	r, commit := manySkills(t)
	source, requests := r.serve(nil)
	g := newGit(t)
	must(must(must(g.Open(t.Context(), source, commit)).Select("s1")).Tree())
	if !r.cached(g, source, commit, "shared/s1") || r.cached(g, source, commit, "skills/s2/SKILL.md") || requests.Load() != 3 {
		t.Errorf("one skill took %d requests, or brought another", requests.Load())
	}

	offline := again(t, g)
	offline.Offline = true
	set := must(offline.Open(t.Context(), source, commit))
	must(must(set.At("skills/s1")).Tree())
	if _, err := set.Select("s2"); !errors.Is(err, remote.ErrOffline) {
		t.Errorf("offline, a skill that was not fetched gives %v", err)
	}

	requests.Store(0)
	g = newGit(t)
	set = must(g.Open(t.Context(), source, commit))
	g.Expect(source, placesOf(set.Skills)...)
	must(set.readListing(t.Context()))
	for _, found := range set.Skills {
		must(found.Tree())
	}
	if r.cached(g, source, commit, "video") || requests.Load() != 3 {
		t.Errorf("ten skills took %d requests, or brought what is none of theirs", requests.Load())
	}

	requests.Store(0)
	for _, found := range must(newGit(t).Open(t.Context(), source, commit)).Skills {
		must(found.Tree())
	}
	if requests.Load() != 2+maxBatches {
		t.Errorf("ten skills that were not announced took %d requests", requests.Load())
	}
}

func TestOfflineTheMissingSkillsAreListedOnce(t *testing.T) {
	r, commit := manySkills(t)
	source, _ := r.serve(nil)
	g := newGit(t)
	must(g.Open(t.Context(), source, commit))

	offline := again(t, g)
	offline.Offline = true
	set := must(offline.Open(t.Context(), source, commit))
	listings := 0
	set.files.(*objects).announced = func() []*Found {
		listings++
		return set.Skills
	}
	for _, found := range set.Skills {
		if _, err := found.Tree(); !errors.Is(err, remote.ErrOffline) {
			t.Errorf("%s gives %v", found.Path, err)
		}
	}
	if listings != 1 {
		t.Errorf("the skills were listed %d times", listings)
	}
}

func TestServerThatLeavesFilesOutAndWillNotSendThem(t *testing.T) {
	r, commit := manySkills(t)
	source, _ := r.serve(func(_ http.ResponseWriter, request *http.Request) bool {
		request.Header.Del("Git-Protocol")
		return true
	})
	tree := must(must(must(newGit(t).Open(t.Context(), source, commit)).Select("s3")).Tree())
	wantList(t, pathsOf(tree.Files()), "SKILL.md", "link", "own")
}

func TestDamagedCopyHeals(t *testing.T) {
	overwrite := func(pattern string, change func([]byte) []byte) func(string) {
		return func(dir string) {
			names := must(filepath.Glob(filepath.Join(dir, pattern)))
			if len(names) == 0 {
				t.Fatal("nothing matches", pattern)
			}
			for _, name := range names {
				data := change(must(os.ReadFile(name)))
				must(0, errors.Join(os.Remove(name), os.WriteFile(name, data, 0o600)))
			}
		}
	}
	with := func(text string) func([]byte) []byte { return func([]byte) []byte { return []byte(text) } }
	for title, damage := range map[string]func(string){
		"an empty ref": overwrite("refs/pins/*", with("")), "an empty HEAD": overwrite("HEAD", with("")),
		"bad settings": overwrite("config", with("[")), "a bad list of shallow commits": overwrite("shallow", with("x\n")),
		"an empty index": overwrite("objects/pack/*.idx", with("")),
		"a short pack":   overwrite("objects/pack/*.pack", func(data []byte) []byte { return data[:len(data)/2] }),
		"changed bytes":  overwrite("objects/pack/*.pack", func(data []byte) []byte { copy(data[len(data)-26:], "XXXX"); return data }),
	} {
		for _, filters := range []string{"true", "false"} {
			t.Run(title+", filters "+filters, func(t *testing.T) {
				r := newRepo(t)
				r.git("config", "uploadpack.allowFilter", filters)
				commit, g := r.commit(version(1)), newGit(t)
				wantVersion(t, g, r.source(), commit, 1)
				g.Close()
				damage(g.Dir(r.source(), commit))
				wantVersion(t, again(t, g), r.source(), commit, 1)
			})
		}
	}
}

func TestFailedFetchKeepsAGoodCopy(t *testing.T) {
	r := newRepo(t)
	first, second, g := r.commit(version(1)), r.commit(version(2)), newGit(t)
	wantVersion(t, g, r.source(), first, 1)
	must(0, os.RemoveAll(filepath.Join(r.dir, ".git")))
	_, err := again(t, g).Open(t.Context(), r.source(), second)
	wantError(t, err, "does not appear to be a git repository")
	wantVersion(t, again(t, g), r.source(), first, 1)
}

func TestCacheThatCannotBeWritten(t *testing.T) {
	r := newRepo(t)
	r.git("config", "uploadpack.allowFilter", "true")
	first, second, g := r.commit(version(1)), r.commit(version(2)), newGit(t)
	source, requests := r.serve(nil)
	wantVersion(t, g, source, first, 1)
	// A file in the folder's place stops even root.
	locks := filepath.Join(g.Cache.Dir, "locks")
	must(0, errors.Join(os.RemoveAll(locks), os.WriteFile(locks, nil, 0o600)))
	g = again(t, g)
	wantVersion(t, g, source, first, 1)
	wantVersion(t, g, source, second, 2)
	scratch := g.scratch
	g.Close()
	if _, err := os.Stat(scratch); scratch == "" || err == nil || requests.Load() != 4 {
		t.Errorf("%d requests, and the temporary folder %q: %v", requests.Load(), scratch, err)
	}
}

func TestSilentHandshake(t *testing.T) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	g := newGit(t)
	g.Timeout = time.Second
	_, err := g.Tags(t.Context(), skill.Source("git+https://"+listener.Addr().String()+"/r"))
	if !errors.As(err, new(*git.SilenceError)) {
		t.Fatalf("got %v", err)
	}
	// Git's helper must be gone too, which closes the connection.
	connection := must(listener.Accept())
	defer connection.Close()
	must(0, connection.SetDeadline(time.Now().Add(time.Minute)))
	must(io.Copy(io.Discard, connection))
}

// flushing sends each write at once, as a forge does.
type flushing struct{ http.ResponseWriter }

func (f flushing) Write(p []byte) (int, error) {
	defer f.ResponseWriter.(http.Flusher).Flush()
	return f.ResponseWriter.Write(p)
}

func TestLargeFileOnASlowLineIsNotCutOff(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	r.git("config", "uploadpack.allowFilter", "true")
	large := make([]byte, 500<<10)
	must(rand.Read(large))
	commit := r.commit(layout{"pdf/A": string(large), "pdf/SKILL.md": mainOf("pdf")})
	// The line carries 64 KiB a second once it is a file that is asked for.
	slow := layout{"slow*": "#!/bin/sh\n\"$@\" >\"$0.pack\"\nn=0\nwhile [ $((n*65536)) -lt $(wc -c <\"$0.pack\") ]; do\n" +
		"[ $n = 0 ] || sleep 1; dd if=\"$0.pack\" bs=65536 skip=$n count=1 2>/dev/null; n=$((n+1)); done\n"}.folder(t)
	r.env = []string{configured(t, "[uploadpack]\npackObjectsHook="+filepath.ToSlash(slow)+"/slow\n")}
	source, _ := r.serve(nil)
	g := newGit(t)
	g.Timeout = 4 * time.Second
	files := must(g.Open(t.Context(), source, commit)).files
	if data := must(readAll(files, must(reach(files, "pdf/A")), skill.MaxBytes)); string(data) != string(large) {
		t.Error("the file differs")
	}
}

func TestBusyServerIsNotCutOff(t *testing.T) {
	t.Parallel()
	r := newRepo(t)
	commit := r.commit(version(1))
	// While the hook sleeps, git sends five bytes each second.
	slow := layout{"slow*": "#!/bin/sh\nsleep 5\nexec \"$@\"\n"}.folder(t)
	r.env = []string{configured(t, "[uploadpack]\nkeepAlive=1\npackObjectsHook="+filepath.ToSlash(slow)+"/slow\n")}
	source, _ := r.serve(nil)
	g := newGit(t)
	g.Timeout = 3 * time.Second
	var received int
	g.Progress = func(_ string, done, _ int) { received = done }
	wantVersion(t, g, source, commit, 1)
	if received != 5 {
		t.Errorf("progress counted %d objects", received)
	}
}

func TestPrune(t *testing.T) {
	r := newRepo(t)
	r.git("config", "uploadpack.allowFilter", "true")
	r.commit(layout{"video": "x"})
	old, kept := r.commit(version(1)), r.commit(version(2))
	source, _ := r.serve(nil)
	g := newGit(t)
	wantVersion(t, g, source, old, 1)
	wantVersion(t, g, source, kept, 2)
	g.Close()
	must(0, again(t, g).Prune(t.Context(), source, []string{kept, kept, strings.Repeat("1", 40)}))
	g = again(t, g)
	g.Offline = true
	wantVersion(t, g, source, kept, 2)
	if r.cached(g, source, old, "pdf/n") {
		t.Error("the old commit's file is still there")
	}
	wantVersion(t, again(t, g), source, r.commit(version(3)), 3)
}

func TestHistory(t *testing.T) {
	r := newRepo(t)
	r.git("config", "uploadpack.allowFilter", "true")
	var commits []string
	for year, files := range []layout{{"other": ""}, version(1), version(2), {"other": "x"}, version(3)} {
		r.env = []string{fmt.Sprintf("GIT_COMMITTER_DATE=%d-01-01T00:00:00Z", 2020+year)}
		commits = append(commits, r.commit(files))
	}
	source, requests := r.serve(nil)
	g, newest := newGit(t), commits[4]
	holding := func(text string) func(State) (bool, error) {
		return func(state State) (bool, error) {
			files, err := state.Files()
			return err == nil && files[1].Path == "n" && string(files[1].Data) == text, err
		}
	}
	for text, want := range map[string]string{"3": newest, "1": commits[1], "9": ""} {
		if got := must(g.FindState(t.Context(), source, newest, "pdf", holding(text))); got != want {
			t.Errorf("version %s is at %q, want %q", text, got, want)
		}
	}
	if requests.Load() != 5 {
		t.Errorf("the search took %d requests", requests.Load())
	}
	wantList(t, must(g.Subjects(t.Context(), source, commits[1], newest, "pdf", 5)), "change", "change")
	for year, want := range map[int]string{2019: "", 2022: commits[2], 2030: newest} {
		if got := must(g.Before(t.Context(), source, newest, time.Date(year, 6, 1, 0, 0, 0, 0, time.UTC))); got != want {
			t.Errorf("in %d the newest was %q, want %q", year, got, want)
		}
	}
}

func TestReleases(t *testing.T) {
	tags := map[string]string{}
	for tag := range strings.FieldsSeq("v1.0.0 pdf-v1.1.0 pdf--v1.2.0 pdf/v1.3.0 pdf@1.4.0 pdf-1.5.0 pdf-tools-v9.0.0 xpdf-v9.0.0 pdf-v9") {
		tags[tag] = tag
	}
	plain, own := Releases(tags, "pdf")
	var got []string
	for _, release := range append(plain, own...) {
		got = append(got, release.Version.String())
	}
	wantList(t, got, "1.0.0", "1.5.0", "1.4.0", "1.3.0", "1.2.0", "1.1.0")
}

func TestOneRunCutsOffNoHistoryThatAnotherReads(t *testing.T) {
	r := newRepo(t)
	first, second, third := r.commit(version(1)), r.commit(version(2)), r.commit(version(3))
	source, _ := r.serve(nil)
	g := newGit(t)
	must(g.Subjects(t.Context(), source, first, third, "", 9))
	wantVersion(t, again(t, g), source, second, 2)
	history := must(g.past(t.Context(), source, third))
	wantList(t, must(history.log(t.Context(), ">%H", "", 9, third)), third, second, first)
}

func TestPackThatIsCutOffIsFetchedAgainAndLeavesNothing(t *testing.T) {
	r, commit := manySkills(t)
	var cut atomic.Bool
	source, _ := r.serve(func(w http.ResponseWriter, _ *http.Request) bool {
		if !cut.CompareAndSwap(true, false) {
			return true
		}
		_, _ = io.WriteString(w, "000dpackfile\n0011\x01PACK\x00\x00\x00\x02\x00\x00\x00\x09")
		return false
	})
	g := newGit(t)
	set := must(g.Open(t.Context(), source, commit))
	cut.Store(true)
	must(must(set.Select("s1")).Name())
	if left := must(filepath.Glob(filepath.Join(g.Dir(source, commit), "objects", "pack", "tmp_*"))); cut.Load() || len(left) > 0 {
		t.Errorf("the cache keeps %q", left)
	}
}
