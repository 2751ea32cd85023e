package resolve

import (
	"context"
	"errors"
	"fmt"

	"skillpkg/internal/origin"
	"skillpkg/internal/report"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// checkSiblings holds each sibling to the range that requires it. Outside a
// registry a source has one release of a sibling, so the solver takes that
// whatever the range. A pair that is locked already is left alone.
func (r resolver) checkSiblings(ctx context.Context, lock *lockfile.Lock) error {
	isLocked := func(entry lockfile.Entry) bool { return r.old.Skills[entry.Name].SamePin(entry) }
	var errs []error
	for _, parent := range lock.Sorted() {
		for _, required := range parent.Requirements() {
			sibling := lock.Skills[required.Name]
			if !isSibling(parent, required, sibling) || isLocked(parent) && isLocked(sibling) {
				continue
			}
			// Holding back the one that changes lets the rest go on.
			changed := parent.Name
			if isLocked(parent) {
				changed = sibling.Name
			}
			errs = append(errs, report.About(changed, r.checkSibling(ctx, parent.Name, required, sibling)))
		}
	}
	return errors.Join(errs...)
}

// isSibling is false for a skill that the manifest takes from somewhere else.
func isSibling(parent lockfile.Entry, required skill.Ref, entry lockfile.Entry) bool {
	kind := origin.KindOf(parent.Source)
	if !required.IsShort() || kind.Traits().Artifacts {
		return false
	}
	return kind.Sibling(parent, required).Source == entry.Source
}

func (r resolver) checkSibling(ctx context.Context, parent skill.Name, required skill.Ref, sibling lockfile.Entry) error {
	if required.Tag == "" && required.Range.IsZero() {
		return nil
	}
	stated, err := r.statedVersion(ctx, sibling)
	if err != nil || required.Admits(stated) {
		return err
	}
	message := fmt.Sprintf("%s requires %s %s, and the %s beside it states the version %s", parent, sibling.Name, origin.Wanted(required), sibling.Name, stated)
	return report.Failure(report.Conflict, message,
		report.Advice(fmt.Sprintf("there is no way to install the two as they are: the author of %s must change its range", parent)))
}

// statedVersion is zero for a skill whose front matter gives no semantic version.
func (r resolver) statedVersion(ctx context.Context, entry lockfile.Entry) (skill.Version, error) {
	content, err := r.catalogue.origins.Read(ctx, entry)
	if err != nil {
		return skill.Version{}, err
	}
	front, _, err := content.Tree.FrontMatter()
	if front == nil {
		return skill.Version{}, err
	}
	version, _ := skill.ParseVersion(front.StatedVersion())
	return version, nil
}
