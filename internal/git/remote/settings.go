package remote

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"skillpkg/internal/confine"
	"skillpkg/internal/environ"
	"skillpkg/internal/git"
)

// settings are git's, in the order in which it reads them.
type settings []setting

type setting struct{ file, key, value string }

// get returns the value that counts, or "".
func (s settings) get(key string) string {
	for _, one := range slices.Backward(s) {
		if one.key == key {
			return one.value
		}
	}
	return ""
}

func (s settings) has(key string) bool {
	return slices.ContainsFunc(s, func(one setting) bool { return one.key == key })
}

// in returns the settings whose keys start so.
func (s settings) in(section string) settings {
	return slices.DeleteFunc(slices.Clone(s), func(one setting) bool { return !strings.HasPrefix(one.key, section) })
}

// readSettings lists what a clone in the project would read.
func (r *Remote) readSettings(ctx context.Context) error {
	r.settings = nil
	listing, err := r.git.With(r.byFolder...).Run(ctx, "config", "-z", "--list", "--show-origin")
	for pair := range slices.Chunk(git.Records(listing), 2) {
		r.settings = append(r.settings, parseSetting(strings.TrimPrefix(pair[0], "file:"), pair[len(pair)-1]))
	}
	// Every git of ours is given this one, after any of the user's.
	for i, one := range slices.Backward(r.settings) {
		if one == (setting{"command line:", "protocol.allow", "never"}) {
			r.settings = slices.Delete(r.settings, i, i+1)
			break
		}
	}
	return err
}

// includeByFolder finds the files that includeIf "gitdir:" sections bring in for the project.
// `git config` misses them, since it wants a clone that exists, and so does a git in the cache.
func (r *Remote) includeByFolder(ctx context.Context) error {
	// This listing has them, but cannot be taken apart as safely.
	whole, err := r.git.Run(ctx, "var", "-l")
	if err != nil {
		return err
	}
	for i, section := range r.settings {
		// Where nothing is brought in, the same setting follows in both. Ours for the remote is the last.
		if !strings.HasPrefix(section.key, "includeif.gitdir") || i+1 == len(r.settings) {
			continue
		}
		next := r.settings[i+1]
		passedOver := section.key + "=" + section.value + "\n" + next.key
		if strings.Contains(whole, passedOver+"="+next.value+"\n") || strings.Contains(whole, passedOver+"\n") {
			continue
		}
		file := section.value
		if !filepath.IsAbs(file) && !strings.HasPrefix(file, "~") {
			file = filepath.Join(filepath.Dir(section.file), file)
		}
		r.byFolder = append(r.byFolder, "-c", "include.path="+file)
	}
	return r.readSettings(ctx)
}

// parseSetting reads a record of `git config -z`. A key without a value is true.
func parseSetting(file, record string) setting {
	key, value, hasValue := strings.Cut(record, "\n")
	if !hasValue {
		value = "true"
	}
	return setting{file, key, value}
}

func isFalse(value string) bool {
	return slices.Contains([]string{"false", "no", "off", "0", ""}, strings.ToLower(value))
}

// isOff reports a setting that is there, and false.
func (s settings) isOff(key string) bool { return s.has(key) && isFalse(s.get(key)) }

// checkAllowed refuses a protocol that the user has forbidden git.
func (r *Remote) checkAllowed() error {
	refusal := func(rule string) error {
		return fmt.Errorf("git may not use the protocol %s here, because of %s", r.way, rule)
	}
	if list, isSet := environ.Lookup(r.Env, "GIT_ALLOW_PROTOCOL"); isSet {
		if !slices.Contains(strings.Split(list, ":"), string(r.way)) {
			return refusal("GIT_ALLOW_PROTOCOL")
		}
		return nil
	}
	key := "protocol." + string(r.way) + ".allow"
	if !r.settings.has(key) {
		key = "protocol.allow"
	}
	policy := strings.ToLower(r.settings.get(key))
	if policy == "never" {
		return refusal("its setting " + key)
	}
	isForUsers := policy == "user" || policy == "" && r.way == overFile
	if fromUser, isSet := environ.Lookup(r.Env, "GIT_PROTOCOL_FROM_USER"); isForUsers && isSet && isFalse(fromUser) {
		return refusal("GIT_PROTOCOL_FROM_USER")
	}
	return nil
}

// configure learns the user's settings for the address, and chooses the line.
func (r *Remote) configure(ctx context.Context) error {
	if _, err := transportOf(r.address); err != nil {
		return err
	}
	r.Timeout = cmp.Or(r.Timeout, 30*time.Second)
	if r.Env == nil {
		r.Env = os.Environ()
	}
	// Git is told of a clone in the project, which does not exist. So includeIf
	// sections apply by folder and by address, and the project's own settings do not.
	r.git = git.Runner{Env: r.Env}.With("--git-dir", absentClone(r.Dir), "-c", "remote.origin.url="+r.address)
	err := r.readSettings(ctx)
	if err == nil && len(r.settings.in("includeif.gitdir")) > 0 {
		err = r.includeByFolder(ctx)
	}
	if err != nil {
		return err
	}
	r.actual = r.address
	if len(r.settings.in("url.")) > 0 {
		r.actual, err = r.git.Run(ctx, "ls-remote", "--get-url", "--", r.address)
		if err != nil {
			return err
		}
	}
	r.way, err = transportOf(r.actual)
	if err == nil {
		err = r.checkAllowed()
	}
	if err != nil {
		return err
	}
	switch r.way {
	case overFile:
		r.Folder = localPath(r.actual)
		r.line = r.localPipe()
	case overSSH:
		r.line = r.sshPipe()
	default:
		r.line, err = r.webLine(ctx)
	}
	if version := r.settings.get("protocol.version"); version == "0" || version == "1" {
		r.line = nil
	}
	return err
}

// absentClone returns a path that does not exist, as near to dir as can be. The
// folder above it must exist, or git fails as it tests an includeIf "gitdir:" section.
func absentClone(dir string) string {
	for !confine.IsDir(dir) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	return filepath.Join(dir, ".skillpkg-clone")
}

// patient returns a git that gives up on silence, and that asks nothing unless it may.
func (r *Remote) patient(runner git.Runner) git.Runner {
	if r.way == overFile {
		return runner
	}
	runner.Patience = git.Patience{Limit: r.Timeout, AfterFirstPacket: r.Interactive && r.way == overSSH}
	if r.Interactive {
		return runner
	}
	runner.Unattended = true
	if r.way == overSSH {
		// A program of the user's may still answer, as it does for git over HTTP.
		askpass := environ.Get(r.Env, "SSH_ASKPASS")
		if askpass == "" || environ.Get(r.Env, "SSH_ASKPASS_REQUIRE") == "never" {
			askpass = "false"
		}
		// Unlike a BatchMode option, this leaves the user's ssh command alone.
		runner = runner.Setting("SSH_ASKPASS_REQUIRE=force", "SSH_ASKPASS="+askpass)
	}
	return runner.Setting("GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never")
}
