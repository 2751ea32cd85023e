package model

import (
	"math/rand/v2"
	"path"
	"slices"
	"strconv"
	"strings"
)

// A chooser makes up the next step. It looks at the world, so that most steps have something to act on.
type chooser struct {
	*world
	random *rand.Rand
	count  int
	last   step
	// scope and focus stay for a few steps, since faults lie where several things happen to one skill.
	scope scope
	focus string
}

var (
	// files are shipped, new, ignored by the skill, private, and a script.
	files    = []string{"SKILL.md", "SKILL.md", "SKILL.md", "settings.txt", "notes.md", "data/state.txt", "evals/case.md", ".env", "data/tool.sh"}
	places   = []string{"top", "middle", "end"}
	patterns = []string{"data/", "settings.txt", "notes.md", ".env"}
	agents   = []string{"claude-code", "codex", "claude-code,codex", "claude-code,windsurf", "claude-code,github-copilot", "github-copilot,windsurf"}
)

func (c *chooser) next() step {
	c.count++
	if c.count == 1 || c.chance(10) {
		c.scope = project
		if c.chance(20) {
			c.scope = user
		}
	}
	names := c.scope.lockedNames(c.look())
	if len(names) > 0 && (!slices.Contains(names, c.focus) || c.chance(20)) {
		c.focus = c.pick(names...)
	}
	switch {
	case c.text(policyFile) != "" && c.chance(10):
		c.last = step{"policy", "none"}
	case len(c.fixesOf(c.refusal)) > 0 && c.chance(50):
		c.last = step{"follow", strconv.Itoa(c.random.IntN(6))}
	case c.follows("switch", "merge", "agents") && c.chance(50):
		c.last = c.command("install")
	case c.follows("edit") && c.chance(45):
		c.last = c.command("patch", path.Base(c.last[1]))
	case c.follows("upstream") && len(names) > 0 && c.chance(50):
		c.last = c.update()
	case c.focus == "" || len(names) == 0 && c.chance(60):
		c.last = c.add()
	default:
		c.last = c.any()
	}
	return c.last
}

func (c *chooser) follows(kinds ...string) bool {
	return c.last != nil && slices.Contains(kinds, c.last[0])
}

func (c *chooser) any() step {
	choices := []struct {
		weight int
		make   func() step
	}{
		{9, c.add}, {7, c.install}, {6, c.update}, {3, c.remove}, {4, c.disable}, {4, c.enable},
		{6, c.patch}, {4, c.keep}, {3, c.lock}, {3, c.verify}, {1, c.trust}, {2, c.cleanCache},
		{20, c.edit}, {2, c.delete}, {1, c.handwrite}, {3, c.setAgents}, {12, c.release}, {2, c.policy}, {11, c.branch},
		{6, c.undo}, {5, c.replace},
	}
	total := 0
	for _, choice := range choices {
		total += choice.weight
	}
	at, left := 0, c.random.IntN(total)
	for ; left >= choices[at].weight; at++ {
		left -= choices[at].weight
	}
	return choices[at].make()
}

func (c *chooser) chance(percent int) bool { return c.random.IntN(100) < percent }

func (c *chooser) pick(words ...string) string { return words[c.random.IntN(len(words))] }

// maybe returns a word, or else "", which a command leaves out.
func (c *chooser) maybe(percent int, word string) string {
	if c.chance(percent) {
		return word
	}
	return ""
}

func (c *chooser) number() string { return strconv.Itoa(c.count) }

func (c *chooser) command(words ...string) step {
	words = append(c.scope.command(words...), c.maybe(7, "--dry-run"))
	return append(step{"skillpkg"}, slices.DeleteFunc(words, func(word string) bool { return word == "" })...)
}

func (c *chooser) force() string { return c.maybe(12, "--force") }

func (c *chooser) skipping() string {
	return c.maybe(20, c.pick("--keep-going", "--keep-going", "--exclude="+c.pick(c.focus, c.pick(skills...))))
}

func (c *chooser) reference(name string) string {
	switch name[0] {
	case 'g':
		return "git+file://$ROOT/upstream#ref=main&skill=" + name
	case 'o':
		return layout + "/" + name + "@^1"
	}
	return "./vendor/" + name
}

func (c *chooser) add() step {
	name := c.pick(append([]string{set}, skills...)...)
	reference, only := c.reference(name), c.maybe(15, "--for="+c.pick("claude-code", "codex", "*"))
	switch {
	case isPlugin(name):
		c.focus = name
		return c.addPlugin(name, only)
	case c.look().has("project/.claude/skills/"+own) && c.chance(30):
		return c.command("install", "./.claude/skills/"+own, "-e")
	case c.focus == "":
		c.focus = name
	case c.chance(10):
		return c.command("install", c.focus, "--for="+c.pick("claude-code", "codex", "*"), c.force())
	case c.chance(15):
		return c.command("install", reference, c.reference(c.pick(slices.DeleteFunc(slices.Clone(skills), isPlugin)...)), c.skipping(), c.force())
	}
	if name[0] == 'f' && c.chance(35) {
		return c.command("install", reference, "-e", only, c.force())
	}
	if name != set && c.chance(15) {
		return c.command("install", reference, "--as="+name+"-twin", only, c.force())
	}
	return c.command("install", reference, only, c.force())
}

func (c *chooser) addPlugin(name, only string) step {
	consent := c.maybe(80, "--allow-hooks="+name)
	if name[0] == 'g' {
		return c.command("install", "git+file://$ROOT/upstream#ref=main", "--plugin="+name, consent, only, c.force())
	}
	return c.command("install", c.reference(name), consent, only, c.force())
}

func (c *chooser) install() step {
	return c.command("install", c.maybe(20, "--locked"), c.force(), c.skipping())
}

func (c *chooser) update() step {
	return c.command("update", c.maybe(60, c.focus), c.force(), c.skipping())
}

func (c *chooser) remove() step { return c.command("remove", c.focus, c.force()) }

func (c *chooser) undo() step { return c.command("undo", c.force()) }

// replace gives the skill in focus the source of another, under its own name.
func (c *chooser) replace() step {
	name := c.pick("ga", "oa", "fa", "fb")
	if isPlugin(c.focus) || c.focus == set {
		return c.undo()
	}
	return c.command("install", c.reference(name), "--as="+c.focus, "--replace", c.maybe(30, "--carry-kept="+c.focus), c.force())
}

func (c *chooser) local() string {
	if c.scope.name == user.name {
		return ""
	}
	return c.maybe(20, "--local")
}

func (c *chooser) disable() step { return c.command("disable", c.focus, c.local(), c.force()) }

func (c *chooser) enable() step { return c.command("enable", c.focus, c.local(), c.force()) }

func (c *chooser) patch() step {
	return c.command("patch", c.focus, c.maybe(30, "--drop"), c.force())
}

func (c *chooser) keep() step {
	pattern := c.pick(patterns...)
	if strings.Contains(c.text(c.scope.manifest()), strconv.Quote(pattern)) {
		return c.command("keep", c.focus, pattern, c.maybe(60, "--drop"))
	}
	return c.command("keep", c.focus, pattern)
}

func (c *chooser) lock() step { return c.command("lock", c.maybe(30, "--check")) }

func (c *chooser) verify() step { return append(step{"skillpkg"}, c.scope.command("verify")...) }

func (c *chooser) trust() step {
	rule := []string{"trust", layout, "--key=$ROOT/" + c.pick("trusted", "trusted", "other") + ".pub"}
	if c.chance(25) {
		rule = append(rule, "--replace")
	}
	return append(step{"skillpkg"}, c.scope.command(rule...)...)
}

func (c *chooser) cleanCache() step { return step{"skillpkg", "cache", "clean"} }

// folder prefers one of the skill in focus.
func (c *chooser) folder() string {
	all := c.scope.installed(c.look())
	focused := slices.DeleteFunc(slices.Clone(all), func(folder string) bool { return path.Base(folder) != c.focus })
	switch {
	case len(focused) > 0 && c.chance(70):
		return focused[0]
	case len(all) > 0:
		return c.pick(all...)
	}
	return c.scope.base + "/.claude/skills/" + c.focus
}

func (c *chooser) edit() step {
	return step{"edit", c.folder(), c.pick(files...), c.pick(places...), c.number()}
}

func (c *chooser) delete() step {
	return step{"delete", c.folder() + c.pick("", "/settings.txt", "/notes.md", "/data")}
}

func (c *chooser) handwrite() step {
	return step{"handwrite", c.scope.base + "/.claude/skills/" + c.pick(own, own, c.focus, c.pick(skills...)), c.number()}
}

func (c *chooser) setAgents() step { return step{"agents", c.scope.name, c.pick(agents...)} }

func (c *chooser) release() step {
	name := strings.TrimSuffix(c.focus, "-twin")
	if !slices.Contains(skills, name) || c.chance(15) {
		name = c.pick(skills...)
	}
	file, place := c.pick(files...), c.pick(places...)
	if file != "SKILL.md" && c.chance(20) {
		place = "gone"
	}
	key := "trusted"
	if name[0] == 'o' && c.chance(20) {
		key = c.pick("other", "none")
	}
	return step{"upstream", name, file, place, c.number(), key}
}

func (c *chooser) policy() step {
	return step{"policy", c.pick("exclusive", "signatures", "sources", "key")}
}

func (c *chooser) branch() step {
	c.scope = project
	switch {
	case c.chance(5):
		return step{"track"}
	case c.chance(40):
		return step{"merge", c.pick("ours", "theirs")}
	}
	return step{"switch"}
}
