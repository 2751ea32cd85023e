package scan

import (
	"sort"
	"strconv"
	"strings"
)

const (
	// maxListed bounds the findings of one rule and verdict in one file, so that
	// a report stays readable. The last one says that there are more.
	maxListed = 20
	// maxExcerpt is about two lines of a terminal.
	maxExcerpt = 160
)

// A document is one text under scan: a file, or what a part of one decodes to.
type document struct {
	*scanner
	path     string
	text     string
	language language

	secrets    []secret
	fences     []fence
	lineStarts []int            // built on first use
	listed     map[ruling][]int // indexes into findings
	lastLabel  label
	script     *flow // set once it is read as one
	isImported bool
	// kept is the document's share of the bytes held.
	kept int
	// quotesOrder is set if an order was taken for an example.
	quotesOrder bool
	// work counts the bytes read again, and gaveUp is set once a limit is hit.
	work   int
	gaveUp bool
}

type ruling struct {
	rule    string
	verdict Verdict
}

// line returns the number of the line that holds an offset, and where it starts.
func (d *document) line(at int) (number, start int) {
	if d.lineStarts == nil {
		d.lineStarts = make([]int, 1, 1+strings.Count(d.text, "\n"))
		for end := range occurrences(d.text, "\n") {
			d.lineStarts = append(d.lineStarts, end+1)
		}
	}
	number = sort.SearchInts(d.lineStarts, at+1)
	return number, d.lineStarts[number-1]
}

// report adds a finding at an offset, with an excerpt of its line.
func (d *document) report(rule string, verdict Verdict, at int, reason string) {
	if d.reportBare(rule, verdict, at, reason) {
		d.findings[len(d.findings)-1].Excerpt = d.excerpt(at)
	}
}

// reportBare adds a finding with no excerpt, unless its line has one like it.
func (d *document) reportBare(rule string, verdict Verdict, at int, reason string) (added bool) {
	const more = " (more in this file are not listed)"
	number, _ := d.line(at)
	key := ruling{rule, verdict}
	listed := d.listed[key]
	for _, i := range listed {
		if d.findings[i].Line == number {
			return false
		}
	}
	if len(listed) == maxListed {
		if last := &d.findings[listed[maxListed-1]]; !strings.HasSuffix(last.Reason, more) {
			last.Reason += more
		}
		return false
	}
	if d.listed == nil {
		d.listed = map[ruling][]int{}
	}
	d.listed[key] = append(listed, len(d.findings))
	d.add(rule, verdict, d.path, number, reason)
	return true
}

func (d *document) excerpt(at int) string {
	_, from := d.line(at)
	if at-from > maxExcerpt/2 {
		from = at
	}
	// More is masked than is shown, so that the cut cannot disguise a secret.
	line, _, _ := strings.Cut(clip(d.text, from, from+4*maxExcerpt), "\n")
	return shorten(printable(strings.TrimSpace(masked(d.text, d.secrets, from, from+len(line)))))
}

func shorten(text string) string {
	if len(text) <= maxExcerpt {
		return text
	}
	return clip(text, 0, maxExcerpt) + "..."
}

// quote makes a piece of a skill fit to stand in a reason.
func quote(text string) string {
	return strconv.Quote(shorten(printable(clip(text, 0, 4*maxExcerpt))))
}

func (d *document) checkSecrets() {
	d.secrets = findSecrets(d.text)
	for _, s := range d.secrets {
		if s.verdict != Pass {
			d.reportBare(ruleSecret, s.verdict, s.start, "holds "+s.what)
		}
	}
}

// giveUp blocks a file whose scan cannot be finished.
func (d *document) giveUp(at int, reason string) {
	if !d.gaveUp {
		d.gaveUp = true
		d.reportBare(ruleNotScanned, Block, at, "not fully scanned: "+reason)
	}
}
