package main

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"time"
)

const (
	// growth is how many times as large the second project is.
	growth = 10
	// closePoll catches the peak of a command that takes some milliseconds.
	closePoll = 2 * time.Millisecond
)

// compareCommands measures each chosen row on a project, and on one ten times as large.
func (b *bench) compareCommands() error {
	chosen, err := regexp.Compile(b.rows)
	if err != nil {
		return err
	}
	buildErr := execute(exec.Command("go", "build", "-o", b.syncProgram(), "skillpkg/tools/bench/sync"))
	small, smallErr := b.newStage(b.size)
	large, largeErr := b.newStage(growth * b.size)
	if err := errors.Join(buildErr, smallErr, largeErr); err != nil {
		return err
	}
	rounds := min(slowRounds, b.rounds)
	fmt.Printf("\nEvery command, with %d and with %d skills (medians of %d)\n\n", small.skills, large.skills, rounds)
	fmt.Println("| Command | Situation | Time, ms | CPU, ms | Ratio | Memory, MB | Ratio | Requests |\n| --- | --- | --- | --- | --- | --- | --- | --- |")
	var errs []error
	for _, r := range rows {
		name := r.line + ", " + r.given.name
		if !chosen.MatchString(name) {
			continue
		}
		if err := b.compareRow(r, rounds, small.trial(r, rounds), large.trial(r, rounds)); err != nil {
			errs = append(errs, fmt.Errorf("%s: %.1000s", name, err.Error()))
		}
	}
	return errors.Join(errs...)
}

func (b *bench) compareRow(r row, rounds int, small, large *trial) error {
	for range rounds {
		for _, t := range []*trial{small, large} {
			if err := b.once(t); err != nil {
				return err
			}
		}
	}
	ms := func(times []time.Duration) float64 { return milliseconds(median(times)) }
	fmt.Printf("| `%s` | %s | %.0f, %.0f | %.0f, %.0f | %.1f | %.0f, %.0f | %.1f | %d, %d |\n", r.title(), r.given.name,
		ms(small.times), ms(large.times), ms(small.cpuTimes), ms(large.cpuTimes), ms(large.cpuTimes)/ms(small.cpuTimes),
		small.peakMB(), large.peakMB(), float64(large.peakKB)/float64(small.peakKB), small.requests, large.requests)
	return nil
}

func (s *stage) trial(r row, rounds int) *trial {
	t := &trial{poll: closePoll, exitCode: r.exitCode}
	t.prepare = func() error { return s.reach(r.given) }
	t.run = func() error {
		s.at = nil
		return t.executeWatched(s.command(r.line))
	}
	t.check = func() error {
		if err := r.check(s, t.output); err != nil {
			return fmt.Errorf("%w\n%s", err, t.output)
		}
		// A second round of a change would find its work done.
		if r.readOnly || len(t.times) == rounds {
			s.at = r.leaves
		}
		return nil
	}
	return t
}

// syncWord stands in a row for the program that calls the Go API.
const syncWord = "Project.Sync"

func (b *bench) syncProgram() string { return filepath.Join(b.dir, "sync") }
