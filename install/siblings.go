package install

import (
	"context"
	"errors"
	"fmt"

	"skillpkg/internal/origin"
	"skillpkg/lockfile"
	"skillpkg/skill"
)

// A SiblingVersionError reports a skill that is required in a range, and that
// states a version outside it.
type SiblingVersionError struct {
	Parent, Sibling skill.Name
	// Wanted is the range as the parent writes it.
	Wanted string
	Stated skill.Version
}

func (e *SiblingVersionError) Error() string {
	return fmt.Sprintf("%s requires %s %s, and the %s beside it states the version %s", e.Parent, e.Sibling, e.Wanted, e.Sibling, e.Stated)
}

// checkSiblings holds each sibling to the range that requires it. Outside a
// registry a source has one release of a sibling, so the solver takes that
// whatever the range. A pair that is locked already is left alone.
func (r resolver) checkSiblings(ctx context.Context, lock *lockfile.Lock) error {
	isLocked := func(entry lockfile.Entry) bool { return samePin(r.old.lock.Skills[entry.Name], entry) }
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
			errs = append(errs, about(changed, r.checkSibling(ctx, parent.Name, required, sibling)))
		}
	}
	return errors.Join(errs...)
}

// isSibling is false for a skill that the manifest takes from somewhere else.
func isSibling(parent lockfile.Entry, required skill.Ref, entry lockfile.Entry) bool {
	kind := origin.KindOf(parent.Source)
	if !isShort(required) || kind.Traits().Artifacts {
		return false
	}
	return kind.Sibling(parent, required).Source == entry.Source
}

func (r resolver) checkSibling(ctx context.Context, parent skill.Name, required skill.Ref, sibling lockfile.Entry) error {
	exact, isExact := skill.VersionOfTag(required.Tag)
	if !isExact && required.Range.IsZero() {
		return nil
	}
	stated, err := r.statedVersion(ctx, sibling)
	if err != nil || stated.IsZero() {
		return err
	}
	if stated == exact || !isExact && required.Range.Allows(stated) {
		return nil
	}
	return &SiblingVersionError{Parent: parent, Sibling: sibling.Name, Wanted: origin.Wanted(required), Stated: stated}
}

// statedVersion is zero for a skill whose front matter gives no semantic version.
func (r resolver) statedVersion(ctx context.Context, entry lockfile.Entry) (skill.Version, error) {
	fetched, err := fetch(ctx, r.catalogue.origins, entry)
	if err != nil {
		return skill.Version{}, err
	}
	content, err := fetched.Unpack(ctx)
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
