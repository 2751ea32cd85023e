// Bench measures skillpkg beside a cosign and oras pipeline, beside the skills
// command, and beside itself at other sizes. docs/performance.md explains each row.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// settings are the flags.
type settings struct {
	binary, baseline, skills string
	repositories, rows       string
	size                     int
	files                    float64
	seed                     uint64
	rounds                   int
	keep                     bool
}

// sections run in this order. The ones that fill memory and the disk come last.
var sections = []struct {
	name string
	run  func(*bench) error
}{
	{"cold", (*bench).compareCold},
	{"warm", (*bench).compareWarm},
	{"push", (*bench).comparePush},
	{"git", (*bench).compareGit},
	{"commands", (*bench).compareCommands},
	{"many", (*bench).compareMany},
	{"large", (*bench).measureLarge},
}

func main() {
	log.SetFlags(0)
	var s settings
	flag.StringVar(&s.binary, "binary", "./skillpkg", "the binary to measure")
	flag.StringVar(&s.baseline, "baseline", "", "another `binary`, to compare an install with nothing to do")
	flag.StringVar(&s.skills, "skills", "", "the skills `command` from npm, to compare installs from git")
	flag.StringVar(&s.repositories, "git", "", "a `folder` of bare repositories, each NAME.git. Run with no network: skills calls its makers")
	flag.StringVar(&s.rows, "rows", "", "of commands, only the rows whose \"COMMAND, SITUATION\" matches this `regexp`")
	flag.IntVar(&s.size, "size", usualSkills, "of commands, the skills in the smaller project")
	flag.Float64Var(&s.files, "files", filesPerTwoSkills/2.0, "of commands, the files in a skill")
	flag.Uint64Var(&s.seed, "seed", 1, "the seed of the workload")
	flag.IntVar(&s.rounds, "rounds", 7, "how often to run each case")
	flag.BoolVar(&s.keep, "keep", false, "keep the scratch folder")
	flag.Usage = func() {
		log.Print("usage: bench [flags] [cold] [warm] [push] [git] [commands] [many] [large]")
		flag.PrintDefaults()
	}
	flag.Parse()
	if err := run(s, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(s settings, chosen []string) (err error) {
	for _, path := range []*string{&s.binary, &s.baseline, &s.skills, &s.repositories} {
		if *path == "" {
			continue
		}
		if *path, err = filepath.Abs(*path); err != nil {
			return err
		}
	}
	var names []string
	for _, section := range sections {
		names = append(names, section.name)
	}
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			return fmt.Errorf("%q is none of %s", name, strings.Join(names, ", "))
		}
	}
	b := &bench{settings: s}
	if b.dir, err = os.MkdirTemp("", "skillpkg-bench"); err != nil {
		return err
	}
	if s.keep {
		fmt.Println("The files stay in", b.dir)
	} else {
		defer os.RemoveAll(b.dir)
	}
	if b.host, err = startHost(b.dir); err != nil {
		return err
	}
	defer b.host.close()
	if err := execute(b.command(b.dir, b.binary, "keygen")); err != nil {
		return err
	}
	fmt.Printf("%s/%s, %d cores, seed %d\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), s.seed)
	for _, section := range sections {
		if len(chosen) > 0 && !slices.Contains(chosen, section.name) {
			continue
		}
		if err := section.run(b); err != nil {
			return err
		}
	}
	return nil
}
