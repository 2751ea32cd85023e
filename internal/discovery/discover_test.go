package discovery

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"skillpkg/internal/plugin"
	"skillpkg/skill"
)

// listingOf reads lines of "PATH [name=N] [text=T] [internal] [broken]" for
// skills, "PATH -> FOLDER" for links, "PATH {JSON" for manifests and "PATH part".
// A skill is named after its folder, and unlike any other, unless it says so.
func listingOf(text string) *Listing {
	l := &Listing{Parts: map[string]bool{}, Manifests: map[string][]byte{}, Links: map[string]string{}, Submodules: map[string]string{}}
	for line := range strings.Lines(strings.TrimSpace(text)) {
		name, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch {
		case strings.HasPrefix(rest, "{"):
			l.Manifests[name] = []byte(rest)
		case strings.HasPrefix(rest, "-> "):
			l.Links[name] = rest[len("-> "):]
		case rest == "part":
			l.Parts[name] = true
		default:
			s := Skill{Path: strings.TrimSuffix(name, "."), Stated: path.Base(name), Identity: name}
			for option := range strings.FieldsSeq(rest) {
				key, value, _ := strings.Cut(option, "=")
				switch key {
				case "name":
					s.Stated = value
				case "text":
					s.Identity = value
				case "internal":
					s.Internal = true
				case "broken":
					s.Stated, s.Fault = "", "it has no front matter"
				}
			}
			l.Skills = append(l.Skills, s)
		}
	}
	slices.SortFunc(l.Skills, func(a, b Skill) int { return strings.Compare(a.Path, b.Path) })
	return l
}

func describe(offers []Offer) string {
	var words []string
	for _, o := range offers {
		words = append(words, fmt.Sprintf("%s=%s", o.Name, o.Path))
	}
	return strings.Join(words, " ")
}

func TestWhatIsOffered(t *testing.T) {
	const agents = ".agents/skills/a\n.claude/skills/a\n.cursor/skills/a\nplugins/p/skills/a\n"
	for title, c := range map[string]struct{ listing, agentDirs, folder, want string }{
		"below a root skill":  {listing: ". name=root\nskills/a\nskills/a/inner", want: "root= a=skills/a"},
		"below a broken one":  {listing: "a broken\na/inner", want: "inner=a/inner"},
		"what is passed over": {listing: "skills/test\nskills/b internal\nskills/c broken\n__tests__/d\nexamples/e\ntemplate", want: "test=skills/test"},
		"only examples":       {listing: "examples/a\nb broken", want: "a=examples/a"},
		"a chosen folder":     {listing: "skills/a\nexamples/b\nexamples-2/c", folder: "examples", want: "b=examples/b"},
		"skills/NAME":         {listing: agents + "skills/a", agentDirs: ".claude/skills", want: "a=skills/a"},
		"the agent's own":     {listing: agents, agentDirs: ".cursor/skills", want: "a=.cursor/skills/a"},
		"several agents":      {listing: agents, agentDirs: ".cursor/skills .claude/skills", want: "a=.agents/skills/a"},
		"a plugin's":          {listing: ".cursor/skills/a\nplugins/p/skills/a", agentDirs: ".claude/skills", want: "a=plugins/p/skills/a"},
		"different plugins":   {listing: "plugins/chat/skills/a\nplugins/mail/skills/a", want: "chat-a=plugins/chat/skills/a mail-a=plugins/mail/skills/a"},
		"a shared skill":      {listing: "plugins/chat/skills/a text=1\nplugins/mail/skills/a text=1", want: "a=plugins/chat/skills/a"},
		"a name in use":       {listing: "plugins/x/skills/a\nplugins/y/skills/a\nskills/x-a", want: "y-a=plugins/y/skills/a x-a=skills/x-a"},
		"unfit names":         {listing: "a name=kit::draw\nb name=kit/web\nc name=aux\nd name=::", want: "kit-draw=a kit-web=b aux-skill=c"},
		"names that fold":     {listing: "a name=PDF\nb name=pdf", want: "PDF=a"},
		"one plugin for two agents": {want: "a=claude/skills/a", listing: `claude/skills/a
			codex/skills/a
			claude/.claude-plugin/plugin.json {"name": "kit"}
			codex/.codex-plugin/plugin.json {"name": "kit"}`},
		"an example that is listed": {want: "a=examples/a c=skills/c", listing: `examples/a
			examples/b
			skills/c
			.claude-plugin/plugin.json {"name": "kit", "skills": "./examples/a"}`},
	} {
		got := describe(Discover(listingOf(c.listing), Scope{Folder: c.folder, AgentDirs: strings.Fields(c.agentDirs)}).All())
		if got != c.want {
			t.Errorf("%s:\ngot  %s\nwant %s", title, got, c.want)
		}
	}
}

func TestNamed(t *testing.T) {
	catalogue := Discover(listingOf(`skills/a
		tests/a
		tests/b
		skills/c name=kit::c
		skills/d broken
		skills/e name=My_Notes
		en/f
		zh/f
		plugins/chat/skills/g
		plugins/mail/skills/g`), Scope{})
	for text, want := range map[string]string{
		"a": "a=skills/a", "b": "b=tests/b", "kit::c": "kit-c=skills/c", "kit-c": "kit-c=skills/c", "c": "kit-c=skills/c", "d": "=skills/d",
		"my notes": "My_Notes=skills/e", "f": "f=en/f f=zh/f", "mail:g": "mail-g=plugins/mail/skills/g", "nothing": "", "::": "",
		"g": "chat-g=plugins/chat/skills/g mail-g=plugins/mail/skills/g",
	} {
		if got := describe(catalogue.Named(text)); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
	if got := describe(catalogue.Matching("*-G")); got != "chat-g=plugins/chat/skills/g mail-g=plugins/mail/skills/g" {
		t.Errorf("the pattern matches %s", got)
	}
}

func TestMarketplace(t *testing.T) {
	entries := []string{
		`{"name": "docs", "source": "./", "strict": false, "skills": ["./skills/pdf", "../outside"]}`,
		`{"name": "everything", "source": "./", "skills": ["./gone"]}`,
		`{"name": "mail", "source": "mail", "hooks": {}}`,
		`{"name": "solo", "source": {"source": "local", "path": "./solo"}}`,
		`{"name": "far", "source": {"source": "git-subdir", "url": "acme/far", "path": "kit", "ref": "main", "sha": "abc"}}`,
		`{"name": "zipped", "source": {"source": "archive", "url": "https://a.io/p.zip", "sha256": "` + strings.Repeat("A", 64) + `"}}`,
		`{"name": "run", "source": {"source": "command", "command": "make"}}`,
		`{"name": "climber", "source": "./a/../.."}`,
		`{"name": "odd", "skills": 3}`,
	}
	catalogue := Discover(listingOf(`skills/pdf
		skills/xlsx
		solo
		lib/mail/skills/send
		lib/mail/more/read
		lib/mail/skills/pdf -> skills/pdf
		lib/mail/.mcp.json part
		lib/mail/.claude-plugin/plugin.json {"name": "other", "skills": "./more"}
		.cursor-plugin/marketplace.json {"plugins": [
		.claude-plugin/marketplace.json {"metadata": {"pluginRoot": "./lib"}, "renames": {"post": "mail"}, "plugins": [`+strings.Join(entries, ",")+`]}`), Scope{})
	for name, want := range map[string]string{
		"docs": "[skills/pdf] [] ", "everything": "[skills/pdf skills/xlsx] [] ", "solo": "[solo] [] ",
		"post":   "[lib/mail/more/read lib/mail/skills/send skills/pdf] [hooks MCP servers] ",
		"far":    "[] [] github:acme/far/kit#ref=abc",
		"zipped": "[] [] https://a.io/p.zip@sha256:" + strings.Repeat("a", 64),
	} {
		plugin := catalogue.Plugin(name)
		if got := fmt.Sprint(plugin.Skills, " ", plugin.LeftBehind, " ", plugin.Elsewhere.Target()); got != want {
			t.Errorf("%s:\ngot  %s\nwant %s", name, got, want)
		}
	}
	if !errors.Is(catalogue.Plugin("run").Refused, plugin.ErrCommandSource) || catalogue.Plugin("climber") != nil {
		t.Error("a command or a path out of the repository was accepted")
	}
	if len(catalogue.Warnings) != 4 || len(catalogue.All()) != 5 {
		t.Errorf("got %s, with the warnings %q", describe(catalogue.All()), catalogue.Warnings)
	}
	if far := catalogue.Plugin("far").in(listingOf("kit/skills/a\nskills/b")); !slices.Equal(far.Skills, []string{"kit/skills/a"}) {
		t.Errorf("in its own repository the plugin has %q", far.Skills)
	}
}

func TestSubmoduleAddresses(t *testing.T) {
	for _, c := range [][3]string{
		{"git+https://a.io/acme/skills", "../other.git", "git+https://a.io/acme/other.git"},
		{"git+git@a.io:acme/skills.git", "../../b/other", "git+git@a.io:b/other"},
		{"git+https://a.io/acme/skills", "https://github.com/b/other.git", "git+https://github.com/b/other"},
		{"git+https://a.io/acme/skills", "ext::sh -c x", ""},
	} {
		listing := &Listing{Submodules: map[string]string{"lib/x": "abc"}, Manifests: map[string][]byte{
			modulesFile: []byte("[submodule \"a\"]\n\tpath = a\n\turl = wrong\n[submodule \"x\"]\r\n\turl = " + c[1] + "\r\n\tpath = lib/x\r\n"),
		}}
		ref, err := Discover(listing, Scope{}).Submodules[0].Reference(skill.Source(c[0]))
		if string(ref.Source) != c[2] || (err != nil) != (c[2] == "") {
			t.Errorf("%s in %s: got %s, %v", c[1], c[0], ref.Source, err)
		}
	}
}
