package source

import (
	"bytes"
	"cmp"
	"context"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"skillpkg/internal/confine"
	"skillpkg/internal/git"
	"skillpkg/internal/lazy"
	"skillpkg/skill"
)

// onWindows means no execute bits, and editors and a git that write CRLF.
const onWindows = runtime.GOOS == "windows"

// portable returns a folder's tree as git would commit it, so that a lock made
// from one checkout holds for every other. Where git cannot say, or says
// something else than the lock, the other readings are tried against the lock.
// Each changes only the spelling of names, line ends or execute bits, and only
// the locked hash admits it.
func (f *Found) portable(onDisk *skill.Tree, locked skill.Sum, windows bool) (*skill.Tree, error) {
	var canonical *skill.Tree
	for _, spelled := range f.spellings(onDisk) {
		tree, err := f.withPortableBytes(spelled, locked, windows)
		if err != nil || locked == "" || tree.Sum() == locked {
			return tree, err
		}
		canonical = cmp.Or(canonical, tree)
	}
	return canonical, nil
}

func (f *Found) withPortableBytes(onDisk *skill.Tree, locked skill.Sum, windows bool) (*skill.Tree, error) {
	hasCRLF := slices.ContainsFunc(onDisk.Files(), isCRLFText)
	repository := f.checkout()
	trustsModes := !windows && !repository.ignoresModes()
	if !hasCRLF && trustsModes && locked == "" {
		return onDisk, nil
	}
	var recorded map[string]record
	if hasCRLF || !trustsModes {
		recorded = repository.recorded()
	}
	committed := changed(onDisk, func(file *skill.File) {
		record, tracked := recorded[file.Path]
		if tracked && record.convertedOnCheckout || !tracked && windows && !needsCRLF(file.Path) {
			file.Data = withLF(*file)
		}
		if tracked && !trustsModes {
			file.Executable = record.executable
		}
	})
	canonical, err := skill.NewTree(committed)
	if err != nil || locked == "" || canonical.Sum() == locked {
		return canonical, err
	}
	everyFileLF := changed(onDisk, func(file *skill.File) { file.Data = withLF(*file) })
	batchFilesKept := changed(onDisk, func(file *skill.File) {
		if !needsCRLF(file.Path) {
			file.Data = withLF(*file)
		}
	})
	for _, files := range [][]skill.File{committed, onDisk.Files(), everyFileLF, batchFilesKept} {
		tree, err := skill.NewTree(files)
		if err != nil {
			return nil, err
		}
		if tree.Sum() == locked {
			return tree, nil
		}
		if restored, ok := withLockedModes(tree, locked, trustsModes); ok {
			return skill.NewTree(restored)
		}
	}
	return canonical, nil
}

func changed(tree *skill.Tree, change func(*skill.File)) []skill.File {
	files := slices.Clone(tree.Files())
	for i := range files {
		change(&files[i])
	}
	return files
}

// isCRLFText takes a file with a NUL for binary, as git does.
func isCRLFText(file skill.File) bool {
	return bytes.Contains(file.Data, []byte("\r\n")) && !bytes.Contains(file.Data, []byte{0})
}

func withLF(file skill.File) []byte {
	if !isCRLFText(file) {
		return file.Data
	}
	return bytes.ReplaceAll(file.Data, []byte("\r\n"), []byte("\n"))
}

// needsCRLF is true of batch files, which cmd.exe misreads with other line ends,
// and of PDFs, which hold byte offsets and often no NUL.
func needsCRLF(name string) bool {
	return slices.Contains([]string{".bat", ".cmd", ".pdf"}, strings.ToLower(path.Ext(name)))
}

// maxModeGuesses bounds the search for execute bits to 2^12 hashes of a listing.
const maxModeGuesses = 12

// withLockedModes finds the execute bits that a copy without them has lost. The
// lock does not list them, so each choice is hashed: of files in a small skill,
// and of the files that share an extension in a larger one. Where the copy has
// its bits, the one other choice is that of a lock made without any.
func withLockedModes(tree *skill.Tree, locked skill.Sum, trustsModes bool) ([]skill.File, bool) {
	files, entries := slices.Clone(tree.Files()), slices.Clone(tree.Entries())
	groups, count := make([]int, len(files)), 0
	numbers := map[string]int{}
	for i, file := range files {
		key := file.Path
		if len(files) > maxModeGuesses {
			key = path.Ext(file.Path)
		}
		if _, known := numbers[key]; !known {
			numbers[key] = min(count, maxModeGuesses-1)
			count++
		}
		groups[i] = numbers[key]
	}
	choices := 1 << min(count, maxModeGuesses)
	if trustsModes {
		choices = 1
	}
	for choice := range choices {
		for i := range files {
			files[i].Executable = choice>>groups[i]&1 == 1 || bytes.HasPrefix(files[i].Data, []byte("#!"))
			entries[i].Executable = files[i].Executable
		}
		if skill.SumOf(entries) == locked {
			return files, true
		}
	}
	return nil, false
}

var (
	modesOff = lazy.Pattern(`(?im)^\s*filemode\s*=\s*false\s*$`)
	caseOff  = lazy.Pattern(`(?im)^\s*ignorecase\s*=\s*true\s*$`)
)

// ignoresModes reports whether git found that the file system keeps no execute
// bits, as on a Windows drive under WSL. Git writes that into the repository's
// own configuration, and reading it there spares a process for each skill.
func (c checkout) ignoresModes() bool { return c.hasSetting(modesOff()) }

// ignoresCase is the same of the case of names, as on macOS and Windows.
func (c checkout) ignoresCase() bool { return c.hasSetting(caseOff()) }

func (c checkout) hasSetting(line *regexp.Regexp) bool {
	const maxConfigBytes = 1 << 20
	config, _ := confine.ReadFile(filepath.Join(c.Top, ".git", "config"), maxConfigBytes)
	return c.exists && line.Match(config)
}

// A record is what git's index says of a file.
type record struct {
	executable bool
	// convertedOnCheckout is set when the file has CRLF here, and LF in other checkouts.
	convertedOnCheckout bool
}

// recorded returns the tracked files of the folder, by their paths in it.
func (c checkout) recorded() map[string]record {
	if !c.exists {
		return nil
	}
	// Without git, every file counts as untracked.
	listing, _ := c.git().Run(context.Background(), "ls-files", "-z", "--stage", "--eol", "--", "./"+c.Inside)
	files := map[string]record{}
	for _, line := range git.Records(listing) {
		// Each is "MODE ID STAGE", "i/ENDS w/ENDS attr/ATTRIBUTES" and the path.
		mode, rest, _ := strings.Cut(line, "\t")
		ends, name, _ := strings.Cut(rest, "\t")
		name = strings.TrimPrefix(name, c.Inside+"/")
		if skill.IsMainFile(name) {
			name = skill.MainFile
		}
		files[name] = record{
			executable:          strings.HasPrefix(mode, "100755"),
			convertedOnCheckout: strings.HasPrefix(ends, "i/lf ") && !strings.Contains(ends, "eol=crlf"),
		}
	}
	return files
}
