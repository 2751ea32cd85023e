// Package flow follows values through a skill's code, from sources such as an
// argument or a key file to sinks such as a shell or a request.
//
// A parser for each language drives one model of values and sinks, so that a
// rule is written once. The package also notes what the code can do.
package flow

import (
	"path"

	"skillpkg/skill"
	"skillpkg/verify/scan/internal/language"
	"skillpkg/verify/scan/internal/report"
	"skillpkg/verify/scan/internal/text"
)

// A Follower follows the code of one skill.
type Follower struct {
	report *report.Reporter
	// Scripts wait until every file is known, since one may import another.
	scripts map[string]*unit
	waiting []*unit
	// hooks are the commands that run unasked.
	hooks []hook
	// names are those of the package's own skills.
	names map[string]bool
	// held and cached count bytes against maxHeld and maxCached.
	held, cached int
	results      map[invocation]value

	// programs are the names that are run, some of which are the skill's own functions.
	programs, functions map[string]bool
	requests            map[report.Site]*request
}

// A unit is one document, with what following its code has cost.
type unit struct {
	follower *Follower
	doc      *text.Document
	// mentionsOrder is set if an order in the text was taken for an example.
	mentionsOrder bool
	script        *flow // set once it is read as one
	isImported    bool
	// kept is the unit's share of the bytes held, and work counts the bytes read again.
	kept, work int
}

// New returns a Follower that tells a reporter what it finds.
func New(reporter *report.Reporter) *Follower {
	return &Follower{
		report: reporter, scripts: map[string]*unit{}, names: map[string]bool{},
		programs: map[string]bool{}, functions: map[string]bool{}, requests: map[report.Site]*request{},
	}
}

// Add follows the code in a document, or keeps a script for Finish. If the text
// mentions an order, what the script prints is checked for it.
func (fl *Follower) Add(doc *text.Document, mentionsOrder bool) {
	u := &unit{follower: fl, doc: doc, mentionsOrder: mentionsOrder}
	switch {
	case doc.Language.IsCode():
		fl.scripts[scriptKey(doc.Path)] = u
		fl.waiting = append(fl.waiting, u)
	case doc.Language == language.Markdown:
		u.checkMarkdown()
	case doc.Language == language.HTML:
		u.checkEmbeddedScripts()
	case language.Extension(doc.Path) == "ipynb":
		u.checkNotebook()
	default:
		u.newFlow(inReference).readLooseCommands(0, len(doc.Text))
	}
	u.checkPackageFile()
	u.checkSettings()
	if doc.IsFollowed() {
		u.checkMainFile()
	}
	u.release()
}

// AddDecoded follows text of no known language that the skill holds in encoded form.
func (fl *Follower) AddDecoded(doc *text.Document) {
	if mentionsSink(doc.Text) {
		u := &unit{follower: fl, doc: doc}
		u.newFlow(unasked).read(guessLanguage(doc.Text), doc.Text, 0)
	}
}

// Finish follows the scripts, once every document has been added. Those that a
// hook starts are read again as strictly as a hook, from the document that
// reopen makes of them, unless that is nil.
func (fl *Follower) Finish(files []skill.File, reopen func(skill.File) *text.Document) {
	for _, u := range fl.waiting {
		u.readScript(0)
		// A script that is let go is read once more if another imports it.
		if !u.isImported && fl.held > maxHeld/8 {
			u.release()
			fl.results = nil
		}
	}
	starters := fl.hookedNames()
	for _, file := range files {
		starter, isHooked := starters[path.Base(file.Path)]
		if !isHooked {
			continue
		}
		if doc := reopen(file); doc != nil {
			u := &unit{follower: fl, doc: doc}
			f := u.newFlow(unasked)
			f.startedBy = starter
			f.read(doc.Language, doc.Text, 0)
			u.release()
		}
	}
	fl.noteProgramsAndRequests()
}
