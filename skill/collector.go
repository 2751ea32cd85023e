package skill

import (
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"skillpkg/internal/alloc"

	"skillpkg/internal/slash"
)

// maxLinkHops ends a cycle of links. Linux stops at the same number.
const maxLinkHops = 40

// maxLinkBytes is the longest target that Linux gives a link.
const maxLinkBytes = 4096

// A Collector gathers files and links from a folder or an archive, stopping as
// soon as they pass the limits of one skill, and cuts trees out of them.
// The zero value is empty and ready to use.
type Collector struct {
	files map[string]File
	links map[string]string
	size  int64
}

// Add reads a file of the given size from r.
func (c *Collector) Add(name string, executable bool, size int64, r io.Reader) error {
	name, err := c.admit(name)
	if err != nil {
		return err
	}
	if size < 0 || size > MaxBytes-c.size {
		return errTooManyBytes
	}
	c.size += size
	data := alloc.Bytes(size)
	if _, err := io.ReadFull(r, data); err != nil {
		return fmt.Errorf("%q is cut short: %w", name, err)
	}
	// Reading to the end is what makes a zip check the entry's checksum.
	switch extra, err := io.ReadFull(r, make([]byte, 1)); {
	case extra > 0:
		return &PathError{name, "is longer than its stated size"}
	case err != io.EOF:
		return fmt.Errorf("%q: %w", name, err)
	}
	c.files[name] = File{name, data, executable}
	return nil
}

// addLink records a symbolic link, whose target is relative to its folder.
func (c *Collector) addLink(name, target string) error {
	name, err := c.admit(name)
	if err != nil {
		return err
	}
	if len(target) > maxLinkBytes {
		return &PathError{name, "is a link with too long a target"}
	}
	c.links[name] = target
	return nil
}

// admit returns the clean form of a name that may be added.
func (c *Collector) admit(name string) (string, error) {
	if c.files == nil {
		c.files, c.links = map[string]File{}, map[string]string{}
	}
	name, err := cleanEntryName(name)
	if err != nil {
		return "", err
	}
	_, isFile := c.files[name]
	if _, isLink := c.links[name]; isFile || isLink {
		return "", &PathError{name, "appears twice"}
	}
	if len(c.files)+len(c.links) >= MaxFiles {
		return "", errTooManyFiles
	}
	return name, nil
}

func cleanEntryName(name string) (string, error) {
	if slices.Contains(strings.Split(name, "/"), "..") {
		return "", &PathError{name, "leads out of its folder"}
	}
	name = path.Clean(name)
	if path.IsAbs(name) {
		return "", &PathError{name, "is an absolute path"}
	}
	if len(name) > 2*MaxDepth*maxElementBytes {
		return "", &PathError{name[:maxElementBytes] + "...", "is too long a path"}
	}
	return name, nil
}

// Roots returns, sorted, the folders that hold a SKILL.md and lie in no other
// such folder. The top is "".
func (c *Collector) Roots() []string { return rootsAmong(c.paths(), false) }

// RootsWithPlugins is [Collector.Roots] where a plugin counts as one, with the skills in it.
func (c *Collector) RootsWithPlugins() []string { return rootsAmong(c.paths(), true) }

func (c *Collector) paths() []string {
	return slices.AppendSeq(slices.Collect(maps.Keys(c.files)), maps.Keys(c.links))
}

// rootsAmong is [Collector.Roots] for a list of slash-separated file paths.
func rootsAmong(paths []string, withPlugins bool) []string {
	holders := map[string]bool{}
	for _, name := range paths {
		if IsMainFile(path.Base(name)) {
			holders[slash.Parent(name)] = true
		} else if folder, isPlugin := strings.CutSuffix("/"+name, "/"+PluginFile); isPlugin && withPlugins {
			holders[strings.TrimPrefix(folder, "/")] = true
		}
	}
	var roots []string
	for folder := range holders {
		nested := false
		for above := folder; above != "" && !nested; {
			above = slash.Parent(above)
			nested = holders[above]
		}
		if !nested {
			roots = append(roots, folder)
		}
	}
	slices.Sort(roots)
	return roots
}

// Tree returns the skill in the folder root. A link to a file of that skill
// becomes a copy, and any other link is refused.
func (c *Collector) Tree(root string) (*Tree, error) {
	prefix := ""
	if root != "" {
		prefix = root + "/"
	}
	var files []File
	for _, name := range slices.Sorted(maps.Keys(c.files)) {
		if inside, ok := strings.CutPrefix(name, prefix); ok {
			files = append(files, File{inside, c.files[name].Data, c.files[name].Executable})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.links)) {
		inside, ok := strings.CutPrefix(name, prefix)
		if !ok {
			continue
		}
		file, ok := c.follow(name, prefix)
		if !ok {
			return nil, &PathError{inside, fmt.Sprintf("is a link to %q, which is not a file of this skill", c.links[name])}
		}
		files = append(files, File{inside, file.Data, file.Executable})
	}
	return NewTree(files)
}

func (c *Collector) follow(name, prefix string) (File, bool) {
	for range maxLinkHops {
		target, isLink := c.links[name]
		if !isLink {
			file, found := c.files[name]
			return file, found
		}
		name = path.Join(slash.Parent(name), target)
		if path.IsAbs(target) || !strings.HasPrefix(name, prefix) {
			break
		}
	}
	return File{}, false
}
