package licence

import (
	"crypto/sha256"
	"slices"
	"strings"
	"sync"

	"github.com/google/licensecheck"

	"skillpkg/skill"
)

const (
	// minCoverage is the share of a file, in percent, that must be known
	// licences. It leaves room for a title and a notice, and is pkg.go.dev's.
	minCoverage = 75
	// maxFileBytes is several times the longest licence.
	maxFileBytes = 256 << 10
	// maxRemembered bounds the readings that a program which stays running keeps.
	maxRemembered = 256
)

// commonScanner knows the licences that nearly every skill has. It spares
// building the scanner of all six hundred, which takes over a second.
var commonScanner = sync.OnceValues(func() (*licensecheck.Scanner, error) {
	common := []string{"MIT", "MIT-0", "Apache-2.0", "BSD-2-Clause", "BSD-3-Clause", "ISC", "Unlicense", "CC0-1.0", "CC-BY-4.0"}
	return licensecheck.NewScanner(slices.DeleteFunc(licensecheck.BuiltinLicenses(), func(l licensecheck.License) bool {
		return !slices.Contains(common, l.ID)
	}))
})

// recognised holds the readings of the latest texts by their hashes, since a
// repository's skills share one.
var recognised struct {
	sync.Mutex
	readings map[[sha256.Size]byte]func() reading
}

// A reading is what a licence file was found to hold.
type reading struct {
	// ids are those of the licences that make up the text. There are none if it is unknown.
	ids []string
	// amended is set if it holds a licence, and terms of its own too.
	amended bool
}

func read(file skill.File) reading {
	if len(file.Data) > maxFileBytes {
		return reading{}
	}
	return readingOnce(file.Data)()
}

func readingOnce(text []byte) func() reading {
	key := sha256.Sum256(text)
	recognised.Lock()
	defer recognised.Unlock()
	if once, known := recognised.readings[key]; known {
		return once
	}
	if recognised.readings == nil || len(recognised.readings) == maxRemembered {
		recognised.readings = map[[sha256.Size]byte]func() reading{}
	}
	recognised.readings[key] = sync.OnceValue(func() reading { return recognise(text) })
	return recognised.readings[key]
}

func isAmended(file skill.File) bool { return read(file).amended }

// recogniseAll takes several licence files to apply together, the stricter
// reading. It returns "" if any of them is unknown.
func recogniseAll(files []skill.File) string {
	var all []string
	for _, file := range files {
		ids := read(file).ids
		if len(ids) == 0 {
			return ""
		}
		all = append(all, ids...)
	}
	slices.Sort(all)
	return strings.Join(slices.Compact(all), " AND ")
}

func recognise(text []byte) (found reading) {
	// Short of the whole text, a rarer licence may hold the rest.
	const whole = 98
	var coverage licensecheck.Coverage
	scan := licensecheck.Scan
	if scanner, err := commonScanner(); err == nil {
		scan = scanner.Scan
		coverage = scan(text)
	}
	if coverage.Percent < whole {
		scan = licensecheck.Scan
		coverage = scan(text)
	}
	for _, match := range coverage.Match {
		id, listed := lookUp(match.ID)
		// The matcher also knows riders that SPDX does not list, such as the Commons Clause.
		if !listed {
			return reading{amended: len(coverage.Match) > 1}
		}
		found.ids = append(found.ids, id)
	}
	if len(found.ids) > 0 && addsTerms(text, coverage.Match, scan) {
		return reading{amended: true}
	}
	if coverage.Percent < minCoverage {
		return reading{}
	}
	return found
}
