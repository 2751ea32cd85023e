package target

import (
	"testing"

	"skillpkg/skill"
)

const parkedPDF = ".skillpkg/skills/disabled/pdf"

func TestEditsAndKeptFilesComeBackWithADisabledSkill(t *testing.T) {
	t.Parallel()
	f := withData(t)
	mine := version("pdf", 1).with(ownData).with(someLitter).withEdit("mine")
	writeFiles(t, f.path("skills/pdf"), mine)
	f.set("pdf", disabled(want("pdf", 1, patterns...)))
	f.expect("skills", files{})
	f.sync(command{locked: true, force: []skill.Name{"pdf"}})
	f.expectSettled()

	f.set("pdf", want("pdf", 1, patterns...))
	f.expect("skills/pdf", mine)
	f.expect(parkedPDF, nil)
	f.expectArchived(version("pdf", 1).with(ownData).withEdit("mine"))
}

func TestAnUntouchedSkillIsNotParked(t *testing.T) {
	t.Parallel()
	f := hostedOnly(t)
	f.set("pdf", want("pdf", 1))
	f.set("pdf", disabled(want("pdf", 1)))
	f.expect("skills/pdf", nil)
	f.expect(parkedPDF, nil)
	f.set("pdf", want("pdf", 1))
	f.expect("skills/pdf", version("pdf", 1))
}

func TestASkillIsUpdatedWhileDisabled(t *testing.T) {
	t.Parallel()
	f := withData(t)
	for number := 1; number <= 3; number++ {
		f.set("pdf", disabled(want("pdf", number, patterns...)))
	}
	f.set("pdf", want("pdf", 3, patterns...))
	f.expect("skills/pdf", version("pdf", 3).with(ownData))
}

func TestParkedEditsHoldBackAnUpdateAndARemoval(t *testing.T) {
	t.Parallel()
	f := withData(t)
	writeFiles(t, f.path("skills/pdf"), files{"mine.txt": "mine"})
	f.set("pdf", disabled(want("pdf", 1, patterns...)))
	update := command{set: wants{"pdf": disabled(want("pdf", 2, patterns...))}}
	for _, refused := range []command{update, {set: wants{"pdf": {}}}} {
		if refusal := f.expectRefused(refused); refusal.Dir != f.path(parkedPDF) {
			t.Errorf("the refusal names %s", refusal.Dir)
		}
	}

	update.force = []skill.Name{"pdf"}
	f.sync(update)
	// One archive is from disabling, and one from the update.
	mine := version("pdf", 1).with(ownData).withEdit("mine")
	f.expectArchived(mine, mine)
	f.expectSettled()
	f.set("pdf", want("pdf", 2, patterns...))
	f.expect("skills/pdf", version("pdf", 2).with(ownData))
}

func TestRemovingADisabledSkillArchivesItsKeptFiles(t *testing.T) {
	t.Parallel()
	f := withData(t)
	f.set("pdf", disabled(want("pdf", 1, patterns...)))
	f.set("pdf", Want{})
	f.expect(parkedPDF, nil)
	// One archive is from disabling.
	f.expectArchived(version("pdf", 1).with(ownData), version("pdf", 1).with(ownData))
}

func TestACommittedCopyReturnsWhileTheSkillIsDisabled(t *testing.T) {
	t.Parallel()
	f := withData(t)
	f.set("pdf", disabled(want("pdf", 1, patterns...)))
	writeFiles(t, f.path("skills/pdf"), version("pdf", 1))
	f.sync(command{})
	f.expect("skills/pdf", nil)

	writeFiles(t, f.path("skills/pdf"), version("pdf", 1))
	f.set("pdf", want("pdf", 1, patterns...))
	f.expect("skills/pdf", version("pdf", 1).with(ownData))
	// The one archive is from disabling.
	f.expectArchived(version("pdf", 1).with(ownData))
}

func TestOfTwoCopiesWithWorkTheParkedOneIsArchived(t *testing.T) {
	t.Parallel()
	f := withData(t)
	f.set("pdf", disabled(want("pdf", 1, patterns...)))
	writeFiles(t, f.path("skills/pdf"), version("pdf", 1).withEdit("newer"))
	f.set("pdf", want("pdf", 1, patterns...))
	f.expect("skills/pdf", version("pdf", 1).withEdit("newer"))
	// One archive is from disabling.
	f.expectArchived(version("pdf", 1).with(ownData), version("pdf", 1).with(ownData))
}

func TestTheUsersOwnFolderMayTakeADisabledSkillsName(t *testing.T) {
	t.Parallel()
	f := hostedOnly(t)
	writeFiles(t, f.path("skills/pdf"), version("pdf", 7))
	f.set("pdf", disabled(want("pdf", 1)))
	f.expect("skills/pdf", version("pdf", 7))
}
