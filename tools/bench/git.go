package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"skillpkg/lockfile"
)

const (
	// claudeDir is where both tools put skills for the agent claude-code.
	claudeDir = ".claude/skills"
	// restored is how many repositories one project takes a skill from.
	restored = 8
)

// A gitCase is one job, as each tool does it.
type gitCase struct{ ours, theirs *trial }

func (c gitCase) speedUp() float64 {
	return float64(median(c.theirs.times)) / float64(median(c.ours.times))
}

// compareGit has both tools install from each repository, with an empty cache.
func (b *bench) compareGit() error {
	if b.skills == "" || b.repositories == "" {
		fmt.Println("\nInstalls from git are left out: they need -skills and -git.")
		return nil
	}
	folders, err := filepath.Glob(filepath.Join(b.repositories, "*.git"))
	if err != nil || len(folders) == 0 {
		return errors.Join(err, fmt.Errorf("%s holds no NAME.git", b.repositories))
	}
	b.host.forge.root = b.repositories
	fmt.Printf("\nFrom git, with an empty cache (medians of %d)\n\n", b.rounds)
	fmt.Println("| Case | Skills, ours and theirs | skillpkg | its CPU | `skills` | Times as fast | Connections | Requests |\n| --- | --- | --- | --- | --- | --- | --- | --- |")
	var ones, alls []gitCase
	// chosen has one skill of each repository, by its address.
	chosen := map[string]string{}
	for _, folder := range folders {
		address := "https://" + hostName + forgePath + filepath.Base(folder)
		all, err := b.compareOn(filepath.Base(folder)+", all", nil,
			[]string{"install", address, "--all", "--keep-going", "--agent", "claude-code"}, addWithSkills(address, "*"))
		if err != nil {
			fmt.Printf("| %s | failed: %.300q |\n", filepath.Base(folder), err)
			continue
		}
		alls = append(alls, all)
		common := slices.DeleteFunc(all.ours.installed, func(name string) bool { return !slices.Contains(all.theirs.installed, name) })
		if len(common) == 0 {
			continue
		}
		name := common[len(common)/2]
		one, err := b.compareOn(filepath.Base(folder)+", "+name, nil, addWithOurs(address, name), addWithSkills(address, name))
		if err != nil {
			fmt.Printf("| %s, %s | failed: %.300q |\n", filepath.Base(folder), name, err)
			continue
		}
		ones = append(ones, one)
		if len(chosen) < restored && !slices.Contains(slices.Collect(maps.Values(chosen)), name) {
			chosen[address] = name
		}
	}
	if len(ones) == 0 {
		return errors.New("the tools have no skill in common")
	}
	err = b.compareRestoring(chosen)
	printSpeedUps("one skill", ones)
	printSpeedUps("`--all`", alls)
	return err
}

func addWithOurs(address, name string) []string {
	return []string{"install", address, "--skill", name, "--agent", "claude-code"}
}

func addWithSkills(address, name string) []string {
	return []string{"add", address, "--skill", name, "--agent", "claude-code", "--yes"}
}

// compareRestoring starts from the lock that each tool writes for the chosen skills.
func (b *bench) compareRestoring(chosen map[string]string) error {
	if err := b.startScratch(nil); err != nil {
		return err
	}
	p, theirs := &project{dir: b.scratch()}, filepath.Join(b.scratch(), "theirs")
	err := os.Mkdir(theirs, 0o777)
	for address, name := range chosen {
		err = errors.Join(err, execute(b.command(p.dir, b.binary, addWithOurs(address, name)...), b.command(theirs, b.skills, addWithSkills(address, name)...)))
	}
	if err != nil {
		return err
	}
	locks := func() error {
		return b.startScratch(p, lockfile.ManifestName, lockfile.LockName, "theirs/skills-lock.json")
	}
	title := fmt.Sprintf("restoring %d repositories", len(chosen))
	if _, err := b.compareOn(title, locks, []string{"install", "--locked"}, []string{"experimental_install"}); err != nil {
		return err
	}
	outdated := b.fromGit(locks, b.binary, "outdated")
	err = b.once(outdated)
	fmt.Printf("\n`outdated` of those %d, with nothing new: %d connections and %d requests\n", len(chosen), outdated.connections, outdated.requests)
	return err
}

// compareOn prints one row. A round that is not timed lets the server learn its answers.
func (b *bench) compareOn(title string, prepare func() error, ours, theirs []string) (gitCase, error) {
	c := gitCase{b.fromGit(prepare, b.binary, ours...), b.fromGit(prepare, b.skills, theirs...)}
	defer b.host.delayed.Store(false)
	for round := range 1 + b.rounds {
		b.host.delayed.Store(round > 0)
		for _, t := range []*trial{c.ours, c.theirs} {
			if err := b.once(t); err != nil {
				return c, err
			}
			if round == 0 {
				t.times, t.cpuTimes = nil, nil
			}
		}
	}
	ms := func(times []time.Duration) float64 { return milliseconds(median(times)) }
	fmt.Printf("| %s | %d, %d | %.0f ms | %.0f ms | %.0f ms | %.2f | %d | %d |\n", title, len(c.ours.installed), len(c.theirs.installed),
		ms(c.ours.times), ms(c.ours.cpuTimes), ms(c.theirs.times), c.speedUp(), c.ours.connections, c.ours.requests)
	if len(c.ours.installed) == 0 || len(c.theirs.installed) == 0 {
		return c, errors.New("a tool installed nothing")
	}
	return c, nil
}

func printSpeedUps(title string, cases []gitCase) {
	var speedUps []float64
	connections, requests := 0, 0
	for _, c := range cases {
		speedUps = append(speedUps, c.speedUp())
		connections, requests = max(connections, c.ours.connections), max(requests, c.ours.requests)
	}
	slices.Sort(speedUps)
	middle := (speedUps[len(cases)/2] + speedUps[(len(cases)-1)/2]) / 2
	fmt.Printf("%s of %d repositories: %.2f times as fast at the median and %.2f at the worst; at most %d connections and %d requests\n",
		title, len(cases), middle, speedUps[0], connections, requests)
}

// fromGit notes which skills a program has installed.
func (b *bench) fromGit(prepare func() error, program string, args ...string) *trial {
	t := &trial{prepare: prepare}
	if prepare == nil {
		t.prepare = func() error { return b.startScratch(nil) }
	}
	t.run = func() error {
		command := b.command(b.scratch(), program, args...)
		err := t.execute(command)
		// The scan may block some of a repository's skills, which the row then shows.
		if slices.Contains(args, "--keep-going") && command.ProcessState != nil {
			return nil
		}
		return err
	}
	t.check = func() error {
		names := map[string]bool{}
		for _, dir := range []string{claudeDir, skillsDir} {
			// Each tool fills at least one of them.
			folders, _ := os.ReadDir(filepath.Join(b.scratch(), dir))
			for _, folder := range folders {
				if !strings.HasPrefix(folder.Name(), ".") {
					names[folder.Name()] = true
				}
			}
		}
		t.installed = slices.Sorted(maps.Keys(names))
		return nil
	}
	return t
}
