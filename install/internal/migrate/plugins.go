package migrate

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"skillpkg/install/internal/project"
	"skillpkg/internal/jsontext"
	"skillpkg/internal/origin"
	"skillpkg/internal/plugin"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

// A Plugin is one that an agent's settings enable.
type Plugin struct {
	Ref skill.Ref
	// Key is NAME@MARKETPLACE, in the file From of the agent with the id Agent.
	Key, From, Agent string
}

type marketplaces map[string]plugin.Definition

// builtInMarkets need no entry in the settings.
var builtInMarkets = map[string]string{
	"claude-plugins-official": "github:anthropics/claude-plugins-official",
	"copilot-plugins":         "github:github/copilot-plugins",
	"awesome-copilot":         "github:github/awesome-copilot",
}

// knownMarketsFile is where Claude Code keeps the marketplaces that a user has added.
const knownMarketsFile = ".claude/plugins/known_marketplaces.json"

// readEnabledPlugins reads the settings of Claude Code and of Copilot.
func (p *reader) readEnabledPlugins(copilotsFile string) {
	for _, place := range [][2]string{{"claude-code", ".claude/settings.json"}, {"github-copilot", copilotsFile}} {
		agent, file := place[0], place[1]
		var settings struct {
			EnabledPlugins         map[string]bool
			ExtraKnownMarketplaces marketplaces
		}
		markets := marketplaces{}
		p.readSettings(file, &settings)
		p.readSettings(knownMarketsFile, &markets)
		maps.Copy(markets, settings.ExtraKnownMarketplaces)

		for _, key := range slices.Sorted(maps.Keys(settings.EnabledPlugins)) {
			name, market, _ := strings.Cut(key, "@")
			isOurs := slices.Contains([]string{"skillpkg", "skillpkg-user", "skills-dir"}, market)
			if isOurs || !settings.EnabledPlugins[key] {
				continue
			}
			p.Files = slices.Compact(append(p.Files, file))
			ref, err := markets.locate(market)
			if err != nil {
				p.skip(file, key, err)
				continue
			}
			ref.Plugin, ref.Skill = true, name
			p.Plugins = append(p.Plugins, Plugin{ref, key, file, agent})
		}
	}
}

// readSettings lets a fault cost only the plugins, since the file is mostly about other things.
func (p *reader) readSettings(file string, into any) {
	text, err := p.text(file)
	if err == nil {
		text, err = hujson.Standardize(text)
	}
	if err == nil {
		err = jsontext.Decode(text, into)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		p.leave(fmt.Errorf("%s: its plugins cannot be read: %w", file, err))
	}
}

func (m marketplaces) locate(name string) (skill.Ref, error) {
	market, known := m[name]
	switch from := market.Source.Source; {
	case !known && builtInMarkets[name] != "":
		return skill.ParseRef(builtInMarkets[name])
	case !known:
		return skill.Ref{}, errors.New("the file does not say where its marketplace is: install it from there with --plugin")
	case from == "directory":
		return skill.Ref{Source: skill.PathSource(market.Source.Path)}, nil
	case from != "github" && from != "git":
		return skill.Ref{}, fmt.Errorf("its marketplace is of the type %q, and not a repository or a folder", from)
	}
	// A marketplace's path is that of its own file, which is found wherever it lies.
	market.Source.Source, market.Source.Path = "url", ""
	return market.Reference()
}

func (im *Import) addPlugin(place project.Place, found Plugin) {
	ref := found.Ref
	ref.Source = origin.KindOf(ref.Source).Rebased(ref.Source, place.Path)
	// ToolHive enables the plugins of its lock from a marketplace of its own.
	isAdded := func(other skill.Ref) bool {
		return other.Plugin && (other.Target() == ref.Target() || string(other.Name) == ref.Skill)
	}
	if !slices.ContainsFunc(im.Add, isAdded) {
		im.Add = append(im.Add, ref)
	}
	im.Agents = append(im.Agents, found.Agent)
	advice := fmt.Sprintf("once `skillpkg install` has placed it, set %q to false under enabledPlugins in %s", found.Key, found.From)
	im.Notes = append(im.Notes, report.Warning(report.Plugin, skill.Name(ref.Skill), "the agent still loads its own copy, which no lock pins", report.Advice(advice)))
}
