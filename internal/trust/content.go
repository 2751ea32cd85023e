package trust

import (
	"cmp"
	"fmt"
	"slices"

	"skillpkg/internal/licence"
	"skillpkg/lockfile"
	"skillpkg/skill"
	"skillpkg/verify/scan"
)

// AllowLicence applies allowed-licenses. Finding a licence can take a second, so
// find is called only if some layer has a list.
func (p Policy) AllowLicence(find func() (licence.Licence, error)) error {
	if len(p.AllowedLicences()) == 0 {
		return nil
	}
	found, err := find()
	if err != nil {
		return err
	}
	forbids := func(layer lockfile.Policy) bool {
		return layer.AllowedLicenses != nil && !found.AllowedBy(layer.AllowedLicenses)
	}
	return p.Refuse("allowed-licenses", forbids, fmt.Errorf("its licence is not allowed: %s", found))
}

// Gate refuses a skill with a blocking finding of a rule that it may not pass,
// and names the file that makes the rule block, if one does.
func (p Policy) Gate(name skill.Name, report scan.Report, passes []string) error {
	err := report.Gate(name, passes)
	if err == nil {
		return nil
	}
	demands := func(layer lockfile.Policy) bool {
		return slices.ContainsFunc(report.Findings, func(finding scan.Finding) bool {
			return slices.Contains(layer.BlockingRules, finding.Rule) && !slices.Contains(passes, finding.Rule)
		})
	}
	return cmp.Or(p.Refuse("blocking-rules", demands, err), err)
}
