package main

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"skillpkg/internal/testkit/registrytest"
	"skillpkg/internal/testkit/sigstoretest"
)

type scriptCommand = func(ts *testscript.TestScript, negated bool, args []string)

func scriptCommands() map[string]scriptCommand {
	commands := map[string]scriptCommand{}
	for name, run := range map[string]func(*testscript.TestScript, []string){
		"exits": exits, "skill": writeSkill, "skills": writeSkills, "publish": publishSkill, "project": startProject, "clone": cloneProject,
		"edit": editFile, "write": writeFile, "stored": unpackStored, "archive": writeArchive, "large": writeLarge, "age": ageFiles,
		"capture": capture, "snapshot": snapshot, "unchanged": unchanged, "same": sameTrees,
		"requests": countRequests, "registry": controlRegistry, "sigstore": startSigstore,
	} {
		commands[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if negated {
				ts.Fatalf("%s cannot be negated", name)
			}
			run(ts, args)
		}
	}
	return commands
}

// exits CODE ARG... runs skillpkg, and expects that exit code.
func exits(ts *testscript.TestScript, args []string) {
	code := 0
	if exit, failed := errors.AsType[*exec.ExitError](ts.Exec("skillpkg", args[1:]...)); failed {
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d, not %s", code, args[0])
	}
}

// skill DIR TEXT [REQUIREMENT...] writes a SKILL.md whose body is TEXT.
func writeSkill(ts *testscript.TestScript, args []string) {
	name := filepath.Base(args[0])
	text := fmt.Sprintf("---\nname: %s\ndescription: Works with %s.\n", name, name)
	if len(args) > 2 {
		text += "metadata:\n  skillpkg.requires: |\n    " + strings.Join(args[2:], "\n    ") + "\n"
	}
	writeFile(ts, []string{filepath.Join(args[0], "SKILL.md"), text + "---\n" + args[1] + "\n"})
}

// skills N DIR writes the skills skill-01 to skill-N.
func writeSkills(ts *testscript.TestScript, args []string) {
	count, err := strconv.Atoi(args[0])
	ts.Check(err)
	for i := range count {
		writeSkill(ts, []string{filepath.Join(args[1], fmt.Sprintf("skill-%02d", i+1)), "text"})
	}
}

// publish NAME VERSION [REQUIREMENT...] pushes $WORK/src/NAME to $REG, signed
// with $KEY, with the body "NAME VERSION".
func publishSkill(ts *testscript.TestScript, args []string) {
	dir := filepath.Join(ts.Getenv("WORK"), "src", args[0])
	writeSkill(ts, append([]string{dir, args[0] + " " + args[1]}, args[2:]...))
	ts.Check(ts.Exec("skillpkg", "push", dir, "--version", args[1], "--registry", ts.Getenv("REG"), "--key", ts.Getenv("KEY")))
}

// project DIR enters a new project in $WORK/DIR that trusts $PUB for $REG, its
// default registry.
func startProject(ts *testscript.TestScript, args []string) {
	dir := filepath.Join(ts.Getenv("WORK"), args[0])
	ts.Check(os.MkdirAll(filepath.Join(dir, ".git"), 0o777))
	ts.Check(ts.Chdir(dir))
	ts.Setenv("SKILLPKG_REGISTRY", ts.Getenv("REG"))
	ts.Check(ts.Exec("skillpkg", "trust", ts.Getenv("REG"), "--key", ts.Getenv("PUB")))
}

// clone DIR enters $WORK/DIR with this folder's manifest and lock, and an empty cache.
func cloneProject(ts *testscript.TestScript, args []string) {
	dir := filepath.Join(ts.Getenv("WORK"), args[0])
	ts.Check(os.MkdirAll(filepath.Join(dir, ".git"), 0o777))
	for _, name := range []string{"skillpkg.toml", "skillpkg.lock"} {
		ts.Check(os.WriteFile(filepath.Join(dir, name), []byte(ts.ReadFile(name)), 0o666))
	}
	ts.Setenv("SKILLPKG_CACHE_DIR", filepath.Join(ts.Getenv("HOME"), "cache-"+rand.Text()))
	ts.Check(ts.Chdir(dir))
}

// stored COMMIT DIR writes the project and the registry that the release at that commit left.
func unpackStored(ts *testscript.TestScript, args []string) {
	from, dir := filepath.Join("../../testdata/stored", args[0]), ts.MkAbs(args[1])
	ts.Check(os.MkdirAll(filepath.Join(dir, ".git"), 0o777))
	ts.Check(os.CopyFS(filepath.Join(dir, "registry"), os.DirFS(filepath.Join(from, "registry"))))
	project, err := txtar.ParseFile(filepath.Join(from, "project.txtar"))
	ts.Check(err)
	for _, file := range project.Files {
		path, mode := filepath.Join(dir, file.Name), fs.FileMode(0o666)
		if strings.HasPrefix(string(file.Data), "#!") {
			mode = 0o777
		}
		ts.Check(os.MkdirAll(filepath.Dir(path), 0o777))
		ts.Check(os.WriteFile(path, file.Data, mode))
	}
}

func unescaped(ts *testscript.TestScript, text string) string {
	text, err := strconv.Unquote(`"` + strings.NewReplacer(`"`, `\"`, "\n", `\n`).Replace(text) + `"`)
	ts.Check(err)
	return text
}

// write FILE TEXT... writes the words, joined, with Go's escapes, making folders as needed.
func writeFile(ts *testscript.TestScript, args []string) {
	path := ts.MkAbs(args[0])
	ts.Check(os.MkdirAll(filepath.Dir(path), 0o777))
	ts.Check(os.WriteFile(path, []byte(unescaped(ts, strings.Join(args[1:], ""))), 0o666))
}

// large FILE writes 100 kB of text.
func writeLarge(ts *testscript.TestScript, args []string) {
	writeFile(ts, []string{args[0], strings.Repeat("A line of our text.\n", 5000)})
}

// age DAYS DIR dates all that is in a folder back, as if that many days had passed.
func ageFiles(ts *testscript.TestScript, args []string) {
	days, err := strconv.Atoi(args[0])
	ts.Check(err)
	ts.Check(filepath.Walk(ts.MkAbs(args[1]), func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		return os.Chtimes(path, time.Time{}, info.ModTime().Add(-time.Duration(days)*24*time.Hour))
	}))
}

// edit FILE PATTERN TEXT replaces every match, of which there must be one.
func editFile(ts *testscript.TestScript, args []string) {
	text, pattern := ts.ReadFile(args[0]), regexp.MustCompile("(?m)"+args[1])
	if !pattern.MatchString(text) {
		ts.Fatalf("%s has no match for %s", args[0], args[1])
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(pattern.ReplaceAllString(text, unescaped(ts, args[2]))), 0o666))
}

// capture VARIABLE PATTERN FILE sets a variable to the first group of a match.
func capture(ts *testscript.TestScript, args []string) {
	match := regexp.MustCompile("(?m)" + args[1]).FindStringSubmatch(ts.ReadFile(args[2]))
	if match == nil {
		ts.Fatalf("%s has no match for %s", args[2], args[1])
	}
	ts.Setenv(args[0], match[1])
}

// describeTree gives a line for each file and folder: its kind, execute bit and
// bytes, and with times set its time of change too.
func describeTree(dir string, times bool) (string, error) {
	var lines strings.Builder
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		data, _ := os.ReadFile(filepath.Join(dir, path))
		fmt.Fprintf(&lines, "%s %v %x", path, info.Mode()&(fs.ModeType|0o100), sha256.Sum256(data))
		if times && !entry.IsDir() {
			fmt.Fprint(&lines, " ", info.ModTime().UnixNano())
		}
		return lines.WriteByte('\n')
	})
	return lines.String(), err
}

func described(ts *testscript.TestScript, dir string, times bool) string {
	text, err := describeTree(ts.MkAbs(dir), times)
	ts.Check(err)
	return text
}

// snapshot notes the current folder, and unchanged checks that nothing in it
// has been written since.
func snapshot(ts *testscript.TestScript, _ []string) {
	ts.Check(os.WriteFile(filepath.Join(ts.Getenv("TMPDIR"), "snapshot"), []byte(described(ts, ".", true)), 0o666))
}

func unchanged(ts *testscript.TestScript, _ []string) {
	if before, now := ts.ReadFile(filepath.Join(ts.Getenv("TMPDIR"), "snapshot")), described(ts, ".", true); before != now {
		ts.Fatalf("the folder has changed from\n%s\nto\n%s", before, now)
	}
}

// same DIR DIR compares paths, bytes and execute bits.
func sameTrees(ts *testscript.TestScript, args []string) {
	if a, b := described(ts, args[0], false), described(ts, args[1], false); a != b {
		ts.Fatalf("the folders differ:\n%s\n%s", a, b)
	}
}

func registryOf(ts *testscript.TestScript) *registrytest.Registry {
	return ts.Value(registryKey{}).(*registrytest.Registry)
}

// requests [MOST [PATTERN]] checks how many matching requests came since the last time.
func countRequests(ts *testscript.TestScript, args []string) {
	requests := registryOf(ts).Requests()
	// The hints that TestHints follows make requests of their own.
	if len(args) == 0 || os.Getenv(standInVariable) != "" {
		return
	}
	pattern := regexp.MustCompile(strings.Join(args[1:], ""))
	requests = slices.DeleteFunc(requests, func(request string) bool { return !pattern.MatchString(request) })
	most, err := strconv.Atoi(args[0])
	if ts.Check(err); len(requests) > most {
		ts.Fatalf("%d requests came, and at most %d may:\n%s", len(requests), most, strings.Join(requests, "\n"))
	}
}

// registry stop | heal | stall | fail PATTERN STATUS | corrupt PATTERN | retag NAME FROM TO
func controlRegistry(ts *testscript.TestScript, args []string) {
	registry := registryOf(ts)
	onMatch := func(handle registrytest.Interceptor) {
		pattern := regexp.MustCompile(args[1])
		registry.Intercept(func(w http.ResponseWriter, request *http.Request, next http.Handler) {
			if pattern.MatchString(request.Method + " " + request.URL.Path) {
				handle(w, request, next)
			} else {
				next.ServeHTTP(w, request)
			}
		})
	}
	switch args[0] {
	case "stop":
		registry.Close()
	case "heal":
		registry.Intercept(nil)
	case "stall":
		registry.Intercept(func(_ http.ResponseWriter, request *http.Request, _ http.Handler) {
			// A server notices that its client has gone only once it has read the body.
			_, _ = io.Copy(io.Discard, request.Body)
			<-request.Context().Done()
		})
	case "fail":
		status, err := strconv.Atoi(args[2])
		ts.Check(err)
		code := append(args, "UNKNOWN")[3]
		onMatch(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("Retry-After", "0")
			registrytest.Fail(w, status, code)
		})
	case "corrupt":
		onMatch(flipLastByte)
	case "retag":
		retag(ts, "/v2/acme/skills/"+args[1]+"/manifests/", args[2], args[3])
	default:
		ts.Fatalf("unknown verb %q", args[0])
	}
}

func flipLastByte(w http.ResponseWriter, request *http.Request, next http.Handler) {
	answer := httptest.NewRecorder()
	next.ServeHTTP(answer, request)
	body := answer.Body.Bytes()
	if answer.Code == http.StatusOK && len(body) > 0 {
		body[len(body)-1] ^= 1
	}
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = w.Write(body)
}

func retag(ts *testscript.TestScript, manifests, from, to string) {
	storage, manifest, result := registryOf(ts).Storage(), httptest.NewRecorder(), httptest.NewRecorder()
	get := httptest.NewRequest(http.MethodGet, manifests+from, nil)
	get.Header.Set("Accept", "application/vnd.oci.image.manifest.v1+json, application/vnd.oci.image.index.v1+json")
	storage.ServeHTTP(manifest, get)
	put := httptest.NewRequest(http.MethodPut, manifests+to, manifest.Body)
	put.Header.Set("Content-Type", manifest.Header().Get("Content-Type"))
	if storage.ServeHTTP(result, put); result.Code != http.StatusCreated {
		ts.Fatalf("retagging gave %d: %s", result.Code, result.Body)
	}
}

// sigstore VARIABLE=SUBJECT,REPOSITORY,ID... starts a Sigstore on loopback, points
// skillpkg at it, and puts a token for each identity into its variable.
func startSigstore(ts *testscript.TestScript, args []string) {
	instance, err := sigstoretest.Start(ts.Getenv("HOME"))
	ts.Check(err)
	ts.Defer(instance.Close)
	ts.Setenv("SKILLPKG_TRUSTED_ROOT", instance.TrustedRoot)
	ts.Setenv("SKILLPKG_SIGNING_CONFIG", instance.SigningConfig)
	for _, arg := range args {
		variable, identity, _ := strings.Cut(arg, "=")
		fields := strings.Split(identity, ",")
		ts.Setenv(variable, instance.Token(sigstoretest.Identity{Subject: fields[0], Repository: fields[1], RepositoryID: fields[2]}))
	}
}
