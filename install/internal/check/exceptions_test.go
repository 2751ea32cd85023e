package check

import (
	"testing"

	"skillpkg/internal/trust"
)

func TestWhoCanLiftARule(t *testing.T) {
	var byUser, byOrganisation, byProject trust.Policy
	rule := []string{"rule"}
	byUser.User.BlockingRules, byOrganisation.Organisation.BlockingRules, byProject.Project.BlockingRules = rule, rule, rule
	everyone := agreement{user: true, project: true, publisher: true}
	for name, c := range map[string]struct {
		policy trust.Policy
		agreed agreement
		lifts  bool
	}{
		"nobody agrees":                     {byProject, agreement{}, false},
		"the project, to its own rule":      {byProject, agreement{project: true}, true},
		"the user, to the project's":        {byProject, agreement{user: true}, true},
		"a trusted publisher":               {trust.Policy{}, agreement{publisher: true}, true},
		"the project, to the user's":        {byUser, agreement{project: true, publisher: true}, false},
		"the user and the project together": {byUser, everyone, true},
		"everyone, to the organisation's":   {byOrganisation, everyone, false},
	} {
		if got := c.agreed.lifts(c.policy, "rule"); got != c.lifts {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
