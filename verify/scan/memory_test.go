package scan

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"skillpkg/skill"
)

func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// scanWithRoom scans with only so many bytes of maxHeld left, which keeps the inputs small.
func scanWithRoom(room int, path, text string) Report {
	s := scanner{held: maxHeld - room}
	s.scanSkill([]skill.File{{Path: path, Data: []byte(text)}})
	return s.finish()
}

func isRefused(report Report) bool {
	for _, finding := range report.Findings {
		if finding.Rule == ruleNotScanned && finding.Verdict == Block {
			return true
		}
	}
	return false
}

func TestEverythingKeptIsCounted(t *testing.T) {
	const room = 1 << 20
	for _, c := range []struct {
		name, path, piece string
		fits              int
	}{
		{"tokens", "a.js", "f(%d);", 5000},
		{"variables", "a.py", "a%d = 1\n", 1000},
		{"lists", "a.py", "a%d = [1, 2, 3, 4, 5, 6, 7, 8]\n", 200},
		{"functions", "a.js", "function a%d() {}\n", 500},
		{"shell functions", "a.sh", "a%d() { b; }\n", 200},
		{"files", "a.sh", "echo a > f%d\n", 1000},
		{"PowerShell variables", "a.ps1", "$a%d = 1\n", 1000},
		{"batch variables", "a.bat", "set a%d=1\n", 1000},
		{"load-time commands", "SKILL.md", " !`a%d`\n", 1000},
	} {
		t.Run(c.name, func(t *testing.T) {
			if report := scanWithRoom(room, c.path, numbered(c.piece, c.fits)); isRefused(report) {
				t.Errorf("%d are refused: %v", c.fits, report.Findings)
			}
			if !isRefused(scanWithRoom(room, c.path, numbered(c.piece, 5*c.fits))) {
				t.Errorf("%d are not refused", 5*c.fits)
			}
		})
	}
}

func TestWhatIsNoLongerNeededIsNotCounted(t *testing.T) {
	for path, piece := range map[string]string{
		"a.sh":     "a=%d; sh -c 'b=1'\n",
		"a.ps1":    "function f($a) { $b = %d }\n",
		"SKILL.md": "```python\na%d = [1, 2, 3]\n```\n",
	} {
		wantFindings(t, scanWithRoom(1<<16, path, numbered(piece, 2000)), "")
	}
}

func TestMemoryLimit(t *testing.T) {
	// Each variable holds a text of its own, of maxKnown bytes.
	variables := func(n int) string {
		return "x = '" + strings.Repeat("z ", maxKnown/2) + "'\n" + numbered("a%d = x + 'z' # padding, so that the bound on work is not met first\n", n)
	}
	most := maxHeld / (valueSize + maxKnown)
	wantFindings(t, scanOne("a.py", variables(most*8/10)), "")
	if report := scanOne("a.py", variables(most)); !isRefused(report) || !strings.Contains(report.Findings[0].Reason, "memory") {
		t.Errorf("got %v", report.Findings)
	}
}

func TestScriptsDoNotAddUp(t *testing.T) {
	s := scanner{held: maxHeld - 1<<20}
	texts := map[string]string{
		"a.py": "import os\ndef show(name):\n    os.system('ls ' + name)\n",
		"z.py": "import a, sys\na.show(sys.argv[1])\n",
	}
	for i := range 10 {
		texts[fmt.Sprintf("m%d.py", i)] = numbered("a%d = 1\n", 1000)
	}
	s.scanSkill(filesOf(texts))
	wantFindings(t, s.finish(), "a.py:3 block command-injection")
}

func TestMarkdownLinesAreLimited(t *testing.T) {
	page := func(lines int) string { return "```\n```\n" + strings.Repeat("a\n", lines-2) }
	wantFindings(t, scanOne("a.md", page(maxMarkdownLines)), "")
	wantFindings(t, scanOne("a.md", page(maxMarkdownLines+1)), "a.md:1 block not-scanned")
}

// The estimates are of use only if the heap agrees with them.
func TestTenMegabytesOfMinifiedCode(t *testing.T) {
	const module = `%d:function(e,t,n){"use strict";var r=n(12),o=n(7);function i(e,t){return e&&t?r.merge({},e,t):o.defaults[e]}` +
		`t.render=function(e){return e.children.map(function(e){return i(e.props,{key:"item"})})}},`
	code := "var modules={" + numbered(module, 10e6/len(module)) + "};eval(process.argv[2])"
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	var s scanner
	d := &document{scanner: &s, path: "a.js", text: code, language: javascript}
	d.readScript(0)
	runtime.GC()
	runtime.ReadMemStats(&after)
	if live := int(after.HeapAlloc) - int(before.HeapAlloc); live > d.kept+2*maxCached {
		t.Errorf("%d bytes are live, and %d are counted", live, d.kept)
	}
	wantFindings(t, s.finish(), "a.js:1 block command-injection")
}
