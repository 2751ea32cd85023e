package lockfile

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"skillpkg/skill"
)

func setSkill(text string) func(*Editor) {
	return func(e *Editor) { e.SetSkill(must(skill.ParseRef(text))) }
}

func removeSkill(name skill.Name) func(*Editor) { return func(e *Editor) { e.RemoveSkill(name) } }

func addAgent(e *Editor) { e.AddToList("agents", "z") }

func addRule(e *Editor) { e.AddRule(Rule{Namespace: "z.io", Unsigned: true}) }

func removeRule(namespace string) func(*Editor) {
	return func(e *Editor) { e.RemoveRules(func(r Rule) bool { return r.Namespace == namespace }) }
}

func ruleText(namespace string) string {
	return "[[trust]]\nnamespace = \"" + namespace + "\"\nunsigned = true\n"
}

var edits = []struct {
	name, before string
	edit         func(*Editor)
	after        string
}{
	{"new file", "", setSkill("r.io/pdf@^1"), "[skills]\npdf = \"r.io/pdf@^1\"\n"},
	{"no final newline", "agents = []", setSkill("r.io/pdf"), "agents = []\n\n[skills]\npdf = \"r.io/pdf\"\n"},
	{"after the last skill", "[skills]\n  a = '1' # why\n\n# trust\n" + ruleText("a.io"), setSkill("r.io/pdf"),
		"[skills]\n  a = '1' # why\n  pdf = \"r.io/pdf\"\n\n# trust\n" + ruleText("a.io")},
	{"empty spaced table", "[ skills ] # none", setSkill("r.io/pdf"), "[ skills ] # none\npdf = \"r.io/pdf\"\n"},
	{"replace", "[skills]\n\"pdf\"\t=  '''1'''  # why\n", setSkill("r.io/pdf"), "[skills]\n\"pdf\"\t=  \"r.io/pdf\"  # why\n"},
	{"other Unicode form", "[skills]\n\"ｐdf\" = '1'\n", setSkill("r.io/pdf"), "[skills]\n\"ｐdf\" = \"r.io/pdf\"\n"},
	{"plugin in another Unicode form", "[plugins]\n\"ｐdf\" = '1'\n", removeSkill("pdf"), "[plugins]\n"},
	{"key that needs quotes", "[skills]\n", setSkill("a.b=./x"), "[skills]\n\"a.b\" = \"./x\"\n"},
	{"dotted keys", "skills.a = '1'\n[registries]\n", setSkill("r.io/pdf"), "skills.a = '1'\nskills.pdf = \"r.io/pdf\"\n[registries]\n"},
	{"inline table", "skills = { a = '1' }\n", setSkill("r.io/pdf"), "skills = { a = '1', pdf = \"r.io/pdf\" }\n"},
	{"remove", "[skills]\n# kept\na = '1' # goes\nb = '2'", removeSkill("a"), "[skills]\n# kept\nb = '2'"},
	{"remove what is absent", "[skills]\na = '1'\n", removeSkill("b"), "[skills]\na = '1'\n"},
	{"remove first inline", "skills = { a = '1', b = '2' }", removeSkill("a"), "skills = { b = '2' }"},
	{"remove last inline", "skills = { a = '1', b = '2' }", removeSkill("b"), "skills = { a = '1' }"},
	{"remove inline on its own line", "skills = {\n  a = '1', # goes\n  b = '2',\n}", removeSkill("a"), "skills = {\n  b = '2',\n}"},
	{"first top-level key", "# title\n\n# about\n[skills]\n", addAgent, "# title\n\nagents = [\"z\"]\n\n# about\n[skills]\n"},
	{"further top-level key", "dirs = []\n[skills]\n", addAgent, "dirs = []\nagents = [\"z\"]\n[skills]\n"},
	{"empty list", "agents = [] # none\n", addAgent, "agents = [\"z\"] # none\n"},
	{"list", "agents = [ 'a#' ]\n", addAgent, "agents = [ 'a#', \"z\" ]\n"},
	{"list with a final comma", "agents = ['a',]\n", addAgent, "agents = ['a', \"z\"]\n"},
	{"list over lines", "agents = [ # all\n    'a' # it's ]\n]\n", addAgent, "agents = [ # all\n    'a', # it's ]\n    \"z\",\n]\n"},
	{"list that closes on its last line", "agents = ['a',\n  'b']\n", addAgent, "agents = ['a',\n  'b', \"z\"]\n"},
	{"empty list over lines", "agents = [\n]\n", addAgent, "agents = [\n  \"z\",\n]\n"},
	{"rule", "[skills]\n", addRule, "[skills]\n\n" + ruleText("z.io")},
	{"rule in an inline list", "trust = []\n", addRule, "trust = [{ namespace = \"z.io\", unsigned = true }]\n"},
	{"remove a rule", ruleText("a.io") + "\n" + ruleText("b.io") + "\n# mine\n[skills]\n", removeRule("b.io"), ruleText("a.io") + "\n# mine\n[skills]\n"},
}

func TestEdits(t *testing.T) {
	for _, c := range edits {
		for form, save := range map[string]func(string) string{"plain": strings.Clone, "CRLF": crlf, "BOM": withBOM} {
			if form == "CRLF" && !strings.Contains(c.before, "\n") {
				continue
			}
			editor := Edit([]byte(save(c.before)))
			c.edit(editor)
			if got, err := editor.Bytes(); string(got) != save(c.after) {
				t.Errorf("%s, %s: %v\ngot  %q\nwant %q", c.name, form, err, got, save(c.after))
			}
		}
	}
}

func TestEditOfUTF16GivesUTF8(t *testing.T) {
	editor := Edit([]byte(utf16LE("# é\r\n")))
	addAgent(editor)
	if got := string(must(editor.Bytes())); got != "# é\r\nagents = [\"z\"]\r\n" {
		t.Errorf("got %q", got)
	}
}

func TestEditOfUnreadableManifest(t *testing.T) {
	for text, want := range map[string]string{
		"agents = 1":           ":1: a list",
		"agents = 'a'":         ":1: a list",
		"\n[skills":            ":2:",
		"<<<<<<< HEAD\n":       "conflict markers",
		"[Skills]\na = '1'\n":  `:1: unknown key "Skills"`,
		"[skills]\nb = '^x.y'": ":2:",
	} {
		editor := Edit([]byte(text))
		addAgent(editor)
		editor.RemoveSkill("a")
		_, err := editor.Bytes()
		wantError(t, err, want)
	}
	editor := Edit([]byte("trust = [{ namespace = 'a.io', unsigned = true }]"))
	removeRule("a.io")(editor)
	_, err := editor.Bytes()
	wantError(t, err, "write each as a [[trust]] table")
}

// typedManifest draws a manifest in any of the ways that TOML can spell one.
func typedManifest(t *rapid.T) string {
	pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "spelling") }
	comments := 0
	gap := func() string {
		comments++
		return pick("", "\n", fmt.Sprintf("# note %d: \"[x]\" = '\n", comments))
	}
	top := gap() + pick("", "agents = []\n", "agents=['a']\n", "agents = [\n'a', # 'x',\n\"b\"\n]\n", "agents = [\"\"\"a\"\"\",\n]\n") + gap()
	var pairs []string
	for _, name := range rapid.SliceOfDistinct(rapid.SampledFrom([]string{"a", "b", "c"}), rapid.ID).Draw(t, "skills") {
		pairs = append(pairs, fmt.Sprintf(pick("%s", `"%s"`, "'%s'"), name)+pick("=", " = ", "\t= ")+pick(`"^1"`, "'r.io/x'", "'''\n./a#b'''"))
	}
	tables := []string{pick("", "[registries]\n", "[registries]\ndefault = 'r.io'\n"), pick("", ruleText("a.io")), pick("", ruleText("b.io"))}
	switch pick("table", "dotted", "inline", "inline over lines") {
	case "table":
		table := pick("[skills]\n", " [ \"skills\" ] # x\n")
		for _, pair := range pairs {
			table += gap() + pick("", "  ") + pair + pick("\n", " # x\n")
		}
		tables = append(tables, table)
	case "dotted":
		for _, pair := range pairs {
			top += pick("skills.", "skills . ") + pair + "\n"
		}
	case "inline":
		top += "skills = {" + strings.Join(pairs, pick(",", " , ")) + pick("}\n", " }\n")
	default:
		top += "skills = {\n" + strings.Join(pairs, pick(",\n", ", # x,\n", " # x\n, ")) + pick("\n}\n", "}\n", " # x\n}\n")
	}
	switch pick("none", "tables", "one table", "dotted", "inline") {
	case "tables":
		tables = append(tables, "[options.a] # x\nkeep = [\n'k', # x\n]\n"+gap()+"enabled = false\n", "[options.'b']\nagents = []\n")
	case "one table":
		tables = append(tables, "[options]\na.keep = ['k']\n"+gap()+"b = { enabled = false, agents = ['x'] }\n")
	case "dotted":
		top += "options.a.keep = ['k']\noptions.b = { enabled = true }\n"
	case "inline":
		top += "options = { a.keep = ['k'], a.enabled = false, b = { agents = [] } }\n"
	}
	for _, table := range rapid.Permutation(tables).Draw(t, "order") {
		top += gap() + table
	}
	return strings.TrimSuffix(top, pick("", "\n"))
}

// drawEdit applies one edit to the editor, and its meaning to the manifest.
func drawEdit(t *rapid.T, e *Editor, m *Manifest) {
	name := rapid.SampledFrom([]skill.Name{"a", "b", "c", "技能", "x.y"}).Draw(t, "name")
	text := rapid.String().Draw(t, "text")
	switch rapid.IntRange(0, 13).Draw(t, "edit") {
	case 0:
		ref := must(skill.ParseRefFor(name, rapid.SampledFrom([]string{"r.io/p@>=1 <2", "github:o/r/s#ref=a/b", `./it's "here"`, "oci:v/p:latest"}).Draw(t, "ref")))
		e.SetSkill(ref)
		m.Skills[name] = ref
	case 1:
		e.RemoveSkill(name)
		delete(m.Skills, name)
	case 2:
		e.AddToList("agents", text, "z")
		m.Agents = append(m.Agents, text, "z")
	case 3:
		e.SetText("workspace", text)
		m.Workspace = text
	case 4:
		e.SetRegistry("default", "z.io/skills")
		m.Registries["default"] = "z.io/skills"
	case 5:
		rule := rapid.SampledFrom([]Rule{{Namespace: "a.io", Key: "-----BEGIN\nAA==\n-----END\n"}, {Namespace: "z.io", Issuer: "i", Subject: "s" + text}}).Draw(t, "rule")
		e.AddRule(rule)
		m.Trust = append(m.Trust, rule)
	case 6:
		removeRule("a.io")(e)
		m.Trust = append([]Rule(nil), slices.DeleteFunc(m.Trust, func(r Rule) bool { return r.Namespace == "a.io" })...)
	case 7:
		exception := Exception{Skill: name, Rule: "rule" + text, Files: digest("a")}
		e.RemoveExceptions(func(Exception) bool { return true })
		e.AddException(exception)
		m.Exceptions = []Exception{exception}
	case 8:
		e.SetList("channels", []string{text})
		m.Channels = []string{text}
	default:
		drawOptionsEdit(t, e, m, name)
	}
}

// meaning replaces each reference with its text, since ranges hold functions.
func meaning(m *Manifest) (Manifest, map[skill.Name]string) {
	rest, refs := *m, map[skill.Name]string{}
	for name, ref := range m.Skills {
		refs[name] = ref.String()
	}
	rest.Skills = nil
	if len(rest.Options) == 0 {
		rest.Options = nil
	}
	return rest, refs
}

func TestEditChangesNothingElse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		before := typedManifest(t)
		windows := rapid.Bool().Draw(t, "CRLF") && strings.Contains(before, "\n")
		if windows {
			before = crlf(before)
		}
		want, editor := must(ParseManifest([]byte(before))), Edit([]byte(before))
		for range rapid.IntRange(1, 8).Draw(t, "edits") {
			drawEdit(t, editor, want)
		}
		data, err := editor.Bytes()
		if err != nil {
			t.Fatalf("%v\nbefore:\n%s\nafter:\n%s", err, before, editor.text)
		}
		after := string(data)
		gotRest, gotRefs := meaning(must(ParseManifest(data)))
		if wantRest, wantRefs := meaning(want); !reflect.DeepEqual(gotRest, wantRest) || !reflect.DeepEqual(gotRefs, wantRefs) {
			t.Fatalf("want %+v %v\nbefore:\n%s\nafter:\n%s", wantRest, wantRefs, before, after)
		}
		if strings.Count(after, "# note ") != strings.Count(before, "# note ") || windows && strings.Count(after, "\n") != strings.Count(after, "\r\n") {
			t.Fatalf("a comment or a line end changed:\n%q\n%q", before, after)
		}
	})
}

func FuzzEdit(f *testing.F) {
	for _, c := range edits {
		f.Add(c.before, "pdf")
	}
	f.Add(string(golden(ManifestName)), "ocr")
	f.Fuzz(func(t *testing.T, text, typed string) {
		name, nameErr := skill.ParseName(typed)
		before, err := ParseManifest([]byte(text))
		editor := Edit([]byte(text))
		addAgent(editor)
		addRule(editor)
		editor.RemoveSkill(name)
		editor.SetRegistry("z", "z.io")
		data, editErr := editor.Bytes()
		if err != nil || nameErr != nil {
			return
		}
		if editErr != nil {
			t.Fatalf("%v\n%s", editErr, editor.text)
		}
		after := must(ParseManifest(data))
		delete(before.Skills, name)
		if len(after.Skills) != len(before.Skills) || !slices.Equal(after.Agents, append(before.Agents, "z")) || len(after.Trust) != len(before.Trust)+1 {
			t.Fatalf("got\n%s", data)
		}
	})
}
