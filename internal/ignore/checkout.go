package ignore

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"skillpkg/internal/confine"
	"skillpkg/internal/environ"
	"skillpkg/internal/git"
	"skillpkg/internal/slash"
	"skillpkg/skill"
)

const maxGitFileBytes = 1 << 20

// A Checkout holds the ignore rules of a git work tree. They are applied here and
// not by git, which looks no further once a rule ignores a skill's whole folder,
// as many projects have for their skills directories. It is safe for concurrent use.
type Checkout struct {
	top string
	// general are the user's and the repository's rules, which hold everywhere.
	general func() Patterns

	mu      sync.Mutex
	folders map[string]Patterns
}

// NewCheckout reads nothing yet. Git is started once, for the first path that is asked about.
// The rules are read as they will be once git no longer ignores what is released.
func NewCheckout(ctx context.Context, top string, runner git.Runner, released ...git.Private) *Checkout {
	general := func() Patterns {
		list, _ := git.OwnList(ctx, top, runner)
		text, _ := confine.ReadFile(list, maxGitFileBytes)
		for _, private := range released {
			text = git.Unignored(list, text, private)
		}
		return slices.Concat(readGitFile("", usersFile(ctx, top, runner)), Parse("", text))
	}
	return &Checkout{top: top, general: sync.OnceValue(general), folders: map[string]Patterns{}}
}

func usersFile(ctx context.Context, top string, runner git.Runner) string {
	if named, err := runner.Run(ctx, "config", "--path", "--get", "core.excludesFile"); err == nil {
		return confine.From(top, named)
	}
	home, _ := environ.Home(runner.Env)
	return filepath.Join(cmp.Or(environ.Get(runner.Env, "XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "git", "ignore")
}

// readGitFile passes over a file that cannot be read, as git does.
func readGitFile(folder, file string) Patterns {
	data, _ := confine.ReadFile(file, maxGitFileBytes)
	return Parse(folder, data)
}

// above returns the rules that reach a slash path from the folders above it.
func (c *Checkout) above(name string) Patterns {
	if name == "" {
		return c.general()
	}
	folder := slash.Parent(name)
	c.mu.Lock()
	patterns, known := c.folders[folder]
	c.mu.Unlock()
	if known {
		return patterns
	}
	patterns = slices.Concat(c.above(folder), readGitFile(folder, filepath.Join(c.top, folder, git.IgnoreFile)))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.folders[folder] = patterns
	return patterns
}

// Ignores returns [Folder.Ignores] for the skill whose place in the work tree is
// inside, and whose files are now in dir. The result is not safe for concurrent use.
func (c *Checkout) Ignores(inside, dir string) func(name string, isFolder bool) bool {
	folders := map[string]Patterns{}
	var rulesIn func(folder string) Patterns
	rulesIn = func(folder string) Patterns {
		if patterns, known := folders[folder]; known {
			return patterns
		}
		own := readGitFile(path.Join(inside, folder), filepath.Join(dir, folder, git.IgnoreFile))
		if folder == "" {
			folders[folder] = Sparing(slices.Concat(c.above(inside), own), path.Join(inside, skill.MainFile))
		} else {
			folders[folder] = slices.Concat(rulesIn(slash.Parent(folder)), own)
		}
		return folders[folder]
	}
	return func(name string, isFolder bool) bool {
		return rulesIn(slash.Parent(name)).Match(path.Join(inside, name), isFolder)
	}
}

// Sparing drops the rules that ignore a skill's main file or a folder above it.
// They are about the skill as a whole, and say nothing of its single files.
func Sparing(patterns Patterns, mainFile string) Patterns {
	for name := mainFile; name != ""; name = slash.Parent(name) {
		for i := len(patterns) - 1; i >= 0; i-- {
			if !patterns[i].matches(name, name != mainFile) {
				continue
			}
			if patterns[i].negated {
				break
			}
			patterns = slices.Delete(patterns, i, i+1)
		}
	}
	return patterns
}
