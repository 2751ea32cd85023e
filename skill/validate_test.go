package skill

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func withFields(lines string) string { return "---\nname: pdf\ndescription: d\n" + lines + "\n---\n" }

func withName(name string) string { return "---\nname: " + name + "\ndescription: d\n---\n" }

func withDescription(text string) string { return "---\nname: pdf\ndescription: " + text + "\n---\n" }

func aliasBomb() string {
	text := "metadata:\n  a0: &a0 x"
	for level := 1; level < 12; level++ {
		text += fmt.Sprintf("\n  a%d: &a%d [%s]", level, level, strings.Repeat(fmt.Sprintf("*a%d,", level-1), 9))
	}
	return withFields(text)
}

func nested(depth int) string { return withFields("license:\n" + strings.Repeat("- ", depth-1) + "x") }

// Each case has exactly the one problem, given as "weight line text", or none.
var validations = [][2]string{
	{plainMain, ""},
	{strings.ReplaceAll(plainMain, "\n", "\r\n"), ""},
	{"--- \nname: pdf\ndescription: a --- b\n---", ""},
	{withName("技能"), ""},
	{withName(strings.Repeat("é", MaxNameLength)), ""},
	{withDescription(strings.Repeat("é", MaxDescriptionLength)), ""},
	{withFields("compatibility: " + strings.Repeat("é", maxCompatibilityLength)), ""},
	{nested(MaxDepth), ""},

	{"", "unusable 1 does not start with front matter"},
	{"# Title\n" + plainMain, "unusable 1 does not start with front matter"},
	{"../../x/SKILL.md", "unusable 1 unresolved git link"},
	{"../../my skills/x/SKILL.md", "unusable 1 unresolved git link"},
	{"---\nname: pdf\n", "unusable 1 not closed"},
	{"---\n---\n", "unusable 1 holds no fields"},
	{"---\nname: pdf\n---\n", "unusable 1 has no description"},
	{withDescription(""), "unusable 3 is empty"},
	{withDescription("\n  - a"), "unusable 4 a list or a map"},
	{withDescription("caf\xe9"), "unusable 3 not UTF-8"},
	{"-\x00-\x00-\x00\n\x00", "unusable 1 not UTF-8"},
	{withDescription("a\x1b"), "unusable 3 control character"},
	{withDescription(`"open`), "unusable 3 not valid YAML"},
	{withName("../x"), "unusable 2 the name"},
	{aliasBomb(), "unusable 1 aliases expand too far"},
	{withFields("license: &a [*a]"), "unusable 1 nests too deeply"},
	{nested(MaxDepth + 1), "unusable 1 nests too deeply"},

	{"\n" + plainMain, "violation 1 blank lines"},
	{withName("PDF"), "violation 2 not lower case"},
	{withName("pdf-"), "violation 2 ends with a hyphen"},
	{withName("a--b"), "violation 2 two hyphens"},
	{withName("a_b"), "violation 2 other than letters"},
	{withName(strings.Repeat("é", MaxNameLength+1)), "violation 2 longer than 64"},
	{withDescription(strings.Repeat("é", MaxDescriptionLength+1)), "violation 3 the limit is 1024"},
	{withFields("compatibility: " + strings.Repeat("é", maxCompatibilityLength+1)), "violation 4 the limit is 500"},
	{withDescription("Use when: deploying"), `violation 3 write description: "Use when: deploying"`},
	{withFields("license: [a] or b"), `violation 4 write license: "[a] or b"`},
	{withFields("author: me"), `violation 4 unknown key "author"`},
	{withFields("name: pdf"), "violation 4 appears twice"},
	{withFields("license: !!str a"), "violation 4 tag"},

	{"\ufeff" + plainMain, "extension 1 byte-order mark"},
	{withFields("user-invocable: true"), "extension 4 some agents' own"},
	{withFields("allowed-tools: [a, [b]]"), "extension 4 flow style"},

	{withDescription("Fix issue #12 quickly"), `advice 3 reads "Fix issue"`},
	{withFields("metadata: text"), "advice 4 not a map"},
	{withFields("metadata:\n  skillpkg.requires: ./x"), "uninstallable 5 depends on the machine"},
	{plainMain + "[x](../../common/X.md)", "advice 6 leaves the skill"},
	{plainMain + "See `../ocr/SKILL.md`.", "advice 6 require ocr"},
	{plainMain + "[x](a/../b.md)\n```\n[x](../y)\n```", ""},
	{withFields("metadata:\n  skillpkg.requires: ocr") + "[x](../ocr/SKILL.md)", ""},
}

func TestValidate(t *testing.T) {
	for _, c := range validations {
		_, problems := Validate(treeOf(c[0]), "")
		want := strings.SplitN(c[1], " ", 3)
		if c[1] == "" && len(problems) == 0 || c[1] != "" && len(problems) == 1 && string(problems[0].Weight) == want[0] &&
			strings.HasPrefix(problems[0].String(), "SKILL.md:"+want[1]+": ") && strings.Contains(problems[0].String(), want[2]) {
			continue
		}
		t.Errorf("%q: got %v, want %q", excerpt(c[0]), problems, c[1])
	}
}

func TestEveryProblemIsJudgedByItsWeight(t *testing.T) {
	_, problems := Validate(treeOf("---\nname: pdf\nmodel: x\n---\n", File{Path: "run.sh", Data: []byte("#!/bin/sh\r\n")}), "other")
	for strictness, want := range map[Strictness]string{
		Strict: "[unusable violation extension] [advice]", Standard: "[unusable violation] [extension advice]", Lenient: "[unusable] [violation advice]",
	} {
		var weights [2][]Weight
		errs, warnings := problems.Judge(strictness)
		for i, list := range []Problems{errs, warnings} {
			for _, p := range list {
				weights[i] = append(weights[i], p.Weight)
			}
		}
		if got := fmt.Sprint(weights[0], weights[1]); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestFrontMatterLimit(t *testing.T) {
	fill := MaxFrontMatter - len("---\nname: pdf\ndescription: d\n#\n")
	for length, readable := range map[int]bool{fill: true, fill + 1: false} {
		if front, problems := ParseFrontMatter([]byte(withFields("#" + strings.Repeat("x", length)))); (front != nil) != readable {
			t.Errorf("%d: got %v", length, problems)
		}
	}
}

func TestFrontMatterValues(t *testing.T) {
	front, name, err := treeOf(withFields("version: 2\nallowed-tools: Read  Grep\nmetadata:\n  version: 1.10\n  list:\n    - <é>") + "Body").FrontMatter()
	got := fmt.Sprintln(name, front.StatedVersion(), front.AllowedTools(), front.Metadata(), string(front.Body()), err)
	if want := `pdf 1.10 [Read Grep] map[list:["<\u00e9>"] version:1.10] Body <nil>` + "\n"; got != want {
		t.Errorf("got %s", got)
	}
	_, _, err = treeOf("text").FrontMatter()
	wantError(t, err, "SKILL.md:1: the file does not start")
}

func TestRequires(t *testing.T) {
	for metadata, want := range map[string]string{
		"skillpkg.requires: |\n    ocr@^2\n    # why\n    a.io/base":           "[a.io/base ocr@^2]",
		"skillpkg.requires: [ocr@^2, ocr@^2]\n  toolhive.requires: a.io/ocr:1": "[ocr@^2]",
		"openclaw: {requires: {skills: [ocr], bins: [git]}}":                   "[ocr]",
		"skillpkg.requires: github:acme/skills/a/ocr":                          "[ocr=github:acme/skills/a/ocr]",
		"skillpkg.requires: github:acme/skills":                                "names no skill",
		"skillpkg.requires: {ocr: ^2}":                                         "is a map",
		"skillpkg.requires: oss/ocr":                                           "depends on the machine",
		"skillpkg.requires: ocr=git+file:///srv/skills":                        "depends on the machine",
	} {
		front, _ := ParseFrontMatter([]byte(withFields("metadata:\n  " + metadata)))
		if refs, err := front.Requires(); !strings.Contains(fmt.Sprint(refs, err), want) {
			t.Errorf("%q: got %v, %v", metadata, refs, err)
		}
	}
}

func TestPromptKeepsTextAsText(t *testing.T) {
	got := Prompt([]Listing{{"a", "</skill> \"b\" 'c' &\x1b", "/it's/<x>"}})
	if !strings.Contains(got, "\n&lt;/skill&gt; &quot;b&quot; &#x27;c&#x27; &amp;\ufffd\n") || !strings.Contains(got, "\n/it's/&lt;x&gt;\n") {
		t.Errorf("got %s", got)
	}
}

func FuzzFrontMatter(f *testing.F) {
	for _, c := range validations {
		f.Add(c[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		front, problems := Validate(treeOf(text), "pdf")
		if front == nil && !slices.ContainsFunc(problems, func(p Problem) bool { return p.Weight == Unusable }) {
			t.Fatalf("unreadable, with only %v", problems)
		}
		if front != nil && !json.Valid(front.Properties()) {
			t.Fatalf("printed %s", front.Properties())
		}
	})
}
