package install

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"

	"skillpkg/internal/agent"
	"skillpkg/internal/migrate"
	"skillpkg/lockfile"
	"skillpkg/skill"
	"skillpkg/verify"
)

// Migrate adds the skills that other tools' files list to the manifest and the
// lock, with the consents of request. It changes neither those files nor any
// skill's folder. What cannot be carried over is among the plan's warnings.
func (p *Project) Migrate(ctx context.Context, request Request, dryRun bool) (*Plan, error) {
	findings, err := migrate.Read(p.dir)
	if err != nil {
		return nil, err
	}
	do := p.Sync
	if dryRun {
		do = p.Plan
	}
	var skipped []Warning
	for _, reason := range findings.Skipped {
		skipped = append(skipped, Warning{Message: "not carried over: " + reason})
	}
	for skills := findings.Skills; len(skills) > 0; {
		plan, err := do(ctx, p.importing(request, skills, findings.Dirs))
		if err == nil {
			plan.Warnings = slices.Concat(plan.Warnings, renamedCopies(skills), skipped)
			return plan, nil
		}
		before := len(skills)
		for _, failure := range skillErrors(err) {
			// One flag would carry this skill over, so it is not left behind.
			if refusal, ok := errors.AsType[*verify.RefusedError](failure); ok && refusal.Proposed != nil {
				return nil, err
			}
			skills = slices.DeleteFunc(skills, func(s migrate.Skill) bool { return s.Ref.Name == failure.Name })
			skipped = append(skipped, Warning{Skill: failure.Name, Message: "not carried over: " + failure.Err.Error()})
		}
		if len(skills) == before || len(skills) == 0 || ctx.Err() != nil {
			return nil, err
		}
	}
	return nil, errors.New(indented("no skill can be carried over", findings.Skipped))
}

func skillErrors(err error) (failures []*SkillError) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, part := range joined.Unwrap() {
			failures = append(failures, skillErrors(part)...)
		}
	} else if failure, ok := errors.AsType[*SkillError](err); ok {
		failures = append(failures, failure)
	}
	return failures
}

func (p *Project) importing(request Request, skills []migrate.Skill, dirs []string) Request {
	request.imported = map[skill.Name]lockfile.Entry{}
	for _, s := range skills {
		ref := s.Ref
		if ref.Source.Kind() == skill.Path {
			ref.Source = skill.PathSource(pathFrom(p.dir, ref.Source.Location()))
		}
		request.Add = append(request.Add, ref)
		if s.Rule != nil {
			request.Trust = append(request.Trust, *s.Rule)
		}
		if s.Digest+s.Commit != "" {
			request.imported[ref.Name] = importedPin(s)
		}
	}
	table := agent.Table()
	for _, dir := range dirs {
		if at := slices.IndexFunc(table, func(a agent.Agent) bool { return a.ProjectDir == dir }); at >= 0 && dir != "skills" {
			request.Agents = append(request.Agents, table[at].ID)
		} else if within(p.dir, p.targetPath(dir)) {
			request.Dirs = append(request.Dirs, pathFrom(p.dir, dir))
		}
	}
	return request
}

func importedPin(s migrate.Skill) offer {
	pin := offer{Name: s.Ref.Name, Source: s.Ref.Source, Version: s.Version, Digest: s.Digest, Commit: s.Commit, Ref: s.Ref.GitRef, Path: askFor(s.Ref).skill}
	if pin.Commit != "" && s.Ref.Range.IsZero() {
		pin.Version = skill.Version{}
	}
	if _, isVersion := skill.VersionOfTag(s.Ref.Tag); !isVersion && s.Ref.Tag != "" {
		pin.Ref, pin.Version = s.Ref.Tag, skill.Version{}
	}
	return pin
}

// takeOver records the other tool's folders as ours and changes none. The next
// install replaces one that holds no edit, and keeps any other with a warning.
func (plan *Plan) takeOver(steps []*step) error {
	for _, s := range steps {
		switch {
		case s.action == keep || s.action == keepEdited:
		case s.want.Tree == "" || s.foreignOwner != "" || s.before.Owner != "" || s.found.sum == "":
			s.action = leave
		default:
			tree, ok := plan.run.trees.get(s.want.Tree)
			if !ok {
				return about(s.name, errTreeLost)
			}
			// A link stays for as long as it shows the agent an edit.
			shown, err := inspect(realPath(s.found.path))
			if err != nil {
				return about(s.name, err)
			}
			if s.action = keep; shown.exists && !migrate.Pristine(shown.contents(), tree.Files()) {
				s.action, s.files = keepEdited, unstamped(tree.Entries())
				plan.warnIfUnpinned(s)
			}
		}
	}
	return nil
}

func (plan *Plan) warnIfUnpinned(s *step) {
	if _, pinned := plan.run.request.imported[s.name]; !pinned && s.want.Commit != "" {
		plan.warn(s.name, "the other tool recorded no commit, so the newest is locked: what looks like local edits may be upstream's changes",
			fmt.Sprintf("if `skillpkg diff %s` shows nothing of yours, run `skillpkg install --force`", s.name))
	}
}

// renamedCopies warns of the folders that no later install will touch.
func renamedCopies(skills []migrate.Skill) (warnings []Warning) {
	for _, s := range skills {
		for _, folder := range s.Installed {
			if path.Base(folder) != string(s.Ref.Name) {
				warnings = append(warnings, Warning{s.Ref.Name, "the other tool's copy in " + folder + " has another name, and is not taken over",
					"after the next install, carry any edits over and delete it"})
			}
		}
	}
	return warnings
}
