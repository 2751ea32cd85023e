package lockfile

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"skillpkg/skill"
)

// A Policy is what one file demands of every skill. An organisation's policy,
// the user's and the project's all hold at once, so each can only tighten the
// others.
type Policy struct {
	Trust             []Rule
	RequireSignatures bool
	// AllowedSources, if not nil, limits where anything may come from.
	AllowedSources []skill.Namespace
	// MinAge makes a new resolution pass over younger releases.
	MinAge time.Duration
	// AllowedLicenses, if not nil, are the SPDX ids that a skill's licence may have.
	AllowedLicenses []string
	// Exclusive forbids skills that the lock does not hold in the skills directories.
	Exclusive bool
	// BlockingRules are the scan rules whose warnings block too.
	BlockingRules []string
	// Denied are the skills, sources and versions that may not be installed.
	Denied []Denial
	// AllowOwnSkills exempts the skills that the project's git tracks from this
	// file's Exclusive and RequireSignatures.
	AllowOwnSkills bool
}

// policyDocument holds the keys that a manifest and a policy file share.
type policyDocument struct {
	Trust             []Rule   `toml:"trust"`
	RequireSignatures bool     `toml:"require-signatures"`
	AllowedSources    []string `toml:"allowed-sources"`
	MinAge            *string  `toml:"min-age"`
	AllowedLicenses   []string `toml:"allowed-licenses"`
	Exclusive         bool     `toml:"exclusive"`
	BlockingRules     []string `toml:"blocking-rules"`
	Denied            []string `toml:"denied"`
	AllowOwnSkills    bool     `toml:"allow-own-skills"`
}

var errEmptyPolicy = errors.New(`the policy has no keys: restore it, or write "require-signatures = false" for one that demands nothing`)

// ParsePolicy reads an organisation's policy. Errors call the file by the name given.
func ParsePolicy(file string, data []byte) (Policy, error) {
	var document policyDocument
	text, err := decodeSettings(file, data, &document)
	if err != nil {
		return Policy{}, err
	}
	// A failed download leaves such a file, which would allow everything.
	if len(outline(text)) == 0 {
		return Policy{}, &ParseError{file, 1, errEmptyPolicy}
	}
	reader := manifestReader{file: file, text: text}
	policy := reader.policy(document)
	if reader.first != nil {
		return Policy{}, reader.first
	}
	return policy, nil
}

func (r *manifestReader) policy(d policyDocument) Policy {
	policy := Policy{
		Trust: d.Trust, RequireSignatures: d.RequireSignatures, AllowedSources: r.prefixes("allowed-sources", d.AllowedSources),
		AllowedLicenses: d.AllowedLicenses, Exclusive: d.Exclusive, BlockingRules: d.BlockingRules, AllowOwnSkills: d.AllowOwnSkills,
	}
	for i, text := range d.Denied {
		denial, err := parseDenial(text)
		if err != nil {
			r.fail(lineOfElement(r.text, i, "denied"), err)
		}
		policy.Denied = append(policy.Denied, denial)
	}
	if d.MinAge != nil {
		age, err := ParseAge(*d.MinAge)
		r.check(err, "min-age")
		policy.MinAge = age
	}
	for i := range policy.Trust {
		if err := policy.Trust[i].normalise(); err != nil {
			r.fail(lineOfBlock(r.text, "trust", i), err)
		}
	}
	return policy
}

// Four digits of weeks still fit a time.Duration.
var agePattern = regexp.MustCompile(`^(\d{1,4}) ?([a-z]+)$`)

var ageUnits = map[string]time.Duration{
	"m": time.Minute, "minute": time.Minute, "minutes": time.Minute,
	"h": time.Hour, "hour": time.Hour, "hours": time.Hour,
	"d": 24 * time.Hour, "day": 24 * time.Hour, "days": 24 * time.Hour,
	"w": 7 * 24 * time.Hour, "week": 7 * 24 * time.Hour, "weeks": 7 * 24 * time.Hour,
}

// ParseAge reads a value of min-age: "0", or a whole number of minutes, hours,
// days or weeks, such as "36h" or "7d".
func ParseAge(text string) (time.Duration, error) {
	text = strings.TrimSpace(text)
	if text == "0" {
		return 0, nil
	}
	match := agePattern.FindStringSubmatch(text)
	if match == nil || ageUnits[match[2]] == 0 {
		return 0, fmt.Errorf(`%q is not an age: write up to four digits and m (minutes), h, d or w, such as "7d"`, text)
	}
	count, err := strconv.Atoi(match[1])
	return time.Duration(count) * ageUnits[match[2]], err
}

// IDChecks judge the ids that this package cannot know. A nil check passes all.
type IDChecks struct {
	// Rule is given each of blocking-rules.
	Rule func(id string) error
	// License is given each of allowed-licenses.
	License func(id string) error
}

// Check returns a [ParseError], with its line, for the first id that a check
// refuses in a manifest or a policy. Errors call the file by the name given.
func (c IDChecks) Check(file string, data []byte) error {
	text, err := asText(file, data)
	if err != nil {
		return err
	}
	checks := map[string]func(string) error{"blocking-rules": c.Rule, "allowed-licenses": c.License}
	for _, it := range outline(text) {
		check := checks[pathKey(it.path)]
		if check == nil {
			continue
		}
		for _, id := range it.elements {
			if err := check(id.text); err != nil {
				return &ParseError{file, lineAt(text, id.start), fmt.Errorf("%s: %w", it.path[0], err)}
			}
		}
	}
	return nil
}
