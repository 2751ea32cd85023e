package source

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"skillpkg/internal/discovery"
	"skillpkg/internal/git"
	"skillpkg/skill"
)

// past is one commit of a repository or its whole history, without the files.
type past struct {
	copy *bare
	git  git.Runner
}

// obtain makes sure of one commit, which may be on no branch.
func (g *Git) obtain(ctx context.Context, source skill.Source, commit string) (past, error) {
	if !git.IsID(commit) {
		return past{}, fmt.Errorf("%q is not a full commit id", commit)
	}
	held, err := g.copyOf(ctx, source, commit)
	if err != nil {
		return past{}, err
	}
	runner, err := held.obtain(ctx, commit)
	if err != nil {
		return past{}, fmt.Errorf("%s at %.12s: %w", shown(source), commit, err)
	}
	return past{held, runner}, nil
}

// past makes sure of a commit, and of the history of every branch and tag.
func (g *Git) past(ctx context.Context, source skill.Source, commit string) (past, error) {
	one, err := g.obtain(ctx, source, commit)
	if err != nil {
		return past{}, err
	}
	runner, err := one.copy.history(ctx, commit)
	if err != nil {
		return past{}, fmt.Errorf("%s: %w", shown(source), err)
	}
	return past{one.copy, runner.With("--literal-pathspecs")}, nil
}

// log returns a line in that format for each commit that changed a folder, newest first.
func (p past) log(ctx context.Context, format, folder string, limit int, revisions ...string) ([]string, error) {
	args := slices.Concat([]string{"rev-list", "--format=" + format, "--max-count=" + strconv.Itoa(limit)}, revisions, []string{"--"})
	if folder = discovery.FolderOf(folder); folder != "" {
		args = append(args, folder)
	}
	listing, err := p.git.Run(ctx, args...)
	if err != nil {
		return nil, err
	}
	// The format starts with a mark, which tells its lines from the ids that git adds.
	var lines []string
	for line := range strings.Lines(listing) {
		if text, marked := strings.CutPrefix(strings.TrimSuffix(line, "\n"), ">"); marked {
			lines = append(lines, text)
		}
	}
	return lines, nil
}

// Subjects returns the first lines of the commits after from, up to to, that
// changed a folder. The newest come first, and at most limit of them.
func (g *Git) Subjects(ctx context.Context, source skill.Source, from, to, folder string, limit int) ([]string, error) {
	if _, err := g.past(ctx, source, from); err != nil {
		return nil, err
	}
	history, err := g.past(ctx, source, to)
	if err != nil {
		return nil, err
	}
	return history.log(ctx, ">%s", folder, limit, "--no-merges", from+".."+to)
}

// Date returns when a commit says that it was committed.
func (g *Git) Date(ctx context.Context, source skill.Source, commit string) (time.Time, error) {
	one, err := g.obtain(ctx, source, commit)
	if err != nil {
		return time.Time{}, err
	}
	dates, err := one.log(ctx, ">%cI", "", 1, "--no-walk", commit)
	if err != nil {
		return time.Time{}, err
	}
	return time.Parse(time.RFC3339, strings.Join(dates, ""))
}

// Before returns the newest commit that is no younger than the time, among a
// commit and its first parents, or "" if there is none.
func (g *Git) Before(ctx context.Context, source skill.Source, commit string, when time.Time) (string, error) {
	date, err := g.Date(ctx, source, commit)
	if err != nil || !date.After(when) {
		return commit, err
	}
	history, err := g.past(ctx, source, commit)
	if err != nil {
		return "", err
	}
	commits, err := history.log(ctx, ">%H", "", 1, "--first-parent", "--min-age="+strconv.FormatInt(when.Unix(), 10), commit)
	return strings.Join(commits, ""), err
}

const (
	// maxStates bounds the search for an old state of a skill.
	maxStates = 400
	// statesAtOnce is how many states' files are fetched in one request.
	statesAtOnce = 50
)

// A State is a folder as one commit has it.
type State struct {
	Commit string
	// Tree is git's id of the folder.
	Tree string
	// Files reads the folder's regular files, whatever packing would leave out.
	Files func() ([]skill.File, error)
}

// FindState returns the commit, at or before the given one, at which a folder is
// as match wants it, or "" if there is none. The given commit is tried first,
// which needs no history.
func (g *Git) FindState(ctx context.Context, source skill.Source, commit, folder string, match func(State) (bool, error)) (string, error) {
	files, err := g.objectsOf(ctx, source, commit)
	if err != nil {
		return "", err
	}
	found, err := files.firstMatch([]string{commit}, folder, match)
	if found != "" || err != nil {
		return found, err
	}
	history, err := g.past(ctx, source, commit)
	if err != nil {
		return "", err
	}
	changes, err := history.log(ctx, ">%H", folder, maxStates, "--full-history", commit)
	if err != nil {
		return "", err
	}
	for batch := range slices.Chunk(changes, statesAtOnce) {
		found, err := history.firstMatch(ctx, batch, folder, match)
		if found != "" || err != nil {
			return found, err
		}
	}
	return "", nil
}

// open returns the store of a commit, which must be closed even if it fails.
func (p past) open(ctx context.Context, commit string) (*objects, error) {
	files := &objects{copy: p.copy, commit: commit, ctx: ctx, trees: map[string]*tree{}}
	return files, files.failure(files.use(p.git))
}

func (p past) firstMatch(ctx context.Context, commits []string, folder string, match func(State) (bool, error)) (string, error) {
	files, err := p.open(ctx, commits[0])
	defer files.close()
	if err != nil {
		return "", err
	}
	return files.firstMatch(commits, folder, match)
}

func (o *objects) firstMatch(commits []string, folder string, match func(State) (bool, error)) (string, error) {
	var states []State
	var every []entry
	for _, commit := range commits {
		root, exists, err := o.folderAt(commit, discovery.FolderOf(folder))
		if err != nil {
			return "", err
		}
		if !exists {
			continue
		}
		own, err := entriesBelow(o, root, maxSurveyed, func(e entry) bool { return e.kind != kindFile && e.kind != kindFolder })
		if err != nil {
			return "", err
		}
		every = append(every, own...)
		states = append(states, State{commit, root.object, func() ([]skill.File, error) {
			if err := o.expect(every); err != nil {
				return nil, err
			}
			return readEach(o, own)
		}})
	}
	for _, state := range states {
		if matches, err := match(state); matches || err != nil {
			return state.Commit, err
		}
	}
	return "", nil
}

// folderAt returns a folder of any commit as if it were the top.
func (o *objects) folderAt(commit, folder string) (entry, bool, error) {
	at := entry{kind: kindFolder}
	o.mu.Lock()
	err := o.object(entry{kind: kindFolder, object: commit}, "commit", func(_ int64, content io.Reader) error {
		_, err := fmt.Fscanf(content, "tree %s\n", &at.object)
		return err
	})
	o.mu.Unlock()
	for name := range strings.FieldsFuncSeq(folder, func(r rune) bool { return r == '/' }) {
		if err != nil {
			break
		}
		var exists bool
		at, exists, err = o.child(at, name)
		if !exists || at.kind != kindFolder {
			return entry{}, false, err
		}
	}
	at.path = ""
	return at, err == nil, err
}
