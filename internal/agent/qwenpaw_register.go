package agent

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"skillpkg/internal/jsontext"
	"skillpkg/internal/report"
	"skillpkg/skill"
)

const (
	registerFile   = "skill.json"
	registerLock   = ".skill.json.lock"
	registerSchema = "workspace-skill-manifest.v1"
	allChannels    = "all"
	// installer marks the entries that skillpkg has enabled once. It goes in
	// installed_from, one of the few keys that QwenPaw keeps.
	installer = "skillpkg"
	// QwenPaw deletes the entry of a folder that is gone, but keeps a key at the top
	// that it does not know. One such holds the entries of disabled skills, and the
	// other says that the project's limit on channels has been lifted.
	parkedKey, liftedKey = "skillpkg_disabled", "skillpkg_all_channels"
)

// A qwenPawRegister is a QwenPaw workspace's skill.json.
type qwenPawRegister struct {
	top, skills, parked object
	changed             bool
	// replaced says which of the user's settings the change undoes.
	replaced []report.Note
}

func (q qwenPaw) registerPath() string { return filepath.Join(q.workspace, registerFile) }

func (q qwenPaw) readRegister() (*qwenPawRegister, error) {
	data, err := readText(q.bounds, q.registerPath())
	if err != nil {
		return nil, err
	}
	if data == nil {
		data = fmt.Appendf(nil, `{"schema_version": %q, "version": 0}`, registerSchema)
	}
	r, err := parseRegister(data)
	if err != nil {
		return nil, unparsable(q.registerPath(), err)
	}
	return r, nil
}

func parseRegister(data []byte) (*qwenPawRegister, error) {
	top, err := parseObject(data)
	if err != nil {
		return nil, err
	}
	if schema := top.text("schema_version"); schema != "" && schema != registerSchema {
		return nil, fmt.Errorf("its schema is %q, and only %q is known", schema, registerSchema)
	}
	r := &qwenPawRegister{top: top}
	r.parked, _ = parseObject(top.get(parkedKey))
	if skills := top.get("skills"); skills != nil {
		r.skills, err = parseObject(skills)
		if err != nil {
			return nil, fmt.Errorf(`"skills": %w`, err)
		}
	}
	return r, nil
}

// entry takes anything but an object for an empty one, as QwenPaw does.
func (r *qwenPawRegister) entry(name string) object {
	entry, _ := parseObject(r.skills.get(name))
	return entry
}

// render advances the version by QwenPaw's rule and returns the file.
func (r *qwenPawRegister) render(now time.Time) ([]byte, error) {
	version := big.NewInt(now.UnixMilli())
	if old, ok := new(big.Int).SetString(r.top.text("version"), 10); ok && old.Cmp(version) >= 0 {
		version.Add(old, big.NewInt(1))
	}
	r.top.set("version", json.RawMessage(version.String()))
	r.top.set("skills", r.skills.json())
	r.top.remove(parkedKey)
	if len(r.parked) > 0 {
		r.top.set(parkedKey, r.parked.json())
	}
	var out bytes.Buffer
	err := json.Indent(&out, r.top.json(), "", "  ")
	return append(out.Bytes(), '\n'), err
}

func channelsOf(entry object) []string {
	var channels []string
	if !truthy(entry.get("channels")) {
		return []string{allChannels}
	}
	if json.Unmarshal(entry.get("channels"), &channels) != nil {
		return []string{entry.text("channels")}
	}
	return channels
}

func sameChannels(a, b []string) bool {
	distinct := func(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) }
	return slices.Equal(distinct(a), distinct(b))
}

// awaitsEnabling reports whether nobody has yet chosen the entry's state.
//
// QwenPaw records a folder that it finds as disabled, which it can do between a
// crash and the next install. That entry has no mark of ours and no setting of
// the user's.
func awaitsEnabling(entry object, s Installed) bool {
	if entry.get("enabled") == nil {
		return true
	}
	customised := truthy(entry.get("config")) || truthy(entry.get("tags")) || !sameChannels(channelsOf(entry), []string{allChannels})
	return s.New && !customised && entry.text("installed_from") != installer
}

// enrol gives each skill the entry that it needs.
func (q qwenPaw) enrol(r *qwenPawRegister, skills []Installed) {
	for _, s := range skills {
		wasParked := r.unpark(string(s.Name))
		entry := r.entry(string(s.Name))
		before := entry.json()
		if s.ShedsSettings && truthy(entry.get("config")) {
			entry.set("config", []byte("{}"))
		}
		// A damaged config.json is a warning, and gives no defaults.
		defaults, _ := ReadConfig(s.Dir)
		if defaults == nil {
			defaults = &Config{}
		}
		isFresh := !wasParked && awaitsEnabling(entry, s)
		if isFresh {
			enable(&entry, defaults.Channels)
		}
		q.applyChannels(r, string(s.Name), &entry, isFresh)
		if added := fillConfig(&entry, defaults.Env); len(added) > 0 && !isFresh && !s.Upgraded {
			message := fmt.Sprintf("its config in %s lacked %s, and now has the skill's default", registerFile, strings.Join(added, ", "))
			r.replaced = append(r.replaced, report.Note{Kind: report.Host, Skill: s.Name, Message: message})
		}
		if after := entry.json(); !bytes.Equal(before, after) {
			r.skills.set(string(s.Name), after)
			r.changed = true
		}
	}
	q.recordChannels(r)
}

// unpark gives a skill back the entry that it had when it was disabled.
func (r *qwenPawRegister) unpark(name string) bool {
	entry := r.parked.get(name)
	if entry == nil {
		return false
	}
	r.skills.set(name, entry)
	r.parked.remove(name)
	r.changed = true
	return true
}

// applyChannels gives an entry the project's channels. A limit holds at every
// install, but "all" lifts one only once, so that the user can then set their own.
func (q qwenPaw) applyChannels(r *qwenPawRegister, name string, entry *object, isFresh bool) {
	own := channelsOf(*entry)
	if len(q.channels) == 0 || sameChannels(own, q.channels) {
		return
	}
	wasLifted := slices.Contains(q.channels, allChannels) && truthy(r.top.get(liftedKey))
	if wasLifted && !isFresh && !q.occasion.NamesChannels {
		return
	}
	entry.set("channels", jsontext.Encode(q.channels))
	if !isFresh && !q.occasion.NamesChannels {
		message := fmt.Sprintf("its channels in %s were %s, and are now the manifest's: %s",
			registerFile, strings.Join(own, ", "), strings.Join(q.channels, ", "))
		r.replaced = append(r.replaced, report.Note{Kind: report.Host, Skill: skill.Name(name), Message: message})
	}
}

// recordChannels notes that the project's channels have been applied, and first
// applies them to the disabled skills, which would otherwise miss a lifted limit.
func (q qwenPaw) recordChannels(r *qwenPawRegister) {
	if len(q.channels) == 0 {
		return
	}
	for _, name := range q.occasion.Disabled {
		if entry, _ := parseObject(r.parked.get(string(name))); entry != nil {
			before := entry.json()
			q.applyChannels(r, string(name), &entry, false)
			r.parked.set(string(name), entry.json())
			r.changed = r.changed || !bytes.Equal(before, entry.json())
		}
	}
	switch {
	case slices.Contains(q.channels, allChannels):
		// This alone is not worth a write, and waits for the next.
		r.top.set(liftedKey, jsontext.Encode(true))
	case r.top.get(liftedKey) != nil:
		r.top.remove(liftedKey)
		r.changed = true
	}
}

func enable(entry *object, defaultChannels []string) {
	entry.set("enabled", jsontext.Encode(true))
	channels := channelsOf(*entry)
	if len(defaultChannels) > 0 && sameChannels(channels, []string{allChannels}) {
		channels = defaultChannels
	}
	entry.set("channels", jsontext.Encode(channels))
	// QwenPaw would take a skill that is named like one of its own for built in.
	if source := entry.text("source"); source == "" || source == "builtin" {
		entry.set("source", jsontext.Encode("customized"))
	}
	entry.set("installed_from", jsontext.Encode(installer))
}

// fillConfig adds the defaults for which the user has no value, and returns their names.
func fillConfig(entry *object, defaults map[string]string) (added []string) {
	config, err := parseObject(entry.get("config"))
	if err != nil && truthy(entry.get("config")) {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(defaults)) {
		if config.get(name) == nil {
			config.set(name, jsontext.Encode(defaults[name]))
			entry.set("config", config.json())
			added = append(added, name)
		}
	}
	return added
}

// drop deletes the entries whose folders are gone, as QwenPaw would. That of a
// disabled skill is parked until the skill is enabled or removed.
func (q qwenPaw) drop(r *qwenPawRegister, names []skill.Name) {
	for _, name := range names {
		entry := r.skills.get(string(name))
		if entry == nil || exists(filepath.Join(q.skillsDir(), string(name), skillFile)) {
			continue
		}
		if slices.Contains(q.occasion.Disabled, name) {
			r.parked.set(string(name), entry)
		}
		r.skills.remove(string(name))
		r.changed = true
	}
	for _, name := range q.occasion.Dropped {
		if r.parked.get(string(name)) != nil {
			r.parked.remove(string(name))
			r.changed = true
		}
	}
}
