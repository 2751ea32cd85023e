package target

import (
	"testing"

	"skillpkg/skill"
)

func TestOwnershipTable(t *testing.T) {
	const v1, v2, v3, edited skill.Sum = "v1", "v2", "v3", "edited"
	wrote := func(sums ...skill.Sum) []skill.Sum { return sums }
	for name, test := range map[string]struct {
		situation
		then action
	}{
		"nothing, wanted":             {situation{want: v1}, write},
		"nothing, not wanted":         {situation{previous: v1}, forget},
		"ours, deleted, wanted":       {situation{want: v1, recorded: wrote(v1)}, write},
		"ours, deleted, not wanted":   {situation{recorded: wrote(v1)}, forget},
		"the wanted tree, ours":       {situation{want: v1, found: v1, recorded: wrote(v1)}, keep},
		"the wanted tree, in a clone": {situation{want: v1, found: v1}, keep},
		"the wanted tree, from git":   {situation{want: v2, found: v2, recorded: wrote(v1)}, keep},

		"ours, another wanted":           {situation{want: v2, found: v1, recorded: wrote(v1)}, write},
		"ours, none wanted":              {situation{found: v1, recorded: wrote(v1)}, remove},
		"locked before, another wanted":  {situation{want: v2, found: v1, previous: v1}, write},
		"locked before, none wanted":     {situation{found: v1, previous: v1}, remove},
		"a crash before the swap":        {situation{want: v2, found: v1, recorded: wrote(v1, v2)}, write},
		"a crash after the swap":         {situation{want: v1, found: v2, recorded: wrote(v1, v2), previous: v1}, write},
		"a crash, then a third version":  {situation{want: v3, found: v2, recorded: wrote(v1, v2)}, write},
		"a crash after adding, unlocked": {situation{found: v2, recorded: wrote(v2)}, remove},

		"edited, the same version": {situation{want: v1, found: edited, recorded: wrote(v1), previous: v1}, keepEdited},
		"edited, another wanted":   {situation{want: v2, found: edited, recorded: wrote(v1), previous: v1}, refuse},
		"edited, none wanted":      {situation{found: edited, recorded: wrote(v1), previous: v1}, refuse},

		"not ours, wanted":     {situation{want: v1, found: edited, previous: v1}, refuse},
		"not ours, not wanted": {situation{found: edited, previous: v1}, leave},

		"another manifest's, wanted":              {situation{want: v2, found: v1, previous: v1, foreign: true}, refuse},
		"another manifest's, the very tree":       {situation{want: v1, found: v1, foreign: true}, refuse},
		"another manifest's, not wanted":          {situation{found: v1, previous: v1, foreign: true}, leave},
		"another manifest's, deleted, wanted":     {situation{want: v1, foreign: true}, write},
		"another manifest's, deleted, not wanted": {situation{foreign: true}, leave},
	} {
		if got := decide(test.situation); got != test.then {
			t.Errorf("%s: the action is %d, not %d", name, got, test.then)
		}
	}
}
