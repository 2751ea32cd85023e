package agent

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"skillpkg/skill"
)

const weatherConfig = `{
  "name": "Weather_Query", "version": 1.10, "description": "Looks up: the weather 🌦",
  "channels": ["qq"], "tools": ["get_weather", {"name": "forecast"}],
  "env": {"UNITS": "metric", "DAYS": 3, "KEY": null}, "security": {"scan": false}
}`

func TestReadConfig(t *testing.T) {
	want := &Config{"Weather_Query", "Looks up: the weather 🌦", "1.10", []string{"qq"}, []string{"get_weather", "forecast"},
		map[string]string{"UNITS": "metric", "DAYS": "3", "KEY": ""}}
	for _, saved := range []string{weatherConfig, "\ufeff" + strings.ReplaceAll(weatherConfig, "\n", "\r\n")} {
		if got, err := ReadConfig(newFixture(t, files{configFile: saved}).root); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v", got, err)
		}
	}
	for _, other := range []files{
		nil, {"config.json/x": ""}, {configFile: "// notes"}, {configFile: "[]"}, {configFile: `{"name": "a", "version": "1"}`},
		{configFile: `{"env": {"A": "b"}}`}, {configFile: `{"name": "a", "env": "production"}`},
	} {
		if got, err := ReadConfig(newFixture(t, other).root); got != nil || err != nil {
			t.Errorf("%v: got %+v, %v", other, got, err)
		}
	}
}

func TestFaultyConfig(t *testing.T) {
	for fields, want := range map[string]string{
		`"channels": "qq"`:                          `"channels" is not a list`,
		`"channels": [], "tools": ["a", {}]`:        `item 2 of "tools"`,
		`"channels": [], "env": ["A"]`:              `"env" is not a map`,
		`"channels": [], "env": {"A=B": ""}`:        "cannot be a variable's name",
		`"channels": [], "env": {"A": {"b": true}}`: "does not have text",
	} {
		if _, err := parseConfig([]byte(`{"name": "a", ` + fields + "}")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", fields, err)
		}
	}
}

// convert writes the folder's SKILL.md, which must pass strict validation.
func (f *fixture) convert(dir string) *skill.FrontMatter {
	f.Helper()
	text, err := SkillFromConfig(f.path(dir))
	f.must(err)
	tree, err := skill.NewTree([]skill.File{{Path: skillFile, Data: text}})
	f.must(err)
	front, problems := skill.Validate(tree, "")
	if slices.ContainsFunc(problems, func(p skill.Problem) bool { return p.Weight != skill.Advice }) {
		f.Fatalf("%v in\n%s", problems, text)
	}
	return front
}

func TestSkillFromConfig(t *testing.T) {
	f := newFixture(t, files{
		"weather/config.json": weatherConfig, "weather/requirements.txt": "", "weather/scripts/look up.py": "",
		"weather/scripts/__init__.py": "", "weather/md_files/zh/README.md": "",
	})
	front := f.convert("weather")
	_, env := Needs(front)
	if got := fmt.Sprint(front.Get("name").Text(), "|", front.Description(), "|", front.StatedVersion(), env); got != "weather|Looks up: the weather 🌦|1.10[DAYS KEY UNITS]" {
		t.Errorf("got %s", got)
	}
	body := string(front.Body())
	for part, want := range map[string]bool{
		"`get_weather`": true, "`forecast`": true, "(requirements.txt)": true, "(scripts/look%20up.py)": true,
		"(md_files/zh/README.md)": true, "__init__": false, "metric": false,
	} {
		if strings.Contains(body, part) != want {
			t.Errorf("%q should be there: %v, in\n%s", part, want, body)
		}
	}
}

func configJSON(t testing.TB, name, description string) string {
	data, err := json.Marshal(map[string]string{"name": name, "description": description})
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestConvertedNames(t *testing.T) {
	long := strings.Repeat("é", skill.MaxNameLength)
	for name, want := range map[string]string{"Weather_Query": "weather-query", "天气 查询": "天气-查询", "1e3": "1e3", "no": "no", "?": "my-folder", long: long, long + "x": long} {
		f := newFixture(t, files{"My_Folder/config.json": configJSON(t, name, "d")})
		if got := f.convert("My_Folder").Get("name").Text(); got != want {
			t.Errorf("%q: got %q", name, got)
		}
	}
}

func TestSkillFromBadConfig(t *testing.T) {
	for content, want := range map[string]string{"{\n,": "line 2", `{"name": "a"}`: `"description"`, `{"tools": 1}`: "not a list"} {
		if _, err := SkillFromConfig(newFixture(t, files{configFile: content}).root); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v", content, err)
		}
	}
	if _, err := SkillFromConfig(t.TempDir()); err == nil || !strings.Contains(err.Error(), "has no config.json") {
		t.Errorf("got %v", err)
	}
}

func FuzzDescriptionStaysText(f *testing.F) {
	for _, seed := range []string{
		"no", "1.10", "null", "a: b # c", `say "hi"`, `it's "so" \n`, "a\n---\nname: b", "-----", "[a]", "*a", "\x00\u2028\ufeff\uffff",
		strings.Repeat("é", skill.MaxDescriptionLength), strings.Repeat("é", skill.MaxDescriptionLength+1),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, description string) {
		want := []rune(oneLine(description))
		if !utf8.ValidString(description) || len(want) == 0 || strings.Contains(description, "$ROOT") {
			return
		}
		got := newFixture(t, files{"a/config.json": configJSON(t, "a", description)}).convert("a").Description()
		if got != strip(string(want[:min(len(want), skill.MaxDescriptionLength)])) {
			t.Errorf("%q became %q", description, got)
		}
	})
}

func FuzzParseConfig(f *testing.F) {
	f.Add([]byte(weatherConfig))
	f.Add([]byte(`{"name": "", "channels": [null], "env": {"": 1}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		config, err := parseConfig(data)
		if config != nil && (err != nil || slices.Contains(config.Channels, "") || slices.Contains(config.Tools, "")) {
			t.Errorf("got %+v, %v", config, err)
		}
	})
}

func TestNeeds(t *testing.T) {
	for fields, want := range map[string]string{
		"name: a":                "[] []",
		"requires: [jq, jq, gh]": "[jq gh] []",
		"requires: [a]\nmetadata: {requires: {env: [KEY]}}":                                              "[] [KEY]",
		"metadata: {requires: [a], clawdbot: {requires: {bins: [b]}}}":                                   "[b] []",
		"metadata: {clawdbot: {requires: [a]}, qwenpaw: {requires: [b]}, openclaw: {emoji: x}}":          "[b] []",
		"metadata: {qwenpaw: {requires: [a]}, openclaw: {requires: {bins: [b], env: [C], skills: [d]}}}": "[b] [C]",
	} {
		parsed, _ := skill.ParseFrontMatter([]byte(front(fields)))
		if got := fmt.Sprint(Needs(parsed)); got != want {
			t.Errorf("%s: got %s", fields, got)
		}
	}
}
