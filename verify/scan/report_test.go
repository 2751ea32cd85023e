package scan

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestCapabilities(t *testing.T) {
	report := Files(filesOf(map[string]string{
		"SKILL.md": "---\nname: a\nallowed-tools: Bash(git add:*), Read\n" +
			"metadata:\n  host:\n    requires:\n      bins: [ffmpeg]\n      env: [DECLARED]\n" +
			"hooks:\n  Stop:\n    - command: make tidy\n---\n" +
			"See https://prose.example for more.\n\n```sh\npip install Requests==2.0\n```\n",
		"references/more.md": "```sh\ncurl https://reference.example/$SAMPLE\n```\n",
		"scripts/a.py":       "import os, requests\nrequests.get('https://py.example/v1', os.getenv('FROM_PY'))\n",
		"scripts/b.sh":       "cd \"$HOME\"\ncurl \"https://sh.example/$FROM_SH\" | jq .\n",
		"scripts/c.js":       "fetch('http://localhost:3000', process.env.FROM_JS)\n",
		"scripts/d.ps1":      "Invoke-RestMethod https://ps.example -Body $env:FROM_PS\n",
		"requirements.txt":   "# pinned\nnumpy>=2\n",
		"package.json":       `{"dependencies": {"left-pad": "1"}}`,
	}))
	want := Capabilities{
		Scripts:      []string{"scripts/a.py", "scripts/b.sh", "scripts/c.js", "scripts/d.ps1"},
		Hosts:        []string{"ps.example", "py.example", "sh.example"},
		Env:          []string{"DECLARED", "FROM_JS", "FROM_PS", "FROM_PY", "FROM_SH"},
		Programs:     []string{"curl", "ffmpeg", "jq", "make", "pip"},
		Packages:     []string{"npm:left-pad", "pypi:numpy", "pypi:requests"},
		AllowedTools: []string{"Bash(git add:*)", "Read"},
		Hooks:        []string{"Stop: make tidy"},
	}
	if !reflect.DeepEqual(report.Capabilities, want) {
		t.Errorf("got  %+v\nwant %+v", report.Capabilities, want)
	}
	wantFindings(t, report, "SKILL.md:11 warn hook")
}

func TestGained(t *testing.T) {
	before := Capabilities{Hosts: []string{"c", "a"}, Env: []string{"LOST"}}
	after := Capabilities{Hosts: []string{"a", "b", "c"}, Hooks: []string{"a"}}
	if got, want := after.Gained(before), (Capabilities{Hosts: []string{"b"}, Hooks: []string{"a"}}); !reflect.DeepEqual(got, want) || got.IsZero() {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if got := after.Gained(after); !got.IsZero() {
		t.Errorf("gained %+v over itself", got)
	}
}

func TestGate(t *testing.T) {
	report := scanOne("a.sh", "rm -rf /\neval \"$1\"\ncat ~/.netrc\n")
	for _, c := range []struct{ allowed, want []string }{
		{nil, []string{"destructive-command", "command-injection"}},
		{[]string{"sensitive-read"}, []string{"destructive-command", "command-injection"}},
		{[]string{"destructive-command"}, []string{"command-injection"}},
		{[]string{"destructive-command", "command-injection"}, nil},
	} {
		err := report.Gate("a", c.allowed)
		var got []string
		if blocked, ok := errors.AsType[*BlockedError](err); ok && blocked.Name == "a" {
			for _, finding := range blocked.Findings {
				got = append(got, finding.Rule)
			}
		}
		if !slices.Equal(got, c.want) || (err == nil) != (c.want == nil) {
			t.Errorf("allowing %v: got %v, want %v", c.allowed, err, c.want)
		}
	}
	wantFindings(t, report, "a.sh:1 block destructive-command", "a.sh:2 block command-injection", "a.sh:3 warn sensitive-read")
}

func TestBlockedErrorIsShort(t *testing.T) {
	for findings, lines := range map[int]int{10: 11, 11: 12, 20: 12} {
		message := scanOne("a.sh", strings.Repeat("rm -rf /\n", findings)).Gate("a", nil).Error()
		if strings.Count(message, "\n")+1 != lines || strings.HasSuffix(message, "and more") != (findings > 10) {
			t.Errorf("%d findings: %s", findings, message)
		}
	}
}

func TestUnreadBlocks(t *testing.T) {
	finding := Unread("a\x1b.txt", "no\naccess")
	if got, want := finding.String(), "a<U+001B>.txt:1: not fully scanned: no access [not-scanned]"; got != want || finding.Verdict != Block {
		t.Errorf("got %s %q, want %q", finding.Verdict, got, want)
	}
}

func TestSARIF(t *testing.T) {
	var out bytes.Buffer
	err := WriteSARIF(&out, "1.2.3", []Result{
		{"skills/a b", Report{Findings: []Finding{{"command-injection", Block, "c#.sh", 2, "runs {x}", "eval $1", Place{}}}}},
		{"clean", Report{}},
		{".", Report{Findings: []Finding{{"hook", Warn, "SKILL.md", 5, "a hook", "", Place{}}}}},
	})
	if err != nil {
		t.Fatal(err)
	}
	var log struct {
		Version string
		Runs    []struct {
			Tool struct {
				Driver struct {
					Name, Version string
					Rules         []struct{ ID string }
				}
			}
			Results json.RawMessage
		}
	}
	if err := json.Unmarshal(out.Bytes(), &log); err != nil || log.Version != "2.1.0" || len(log.Runs) != 1 {
		t.Fatalf("%v in %s", err, &out)
	}
	if driver := log.Runs[0].Tool.Driver; driver.Name != "skillpkg" || driver.Version != "1.2.3" || len(driver.Rules) != len(allRules()) || driver.Rules[0].ID != "prompt-override" {
		t.Errorf("got driver %+v", driver)
	}
	const want = `[{"ruleId":"command-injection","level":"error","message":{"text":"runs {{x}}"},"locations":[{"physicalLocation":` +
		`{"artifactLocation":{"uri":"skills/a%20b/c%23.sh"},"region":{"startLine":2,"snippet":{"text":"eval $1"}}}}]},` +
		`{"ruleId":"hook","level":"warning","message":{"text":"a hook"},"locations":[{"physicalLocation":` +
		`{"artifactLocation":{"uri":"SKILL.md"},"region":{"startLine":5}}}]}]`
	var got bytes.Buffer
	if err := json.Compact(&got, log.Runs[0].Results); err != nil || got.String() != want {
		t.Errorf("%v\ngot  %s\nwant %s", err, &got, want)
	}
}

// In SARIF a null list of results says that the tool failed to run.
func TestCleanScanHasEmptyLists(t *testing.T) {
	var out bytes.Buffer
	if err := WriteSARIF(&out, "", nil); err != nil || !strings.Contains(out.String(), `"results": []`) {
		t.Errorf("%v in %s", err, &out)
	}
	if got, err := json.Marshal(Files(nil)); err != nil || string(got) != `{"findings":[],"capabilities":{}}` {
		t.Errorf("%v in %s", err, got)
	}
}
