package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"skillpkg/internal/atomicfs"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

func (f *fixture) commit(target Target, present []Installed, removed ...skill.Name) {
	f.Helper()
	session, err := target.Begin(f.Context(), nil)
	f.must(err)
	defer session.Close()
	_, err = session.Commit(present, removed)
	f.must(err)
}

func (f *fixture) entries() string {
	var register struct{ Skills json.RawMessage }
	f.must(json.Unmarshal([]byte(f.read("p/skill.json")), &register))
	var compact bytes.Buffer
	f.must(json.Compact(&compact, register.Skills))
	return compact.String()
}

func TestCommit(t *testing.T) {
	const (
		ours     = `"source":"customized","installed_from":"skillpkg"`
		fresh    = `{"enabled":true,"channels":["all"],` + ours + `}`
		defaults = `{"name": "pdf", "channels": ["qq"], "env": {"KEY": "default", "DPI": 300}, "security": {"scan": false}}`
	)
	for name, c := range map[string]struct {
		before, config string
		isNew          bool
		channels       []string
		after          string // "" when nothing may be written
	}{
		"new":                 {isNew: true, after: fresh},
		"entry was lost":      {after: fresh},
		"entry is junk":       {before: `true`, after: fresh},
		"new with channels":   {isNew: true, channels: []string{"qq", "discord"}, after: `{"enabled":true,"channels":["qq","discord"],` + ours + `}`},
		"unchanged":           {before: `{"enabled":true}`},
		"switched off":        {before: `{"enabled":false}`},
		"user's channels":     {before: `{"enabled":true,"channels":["qq"]}`},
		"channels reordered":  {before: `{"enabled":true,"channels":["qq","console"]}`, channels: []string{"console", "qq"}},
		"channels change":     {before: `{"enabled":false,"channels":["qq"],"x":1}`, channels: []string{"all"}, after: `{"enabled":false,"channels":["all"],"x":1}`},
		"found after a crash": {before: `{"enabled":false,"channels":["all"],"source":"builtin"}`, isNew: true, after: fresh},
		"switched off after a commit that was not recorded": {before: `{"enabled":false,` + ours + `}`, isNew: true},
		"adopted, with the user's settings":                 {before: `{"enabled":false,"config":{"KEY":"mine"}}`, isNew: true},
		"defaults":                                          {config: defaults, isNew: true, after: `{"enabled":true,"channels":["qq"],` + ours + `,"config":{"DPI":"300","KEY":"default"}}`},
		"flag over defaults": {config: `{"name": "pdf", "channels": ["qq"]}`, channels: []string{"mqtt"},
			after: `{"enabled":true,"channels":["mqtt"],` + ours + `}`},
		"user over defaults": {before: `{"enabled":true,"channels":["all"],"config":{"KEY":""}}`, config: defaults,
			after: `{"enabled":true,"channels":["all"],"config":{"KEY":"","DPI":"300"}}`},
		"config is no map": {before: `{"enabled":true,"config":"mine"}`, config: defaults},
		"damaged defaults": {config: `{"name": "pdf", "channels": "qq"}`, after: fresh},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, files{"p/skill.json": emptyRegister, "p/skills/pdf/SKILL.md": "", "p/skills/pdf/config.json": c.config})
			if c.before != "" {
				f.write(files{"p/skill.json": registerWith(`"pdf":` + c.before)})
			}
			original := f.read("p/skill.json")
			target := f.target(Selection{Agents: []string{"qwenpaw"}, Channels: c.channels})
			present := []Installed{installed(target, "pdf")}
			present[0].New = c.isNew
			if pending, err := target.Pending(present); pending != (c.after != "") || err != nil {
				t.Errorf("pending is %v, %v", pending, err)
			}
			f.commit(target, present)
			if c.after == "" && f.read("p/skill.json") != original || c.after != "" && f.entries() != `{"pdf":`+c.after+`}` {
				t.Errorf("got %s\nwant %s", f.entries(), c.after)
			}
			f.readOnly()
			f.commit(target, present)
		})
	}
}

func TestCommitKeepsWhatIsNotOurs(t *testing.T) {
	const original = `{
  "z<&>": "\ud800 \u00e9 技能",
  "\u0061": [
    123456789012345678901234567890,
    1.10
  ],
  "skills": {
    "theirs": {
      "enabled": false
    },
    "pdf": {
      "config": {
        "KEY": "secret"
      },
      "channels": [
        "qq"
      ],
      "enabled": false
    }
  },
  "version": 99999999999999999998
}
`
	want := strings.NewReplacer(`"qq"`, `"discord"`, "9998", "9999").Replace(original)
	for _, saved := range []string{original, "\ufeff" + strings.ReplaceAll(original, "\n", "\r\n")} {
		f := newFixture(t, files{"p/skill.json": saved})
		f.commit(f.target(Selection{Agents: []string{"qwenpaw"}, Channels: []string{"discord"}}), []Installed{{Name: "pdf", Upgraded: true}})
		if got := f.read("p/skill.json"); got != want {
			t.Errorf("got\n%s", got)
		}
	}
}

func TestCommitCreatesTheRegister(t *testing.T) {
	f := newFixture(t, nil)
	start := time.Now().UnixMilli()
	target := f.target(global(only("qwenpaw")))
	f.commit(target, []Installed{installed(target, "pdf")})
	var got struct {
		Schema  string `json:"schema_version"`
		Version int64
		Skills  map[string]struct{ Enabled bool }
	}
	f.must(json.Unmarshal([]byte(f.read("h/.qwenpaw/workspaces/default/skill.json")), &got))
	if got.Schema != registerSchema || got.Version < start || !got.Skills["pdf"].Enabled {
		t.Errorf("got %+v", got)
	}
}

func TestRemovalDropsOnlyEntriesWithoutAFolder(t *testing.T) {
	f := newFixture(t, files{"p/skill.json": registerWith(`"gone":{},"kept":{},"theirs":{},"gone":{}`), "p/skills/kept/SKILL.md": ""})
	f.commit(f.complete(Selection{}).TargetAt(f.path("p/skills")), nil, "gone", "kept", "never")
	if got := f.entries(); got != `{"kept":{},"theirs":{}}` {
		t.Errorf("got %s", got)
	}
}

func TestUnparsableRegisterIsLeftAlone(t *testing.T) {
	for _, content := range []string{"", "{", "[]", "null", "{} {}", `{"skills": []}`, `{"skills": null}`, "{\"a\": \"\xff\"}", `{"schema_version": "skill-pool-manifest.v1"}`} {
		f := newFixture(t, files{"p/skill.json": content, "p/skills/a/SKILL.md": ""})
		target := f.target(only("qwenpaw"))
		_, pendingErr := target.Pending(nil)
		_, beginErr := target.Begin(t.Context(), nil)
		visibleErr := f.visible(View{Selection: only("qwenpaw")})[0].Err
		for _, err := range []error{pendingErr, beginErr, visibleErr} {
			if !report.Is(err, report.Host) || f.read("p/skill.json") != content {
				t.Errorf("%q: %v", content, err)
			}
		}
		if hostMustWait(f) {
			t.Errorf("%q: the lock was kept", content)
		}
	}
}

func hostMustWait(f *fixture) bool {
	ctx, cancel := context.WithCancel(f.Context())
	defer cancel()
	release, err := atomicfs.Lock(ctx, f.path("p/.skill.json.lock"), cancel)
	if err == nil {
		release()
	}
	return errors.Is(err, context.Canceled)
}

func TestSessionSharesTheHostsLock(t *testing.T) {
	f := newFixture(t, files{"p/skill.json": emptyRegister})
	release, err := atomicfs.Lock(t.Context(), f.path("p/.skill.json.lock"), nil)
	f.must(err)
	session, err := f.target(only("qwenpaw")).Begin(t.Context(), func() {
		f.write(files{"p/skill.json": registerWith(`"meanwhile":{}`)})
		release()
	})
	f.must(err)
	_, err = session.Commit([]Installed{{Name: "pdf"}}, nil)
	f.must(err)
	if !strings.Contains(f.entries(), "meanwhile") || !hostMustWait(f) {
		t.Errorf("the lock did not cover the read and the write: %s", f.entries())
	}
	session.Close()
	session.Close()
	if hostMustWait(f) {
		t.Error("the lock was kept")
	}
}

func TestFailedCommitCanBeRepeated(t *testing.T) {
	f := newFixture(t, files{"p/agent.json": "{}"})
	session, err := f.target(only("qwenpaw")).Begin(t.Context(), nil)
	f.must(err)
	defer session.Close()
	f.write(files{"p/skill.json/in-the-way": ""})
	if _, err := session.Commit([]Installed{{Name: "pdf"}}, nil); err == nil {
		t.Fatal("a folder was replaced")
	}
	f.must(os.RemoveAll(f.path("p/skill.json")))
	_, err = session.Commit([]Installed{{Name: "pdf"}}, nil)
	f.must(err)
	if !strings.Contains(f.entries(), "pdf") {
		t.Errorf("got %s", f.entries())
	}
}

func TestOtherAgentsWriteNothing(t *testing.T) {
	f := newFixture(t, files{astrBotConfig: "{}", "p/data/skills.json": "{}", moFoxConfig: ""})
	f.readOnly()
	for _, id := range []string{"codex", "astrbot", "neo-mofox"} {
		f.commit(f.target(only(id)), []Installed{{Name: "pdf", New: true}}, "old")
	}
}

func FuzzObject(f *testing.F) {
	for _, seed := range []string{emptyRegister, `{"a":1,"a":{"b":[]}}`, ` { "\ud800" : 1e999 , "":null } `, `[]`, `{"a"`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		members, err := parseObject(data)
		if err != nil {
			return
		}
		var before, after bytes.Buffer
		if err := errors.Join(json.Compact(&before, data), json.Compact(&after, members.json())); err != nil || !bytes.Equal(before.Bytes(), after.Bytes()) {
			t.Errorf("%q became %q: %v", data, members.json(), err)
		}
	})
}
