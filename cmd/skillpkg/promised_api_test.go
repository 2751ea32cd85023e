package main

import (
	"skillpkg/install"
	"skillpkg/lockfile"
	"skillpkg/publish"
	"skillpkg/registry"
	"skillpkg/skill"
	"skillpkg/verify"
	"skillpkg/verify/scan"
)

// These are the Go names that the docs and examples show, and so are promised.
// The tests do not compile without one of them.
var (
	_ = []any{
		install.Open, install.Options{}.Dir, install.Options{}.Here, install.Options{}.Environ,
		(*install.Project).Sync, (*install.Project).Close, (*install.Project).Plan,
		install.Request{}.Add, install.Request{}.Agents,
		install.Plan{}.Changes, (*install.Plan).Apply,
		install.Change{}.Action, install.Change{}.Name, install.Change{}.Dirs,
	}
	_ = []any{
		skill.NewTree, skill.File{}.Path, skill.File{}.Data, (*skill.Tree).Sum,
		skill.Validate, skill.Problems.Judge, skill.Standard,
		skill.ParseRef, skill.Ref{}.Name, skill.Ref{}.Source, skill.Ref{}.Range, skill.Source.Namespace, skill.Range.Allows,
		skill.ParseVersion, skill.VersionOfTag, skill.Version.Tag,
		skill.Prompt, skill.Listing{}.Name, skill.Listing{}.Description, skill.Listing{}.Location,
	}
	_ = []any{
		lockfile.Edit, (*lockfile.Editor).SetSkill, (*lockfile.Editor).Bytes,
		lockfile.ParseManifest, lockfile.Rule{}.Namespace, lockfile.Rule{}.Key,
	}
	_ = []any{
		registry.New, registry.Options{}.Dir, registry.Pack, registry.PackOptions{}.Version, registry.Artifact{}.Manifest,
		(*registry.Client).Destination, (*registry.Client).Repository,
		(*registry.Repository).Push, (*registry.Repository).Tag, (*registry.Repository).Tags,
		(*registry.Repository).Manifest, (*registry.Repository).Pull,
		registry.Tags.Versions, (*registry.Manifest).Name, (*registry.Manifest).Description, registry.Content{}.Tree,
	}
	_ = []any{
		verify.GenerateKey, verify.NewKeySigner, (*verify.Signer).Sign, (*verify.Sigstore).Check,
		verify.Policy{}.Project, verify.RefusedError{}.Reason, verify.Unsigned,
	}
	_ = []any{scan.Files, scan.Report.Verdict, scan.Report.Gate, scan.Report{}.Capabilities, scan.Capabilities{}.Hosts}
	_ = []any{
		publish.Read, publish.Publisher{}.Registry, publish.Publisher{}.Signer, (*publish.Publisher).Push, (*publish.Publisher).Recall,
		publish.PushOptions{}.Namespace, publish.PushOptions{}.Bump,
		publish.Recall{}.Ref, publish.Recall{}.Yank, publish.Recall{}.Reason,
		publish.Result{}.Action, publish.Result{}.Source, publish.Result{}.Version,
	}
)
