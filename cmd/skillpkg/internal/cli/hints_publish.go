package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"skillpkg/publish"
	"skillpkg/registry"
	"skillpkg/skill"
	"skillpkg/verify"
)

func publishHint(command *cobra.Command, err error) string {
	flags := command.Flags()
	if taken, ok := errors.AsType[*publish.TakenError](err); ok {
		return takenHint(command, taken)
	}
	if is[*publish.UnsignedError](err) && command.Name() == "copy" {
		return "sign it where it is, and copy it again; if it is meant to have no signature, pass --allow-unsigned"
	}
	if is[*publish.UnsignedError](err) {
		return "sign with --key FILE or --keyless; if it will be signed afterwards, pass --allow-unsigned"
	}
	if upstream, ok := errors.AsType[*publish.UpstreamError](err); ok {
		return fmt.Sprintf("publish it to another namespace; if it is meant to take over, push it by itself with --version %s", upstream.Next)
	}
	if claimed, ok := errors.AsType[*registry.ClaimedError](err); ok {
		return "choose another version; this one is free again only if that push has ended and you delete the tag " + shellWord(claimed.Claim) + " in the registry"
	}
	if exceptions, ok := errors.AsType[*publish.ExceptionsError](err); ok {
		var values []string
		for _, rule := range exceptions.Rules {
			values = append(values, string(exceptions.Name)+":"+rule)
		}
		return "if you make the same exceptions, " + passFlag(command, "allow-finding", values...)
	}
	if collection, ok := errors.AsType[*publish.CollectionError](err); ok {
		return suggest("copy", shellWord(collection.Ref.Target()), "NAMESPACE") + " takes it with its members"
	}
	if plugin, ok := errors.AsType[*verify.NoPluginError](err); ok {
		return fmt.Sprintf("install %s, the Sigstore plugin for that KMS, into a folder on the PATH", plugin.Program)
	}
	switch rejected := errors.Is(err, registry.ErrManifestRejected); {
	case errors.Is(err, publish.ErrNoVersion):
		return "pass --version 1.0.0 or --bump patch, or set metadata.version in SKILL.md"
	case is[*publish.NamespaceError](err):
		return "name a registry such as ghcr.io/OWNER/skills, or a folder as oci:DIR"
	case errors.Is(err, publish.ErrUnmet):
		return "correct skillpkg.requires in its SKILL.md, or publish a version that meets it, first or in the same push"
	case errors.Is(err, publish.ErrNothingToExclude):
		return "correct that --exclude, or drop it"
	case errors.Is(err, publish.ErrUnvouched):
		return "to rotate a key, pass --old-key FILE; if you vouch for all that is listed, pass --any-signer"
	case errors.Is(err, publish.ErrMustSign):
		return "sign it as the release was signed, with --key FILE or --keyless"
	case rejected && flags.Lookup("compat") != nil && !flags.Changed("compat"):
		return "pass --compat for the form that GitLab and other strict registries accept"
	case rejected && command.Name() == "copy":
		return "a copy keeps its digest, so it cannot take another form; " + suggest("push", "REF", "--registry", "NAMESPACE", "--compat") + " packs a skill anew"
	case errors.Is(err, registry.ErrTagImmutable):
		return "only the registry's rule for immutable tags can change that; a version needs no tag to move"
	case errors.Is(err, registry.ErrTagChanged):
		return "run it again once the other publishers have finished"
	case errors.Is(err, verify.ErrNoToken):
		return "in GitHub Actions grant `id-token: write`; elsewhere pass --identity-token TOKEN or set SIGSTORE_ID_TOKEN"
	case errors.Is(err, verify.ErrWrongPassword):
		return "set " + passwordVariable + " to the key's password"
	}
	if invalid, ok := errors.AsType[*skill.InvalidError](err); ok && flags.Lookup("lenient") != nil {
		if unusable, _ := invalid.Problems.Judge(skill.Lenient); len(unusable) == 0 {
			return "mend those, or pass --lenient to take the skill as it is"
		}
	}
	return ""
}

func takenHint(command *cobra.Command, taken *publish.TakenError) string {
	switch flags := command.Flags(); {
	case flags.Lookup("bump") == nil:
		return "there is no way to replace it: copy to another namespace"
	case taken.Given && flags.Changed("bump"):
		return "give --version a new version, or leave it out so that --bump chooses"
	case taken.Given:
		return "give --version a new version, or leave it out and pass --bump patch"
	}
	return "give it a new version, or pass --bump patch"
}
