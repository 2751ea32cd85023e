package install

import (
	"context"
	"errors"
	"path"
	"slices"

	"skillpkg/install/internal/migrate"
	"skillpkg/internal/agent"
	"skillpkg/internal/confine"
	"skillpkg/internal/origin"
	"skillpkg/skill"
	"skillpkg/verify"
)

// An importedPin is what another tool had pinned.
type importedPin struct {
	offer origin.Offer
}

// Migrate adds the skills that other tools' files list to the manifest and the
// lock, with the consents of request. It changes neither those files nor any
// skill's folder. What cannot be carried over is among the plan's warnings, or
// with [Request.KeepGoing] among its skipped skills.
func (p *Project) Migrate(ctx context.Context, request Request, dryRun bool) (*Plan, error) {
	findings, err := p.readOtherTools()
	if err != nil {
		return nil, err
	}
	request.Choose.settled, err = p.lookUpMigrated(ctx, request, findings)
	if err != nil {
		return nil, err
	}
	if len(findings.Skills) == 0 {
		return nil, errors.New(indented("no skill can be carried over", findings.Skipped))
	}
	importing, pins := p.importing(request, findings)
	importing.KeepGoing = true
	plan, err := p.plan(ctx, importing, pins)
	if err == nil && !request.KeepGoing {
		err = worthStoppingFor(plan.Skipped, len(findings.Skills))
	}
	if err == nil && !dryRun {
		plan, err = p.sync(ctx, importing, pins)
	}
	if err != nil {
		return nil, err
	}
	plan.Warnings = append(plan.Warnings, renamedCopies(findings.Skills)...)
	for _, reason := range findings.Skipped {
		plan.Warnings = append(plan.Warnings, Warning{Kind: WarnSource, Message: "not carried over: " + reason})
	}
	if !request.KeepGoing {
		for _, skipped := range plan.Skipped {
			plan.Warnings = append(plan.Warnings, Warning{Skill: skipped.Name, Kind: WarnSource, Message: "not carried over: " + causeOf(skipped.Err).Error()})
		}
		plan.Skipped = nil
	}
	return plan, nil
}

func causeOf(err error) error {
	if failure, ok := errors.AsType[*SkillError](err); ok {
		return failure.Err
	}
	return err
}

// worthStoppingFor returns the failures if every skill failed, or if one consent
// would carry a skill over, so that it is not left behind for want of that.
func worthStoppingFor(skipped []Skipped, total int) error {
	var errs []error
	stop := len(skipped) >= total
	for _, s := range skipped {
		refusal, refused := errors.AsType[*verify.RefusedError](s.Err)
		_, hasHooks := errors.AsType[*HooksError](s.Err)
		_, unnamed := errors.AsType[*UnnamedFolderError](s.Err)
		stop = stop || hasHooks || unnamed || refused && refusal.Proposed != nil
		errs = append(errs, s.Err)
	}
	if !stop {
		return nil
	}
	return errors.Join(errs...)
}

// importing returns the request that adds another tool's skills, and their pins.
func (p *Project) importing(request Request, findings *migrate.Findings) (Request, map[skill.Name]importedPin) {
	here, pins := p.place, map[skill.Name]importedPin{}
	for _, s := range findings.Skills {
		ref := s.Ref
		ref.Source = origin.KindOf(ref.Source).Rebased(ref.Source, here.path)
		request.Add = append(request.Add, ref)
		if s.Rule != nil {
			request.Trust = append(request.Trust, *s.Rule)
		}
		if s.Digest+s.Commit != "" {
			pins[ref.Name] = pinOf(s, request.Choose.settled)
		}
	}
	table := agent.Table()
	for _, dir := range findings.Dirs {
		if here.isGlobal() {
			request = withUserDir(request, here.env, confine.From(here.env.home, dir))
			continue
		}
		at := slices.IndexFunc(table, func(a agent.Agent) bool { return a.ProjectDir == dir })
		switch {
		case at >= 0 && dir != "skills":
			request.Agents = append(request.Agents, table[at].ID)
		case confine.Within(here.dir, p.directories(nil).pathOf(dir)):
			request.Dirs = append(request.Dirs, here.path(dir))
		}
	}
	return request, pins
}

// withUserDir serves the agent whose directory for the user that is, or else the directory.
func withUserDir(request Request, env environment, dir string) Request {
	table := agent.Table()
	at := slices.IndexFunc(table, func(a agent.Agent) bool { return a.UserDir(env.forAgents()) == dir })
	if at >= 0 {
		request.Agents = append(request.Agents, table[at].ID)
	} else {
		request.Dirs = append(request.Dirs, dir)
	}
	return request
}

func pinOf(s migrate.Skill, settled map[skill.Name]origin.Found) importedPin {
	if found, ok := settled[s.Ref.Name]; ok {
		s.Ref = found.Ref
	}
	offer := origin.Offer{
		Name: s.Ref.Name, Source: s.Ref.Source, Version: s.Version,
		Digest: s.Digest, Commit: s.Commit, Ref: s.Ref.GitRef, Path: origin.SelectedPath(s.Ref),
	}
	if offer.Commit != "" && s.Ref.Range.IsZero() {
		offer.Version = skill.Version{}
	}
	if _, isVersion := skill.VersionOfTag(s.Ref.Tag); !isVersion && s.Ref.Tag != "" {
		offer.Ref, offer.Version = s.Ref.Tag, skill.Version{}
	}
	return importedPin{offer}
}

// renamedCopies warns of the folders that no later install will touch.
func renamedCopies(skills []migrate.Skill) (warnings []Warning) {
	for _, s := range skills {
		for _, folder := range s.Installed {
			if path.Base(folder) != string(s.Ref.Name) {
				warnings = append(warnings, Warning{
					Skill: s.Ref.Name, Kind: WarnStray, Subject: folder,
					Message: "the other tool's copy in " + folder + " has another name, and is not taken over",
				})
			}
		}
	}
	return warnings
}
