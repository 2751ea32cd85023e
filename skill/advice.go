package skill

import (
	"bytes"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"go.yaml.in/yaml/v3"

	"skillpkg/internal/lazy"
	"skillpkg/internal/slash"
)

// advise reports what the specification allows but an author rarely means.
func (f *FrontMatter) advise(problems *Problems) {
	description := f.Get("description")
	if description.is(yaml.ScalarNode) && description.node.Style == 0 && description.Line() <= len(f.lines) {
		if _, lost, cut := strings.Cut(f.lines[description.Line()-1], " #"); cut && description.Text() != "" {
			problems.add(Advice, description.Line(), fmt.Sprintf("the description is cut short at \" #\" and reads %q", excerpt(description.Text())),
				fmt.Sprintf("write description: %q", excerpt(description.Text()+" #"+lost)))
		}
	}
	if metadata := f.Get("metadata"); metadata.Text() != "" || metadata.is(yaml.SequenceNode) {
		problems.add(Advice, metadata.Line(), "metadata is not a map, and some agents skip the skill for that", "write it as indented key: value lines")
	}
	if _, err := f.Requires(); err != nil {
		problems.add(Uninstallable, f.Get("metadata").Line(), err.Error(), "the skill cannot be published or installed until that is mended")
	}
}

// IsPrivateName reports whether a file of this name holds one person's secrets.
// A sample, such as .env.example, does not.
func IsPrivateName(name string) bool {
	name = strings.ToLower(name)
	isSample := slices.Contains([]string{".example", ".sample", ".template", ".dist"}, path.Ext(name))
	holdsVariables := strings.HasSuffix(name, ".env") || strings.HasPrefix(name, ".env.") && !isSample
	return holdsVariables || slices.Contains([]string{".envrc", ".netrc", "_netrc", ".npmrc", ".pypirc", ".git-credentials"}, name)
}

// advise takes the tree's front matter, which is nil if it is unreadable.
func (t *Tree) advise(front *FrontMatter) Problems {
	var problems Problems
	for _, file := range t.files {
		if unfit, ok := errors.AsType[*PathError](checkForWindows(file.Path)); ok {
			problems = append(problems, Problem{Weight: Unportable, File: file.Path,
				Message: "its path " + unfit.Reason, Fix: "the skill can be neither installed there nor published until that is renamed"})
		}
		if file.IsLFSPointer() {
			problems = append(problems, Problem{Weight: Advice, File: file.Path, Line: 1,
				Message: "this is a Git LFS pointer, and not the file itself", Fix: "take the skill from a checkout after `git lfs pull`"})
		}
		if IsPrivateName(path.Base(file.Path)) || strings.HasSuffix(file.Path, ".local.md") {
			problems = append(problems, Problem{Weight: Advice, File: file.Path,
				Message: "by its name this file is private, and it travels with the skill", Fix: "list it in the skill's .skillignore"})
		}
		if !bytes.HasPrefix(file.Data, []byte("#!")) {
			continue
		}
		if first, _, _ := bytes.Cut(file.Data, []byte("\n")); bytes.HasSuffix(first, []byte("\r")) {
			problems = append(problems, Problem{Weight: Advice, File: file.Path, Line: 1,
				Message: "the #! line ends in CRLF, so the script does not start on Linux or macOS", Fix: "save it with LF line ends"})
		}
	}
	var required []Ref
	if front != nil {
		// A bad requirement is reported with the front matter.
		required, _ = front.Requires()
	}
	for _, link := range t.outsideLinks() {
		if !slices.ContainsFunc(required, func(ref Ref) bool { return ref.Name == link.Sibling }) {
			problems = append(problems, link)
		}
	}
	return problems
}

// maxLinkSearch bounds the Markdown parsed for advice, since the parser's time
// is not linear on every input.
const maxLinkSearch = 512 << 10

// Skills also name a sibling's instructions in a code span.
var siblingMainFile = lazy.Pattern(`^(\.\./)+[^/\s]+/SKILL\.md$`)

// outsideLinks reports the first link to each place outside the skill.
func (t *Tree) outsideLinks() Problems {
	var links Problems
	seen := map[string]bool{}
	budget := maxLinkSearch
	for _, file := range t.files {
		if !strings.HasSuffix(file.Path, ".md") || len(file.Data) > budget || !bytes.Contains(file.Data, []byte("../")) {
			continue
		}
		budget -= len(file.Data)
		for _, target := range linkTargets(file.Data) {
			outside, leaves := strings.CutPrefix(path.Join(slash.Parent(file.Path), target), "../")
			if !leaves || strings.Contains(target, "://") || seen[outside] {
				continue
			}
			seen[outside] = true
			before, _, _ := bytes.Cut(file.Data, []byte(target))
			link := Problem{Weight: Advice, ForAuthor: true, File: file.Path, Line: 1 + bytes.Count(before, []byte("\n")),
				Message: fmt.Sprintf("the link %q leaves the skill", excerpt(target)), Fix: "move that file into the skill"}
			if folder, _, inFolder := strings.Cut(outside+trailingSlash(target), "/"); inFolder {
				link.Sibling, _ = ParseName(folder)
			}
			if link.Sibling != "" {
				link.Fix = fmt.Sprintf(`require %s in metadata["skillpkg.requires"], or %s`, link.Sibling, link.Fix)
			}
			links = append(links, link)
		}
	}
	return links
}

func trailingSlash(target string) string { return target[len(strings.TrimRight(target, "/")):] }

func linkTargets(markdown []byte) []string {
	var targets []string
	document := goldmark.DefaultParser().Parse(text.NewReader(markdown))
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Link:
			targets = append(targets, string(node.Destination))
		case *ast.Image:
			targets = append(targets, string(node.Destination))
		case *ast.CodeSpan:
			if span, ok := node.FirstChild().(*ast.Text); ok && siblingMainFile().Match(span.Value(markdown)) {
				targets = append(targets, string(span.Value(markdown)))
			}
		}
		return ast.WalkContinue, nil
	})
	return targets
}
