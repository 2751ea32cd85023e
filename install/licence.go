package install

import (
	"context"

	"skillpkg/internal/licence"
	"skillpkg/internal/origin"
	"skillpkg/internal/trust"
	"skillpkg/skill"
)

// A LicenseError reports a skill whose licence is not among allowed-licenses.
// It is wrapped in a [PolicyError].
type LicenseError = trust.LicenseError

// checkLicence applies allowed-licenses to a skill as its source has it, so that
// no patch can change the answer.
func checkLicence(ctx context.Context, policy trust.Policy, content origin.Content) error {
	return policy.AllowLicence(func() (License, error) { return licenceOf(ctx, content) })
}

func licenceOf(ctx context.Context, content origin.Content) (License, error) {
	if content.Licences == nil {
		return licence.Of(content.Tree, nil)
	}
	return licence.Of(content.Tree, func() ([]skill.File, error) { return content.Licences(ctx) })
}

// licenceOnDemand reads now whatever may be needed of the source, which is
// closed by the time that the result is called.
func licenceOnDemand(ctx context.Context, content origin.Content) func() (License, error) {
	if content.Tree == nil {
		return func() (License, error) { return License{}, nil }
	}
	var files []skill.File
	var err error
	if content.Licences != nil {
		files, err = content.Licences(ctx)
	}
	return func() (License, error) {
		return licence.Of(content.Tree, func() ([]skill.File, error) { return files, err })
	}
}
