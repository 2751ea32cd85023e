package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"skillpkg/lockfile"
)

const (
	skillsDir   = ".agents/skills"
	usualSkills = 40
)

// A project has installed a published workload once.
type project struct {
	dir, source string
	entries     []lockfile.Entry
}

func (b *bench) publicKey() string { return filepath.Join(b.dir, "skillpkg.pub") }

// push signs and publishes a folder of skills as version 1.0.0.
func (b *bench) push(dir, source, namespace string) *exec.Cmd {
	command := b.command(dir, b.binary, "push", source, "--registry", namespace, "--version", "1.0.0", "--key", filepath.Join(b.dir, "skillpkg.key"))
	command.Env = append(command.Env, "DOCKER_CONFIG="+b.dir)
	return command
}

func (b *bench) publishUsual() (*project, error) {
	if b.usual != nil {
		return b.usual, nil
	}
	source := filepath.Join(b.dir, "usual-source")
	files, bytes, err := generate(source, usualSkills, filesPerTwoSkills, b.seed)
	if err != nil {
		return nil, err
	}
	fmt.Printf("%d skills: %d files, %.1f MB\n", usualSkills, files, float64(bytes)/1e6)
	b.usual, err = b.publish("usual", source, usualSkills)
	return b.usual, err
}

func (b *bench) publish(name, source string, skills int) (*project, error) {
	p := &project{dir: filepath.Join(b.dir, name), source: source}
	if err := os.Mkdir(p.dir, 0o777); err != nil {
		return nil, err
	}
	namespace := hostName + "/" + name
	if err := execute(b.push(b.dir, source, namespace)); err != nil {
		return nil, err
	}
	if err := b.installSigned(p.dir, namespace, skills); err != nil {
		return nil, err
	}
	data, err := os.ReadFile(filepath.Join(p.dir, lockfile.LockName))
	if err != nil {
		return nil, err
	}
	lock, err := lockfile.ParseLock(data)
	if err != nil {
		return nil, err
	}
	p.entries = lock.Sorted()
	return p, nil
}

// installSigned trusts the key for a namespace, and installs that many of its skills.
func (b *bench) installSigned(dir, namespace string, skills int) error {
	install := b.command(dir, b.binary, "install", "--registry", namespace, "--agent", "universal")
	for i := range skills {
		install.Args = append(install.Args, skillName(i)+"@^1")
	}
	return execute(b.command(dir, b.binary, "trust", namespace, "--key", b.publicKey()), install)
}

func (b *bench) compareCold() error {
	usual, err := b.publishUsual()
	if err != nil {
		return err
	}
	b.host.delayed.Store(true)
	defer b.host.delayed.Store(false)
	locked := b.cold("`install --locked`", usual, true)
	unlocked := b.cold("`install` with no lock", usual, false)
	verifying := b.pipeline("`cosign verify`, `oras`, `tar`", usual, true)
	title := fmt.Sprintf("With an empty cache, each request delayed by %v and each connection by %v", requestDelay, connectDelay)
	if err := b.measure(title, b.rounds, locked, unlocked, verifying, b.pipeline("the same without cosign", usual, false)); err != nil {
		return err
	}
	printRatio(verifying, locked)
	printRatio(unlocked, locked)
	return nil
}

// quickRounds makes up for the noise in a run of some milliseconds.
const quickRounds = 15

func (b *bench) compareWarm() error {
	usual, err := b.publishUsual()
	if err != nil {
		return err
	}
	restore, copied := b.warm("`install --locked` into empty directories", usual), b.copyAndSync(usual)
	if err := b.measure("With a warm cache", 3*b.rounds, restore, copied); err != nil {
		return err
	}
	printRatio(restore, copied)
	trials := []*trial{
		b.quick("`install --locked` with nothing to do", usual.dir, b.binary, "install", "--locked"),
		b.quick("`skillpkg version`", usual.dir, b.binary, "version"),
	}
	if b.baseline != "" {
		// The baseline gets a project and a cache in the form that it writes itself.
		if err := errors.Join(b.startScratch(usual, lockfile.ManifestName), execute(b.command(b.scratch(), b.baseline, "install"))); err != nil {
			return err
		}
		trials = append(trials,
			b.quick("the baseline with nothing to do", b.scratch(), b.baseline, "install", "--locked"),
			b.quick("the baseline's `version`", b.scratch(), b.baseline, "version"),
		)
	}
	return b.measure("With nothing to do", quickRounds*b.rounds, trials...)
}

// scratch is new for each run: just after a removal, ext4 is slow to create files.
func (b *bench) scratch() string { return filepath.Join(b.dir, "scratch", fmt.Sprint(b.runs)) }

// startScratch makes a new scratch folder, with some of a project's files.
func (b *bench) startScratch(p *project, files ...string) error {
	b.runs++
	err := os.MkdirAll(filepath.Join(b.scratch(), skillsDir), 0o777)
	for _, file := range files {
		err = errors.Join(err, execute(b.command(p.dir, "cp", file, b.scratch())))
	}
	return err
}

// inScratch returns a trial that starts in a new scratch folder, and must end
// with the workload in its skills directory.
func (b *bench) inScratch(name string, p *project, files ...string) *trial {
	return &trial{
		name:    name,
		prepare: func() error { return b.startScratch(p, files...) },
		check:   func() error { return execute(b.command(b.scratch(), "diff", "-rq", skillsDir, p.source)) },
	}
}

func (b *bench) cold(name string, p *project, locked bool) *trial {
	files, args := []string{lockfile.ManifestName}, []string{"install"}
	if locked {
		files, args = append(files, lockfile.LockName), append(args, "--locked")
	}
	t := b.inScratch(name, p, files...)
	t.run = func() error { return t.executeWatched(b.command(b.scratch(), b.binary, args...)) }
	return t
}

func (b *bench) warm(name string, p *project) *trial {
	t := b.inScratch(name, p, lockfile.ManifestName, lockfile.LockName)
	t.run = func() error {
		command := b.command(b.scratch(), b.binary, "install", "--locked")
		command.Env = append(command.Env, "SKILLPKG_CACHE_DIR="+filepath.Join(p.dir, "cache"))
		return t.executeWatched(command)
	}
	return t
}

func (b *bench) quick(name, dir, program string, args ...string) *trial {
	t := &trial{name: name}
	t.run = func() error { return t.execute(b.command(dir, program, args...)) }
	return t
}
