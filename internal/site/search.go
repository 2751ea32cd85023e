package site

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"skillpkg/internal/lazy"
	"skillpkg/skill"
)

const (
	// PublicIndex is the one that `npx skills find` asks. Its protocol is not documented.
	PublicIndex = "https://skills.sh"
	// maxSuggestions is what that tool asks for, and maxSearchBytes far more than they take.
	maxSuggestions = 20
	maxSearchBytes = 1 << 20
)

// A Suggestion is a hit of the public index: a stranger's word that a source has a skill.
type Suggestion struct {
	Name     skill.Name
	Source   skill.Source
	Installs int
}

type searchHit struct {
	SkillID  string `json:"skillId"`
	Name     string `json:"name"`
	Source   string `json:"source"`
	Installs int    `json:"installs"`
}

// An index may name a repository on GitHub or a host, and never a folder, a port or a number.
var (
	ownerAndRepo = lazy.Pattern(`^\w[\w-]{0,99}/[\w.-]{1,100}$`)
	hostName     = lazy.Pattern(`^([a-zA-Z0-9-]{1,63}\.){1,8}[a-zA-Z][a-zA-Z0-9-]{1,62}$`)
)

// Search asks the index at an address, and returns its most installed hits first.
// Unusable counts those that name no skill or source.
func (c *Client) Search(ctx context.Context, index, text string) (found []Suggestion, unusable int, _ error) {
	query := url.Values{"q": {text}, "limit": {strconv.Itoa(maxSuggestions)}}
	address := strings.TrimRight(index, "/") + "/api/search?" + query.Encode()
	answer, err := c.get(ctx, request{source: index, address: address, room: &room{limit: maxSearchBytes}})
	if err != nil {
		return nil, 0, err
	}
	var reply struct {
		Skills []json.RawMessage `json:"skills"`
	}
	if json.Unmarshal(answer.body, &reply) != nil || reply.Skills == nil {
		return nil, 0, failedAt(address, errors.New("its answer is no list of skills"))
	}
	for _, hit := range reply.Skills {
		if suggestion, ok := suggestionOf(hit); ok {
			found = append(found, suggestion)
		} else {
			unusable++
		}
	}
	slices.SortStableFunc(found, func(a, b Suggestion) int { return cmp.Compare(b.Installs, a.Installs) })
	return found[:min(len(found), maxSuggestions)], unusable, nil
}

func suggestionOf(data []byte) (Suggestion, bool) {
	var hit searchHit
	if json.Unmarshal(data, &hit) != nil {
		return Suggestion{}, false
	}
	var source string
	switch {
	case ownerAndRepo().MatchString(hit.Source):
		source = "github:" + hit.Source
	case hostName().MatchString(hit.Source):
		source = "site:https://" + hit.Source
	default:
		return Suggestion{}, false
	}
	ref, refErr := skill.ParseRef(source)
	name, nameErr := skill.ParseName(cmp.Or(hit.SkillID, hit.Name))
	// A star would stand for every skill of the source.
	isUsable := refErr == nil && nameErr == nil && !strings.Contains(string(name), "*")
	return Suggestion{name, ref.Source, hit.Installs}, isUsable
}
