package review

import (
	"cmp"
	"slices"
	"strings"

	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
	"skillpkg/verify/scan"
)

// maxSummaryBytes is below GitHub's limit of 65,536 characters for the text of a
// pull request, and leaves room for the closing line.
const maxSummaryBytes = 65_000

// A Summary is what an update does, for the reader of a pull request.
type Summary struct {
	// OfPush is set where it is what a push does.
	OfPush bool
	Moves  []Move
	// Held are newer releases that were passed over, which their subjects name, and Skipped those refused.
	Held, Skipped []report.Note
	// Warnings are all else that the user was told.
	Warnings []report.Note
}

// A Move is one change to the lock.
type Move struct {
	Review
	// Old is nil for a skill that is added, and New for one that is removed.
	Old, New *lockfile.Entry
	// Changelog holds the lines that the skill's changelog gained. Without any,
	// Subjects are those of upstream's commits, newest first.
	Changelog string
	Subjects  []string
	// Gaps say what could not be looked up.
	Gaps []string

	ofPush bool
}

// Markdown returns the text of the pull request. Facts get room before
// changelogs, and those before diffs; whatever is cut is said to be.
func (s Summary) Markdown() string {
	head := s.head()
	sections := make([]section, len(s.Moves))
	for i, move := range s.Moves {
		sections[i] = move.section()
	}
	room := maxSummaryBytes - len(head)
	room = placeFacts(sections, room)
	room -= placeFolds(sections, notesFold, room/2)
	placeFolds(sections, diffFold, room)

	text, isCut := head, false
	for _, section := range sections {
		isCut = isCut || section.isCut
		if section.shown {
			text += section.facts + strings.Join(section.rendered[:], "")
		}
	}
	if isCut && s.OfPush {
		text += "\nThis text is cut to fit a pull request. `skillpkg push --dry-run` shows all of the changes.\n"
	} else if isCut {
		text += "\nThis text is cut to fit a pull request. With the old lock, `skillpkg diff NAME VERSION` shows all of a skill's changes.\n"
	}
	return text
}

func (s Summary) head() string {
	var overview []string
	for _, move := range s.Moves {
		overview = append(overview, move.overview())
	}
	title, skipped := "Skill updates", "Not updated"
	if s.OfPush {
		title, skipped = "Skill releases", "Not published"
	}
	head := "## " + title + "\n\n" + cmp.Or(bullets(overview, maxSummaryBytes/4), "No skill changes.\n")
	for _, list := range []struct {
		title   string
		notices []report.Note
	}{{skipped, s.Skipped}, {"Held back", s.Held}, {"Warnings", s.Warnings}} {
		var items []string
		for _, notice := range list.notices {
			items = append(items, item(notice))
		}
		if len(items) > 0 {
			head += "\n### " + list.title + "\n\n" + bullets(items, maxSummaryBytes/10)
		}
	}
	return head
}

func item(note report.Note) string {
	text := code(scan.Redact(note.Message))
	switch {
	case note.Kind == report.HeldBack:
		return code(string(note.Skill)) + " " + code(note.Subject) + ": " + text
	case note.Skill != "":
		return code(string(note.Skill)) + ": " + text
	}
	return text
}

func (m Move) title() string {
	name := code(string(m.Name))
	switch {
	case m.Old == nil && m.ofPush:
		return name + " " + code(m.To)
	case m.Old == nil:
		return name + " " + code(m.To) + " is added"
	case m.New == nil:
		return name + " " + code(m.From) + " is removed"
	}
	return name + " " + code(m.From) + " → " + code(m.To)
}

func (m Move) signerChanges() bool {
	return m.Old != nil && m.New != nil && !m.OldSigner.Same(m.NewSigner)
}

// alerts name what a reviewer must not miss.
func (m Move) alerts() (alerts []string) {
	if len(m.ChangedHooks) > 0 {
		alerts = append(alerts, "new or changed hooks")
	}
	if m.signerChanges() {
		alerts = append(alerts, "another signer")
	}
	if !m.Gained.IsZero() {
		alerts = append(alerts, "new powers")
	}
	if len(m.Findings) > 0 {
		alerts = append(alerts, "new findings")
	}
	return alerts
}

func (m Move) overview() string {
	if alerts := m.alerts(); len(alerts) > 0 {
		return m.title() + ": **" + strings.Join(alerts, ", ") + "**"
	}
	return m.title()
}

func (m Move) facts() (items []string) {
	add := func(label string, texts ...string) {
		if len(texts) > 0 {
			items = append(items, label+": "+codes(texts))
		}
	}
	for _, change := range m.ChangedHooks {
		add("**New or changed hook**", change)
	}
	add("Source", skill.MaskSecrets(string(m.New.Source)))
	for _, from := range m.New.From {
		add("Republished from", from.String())
	}
	switch {
	case m.ofPush:
	case m.signerChanges():
		add("**Old signer**", m.OldSigner.String())
		add("**New signer**", m.NewSigner.String())
	case m.NewSigner == lockfile.Signer{}:
		items = append(items, "Not signed")
	default:
		add("Signed by", m.NewSigner.String())
	}
	gained := m.Gained.RareFirst()
	add("**New hosts**", gained.Hosts...)
	add("**New use of the network**, at an address that cannot be told", gained.UnknownHosts...)
	add("**New hooks**", gained.Hooks...)
	add("**New tools**", gained.AllowedTools...)
	add("**New variables**", gained.Env...)
	add("**New programs**", gained.Programs...)
	add("**New packages**", gained.Packages...)
	add("**New scripts**", gained.Scripts...)
	add("Now requires", m.Required...)
	add("No longer requires", m.Dropped...)
	add("Not known", m.Gaps...)
	if m.New.Patch != "" {
		items = append(items, "This project's patch is applied on top of the changes below")
	}
	for _, finding := range m.Findings {
		add("**Finding** ("+string(finding.Verdict)+")", append([]string{finding.String()}, finding.Evidence()...)...)
	}
	return items
}

// The folds of a section, in their order.
const (
	notesFold = iota
	diffFold
)

// A section is the part of the text about one move.
type section struct {
	facts  string
	urgent bool
	folds  [2]fold

	shown, isCut bool
	rendered     [2]string
}

func (m Move) section() section {
	if m.New == nil {
		return section{}
	}
	s := section{facts: "\n### " + m.title() + "\n\n" + bullets(m.facts(), maxSummaryBytes/8), urgent: len(m.alerts()) > 0}
	notes := fold{title: "Changelog", language: "text", text: m.Changelog, open: true}
	if m.Changelog == "" && len(m.Subjects) > 0 {
		notes.title, notes.text = "Commits", strings.Join(m.Subjects, "\n")+"\n"
	}
	notes.text = visible(scan.Redact(notes.text))
	s.folds = [2]fold{notes, {title: "Diff", language: "diff", text: visible(m.Diff)}}
	return s
}

// placeFacts shows the sections that fit, the urgent ones first, and returns
// the room that is left.
func placeFacts(sections []section, room int) int {
	for _, urgent := range []bool{true, false} {
		for i := range sections {
			s := &sections[i]
			if s.urgent != urgent {
				continue
			}
			s.shown = len(s.facts) <= room
			s.isCut = !s.shown
			if s.shown {
				room -= len(s.facts)
			}
		}
	}
	return room
}

// placeFolds shares room evenly, so that one long diff hides no other. The short
// ones go first, and leave what they do not need to the rest.
func placeFolds(sections []section, which, room int) (used int) {
	var waiting []*section
	for i := range sections {
		if sections[i].shown && sections[i].folds[which].text != "" {
			waiting = append(waiting, &sections[i])
		}
	}
	slices.SortStableFunc(waiting, func(a, b *section) int { return len(a.folds[which].text) - len(b.folds[which].text) })
	for i, s := range waiting {
		share := (room - used) / (len(waiting) - i)
		s.rendered[which] = s.folds[which].render(share)
		s.isCut = s.isCut || len(s.folds[which].text) > share-foldOverhead
		used += len(s.rendered[which])
	}
	return used
}
