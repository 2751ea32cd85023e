package licence

import (
	"slices"

	"skillpkg/skill"
)

// Carried returns a skill's files with the licence files of the repository around it, so
// that it has the same licence, and that licence's text, once it travels by itself.
// A skill with a licence file of its own, or with other terms than its repository, stays as it is.
func Carried(tree *skill.Tree, repository func() ([]skill.File, error)) (*skill.Tree, error) {
	if repository == nil || len(licenceFiles(tree.Files())) > 0 {
		return tree, nil
	}
	above, err := repository()
	files := licenceFiles(above)
	if err != nil || len(files) == 0 {
		return tree, err
	}
	if stated := statedIn(tree); stated != "" && !pointsToFile(stated) {
		parsed, isExpression := parse(withoutPointer(stated))
		if !isExpression || parsed.String() != recogniseAll(files) {
			return tree, nil
		}
	}
	carried, err := skill.NewTree(slices.Concat(tree.Files(), files))
	if err != nil {
		// The skill has a folder of that name, or is at a limit.
		return tree, nil //nolint:nilerr // It is whole without the text.
	}
	return carried, nil
}
