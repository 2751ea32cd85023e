package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// rareFlags are shown in groups, below a command's everyday flags.
var rareFlags = []struct{ title, names string }{
	{"Choosing more exactly", "ref registry exclude skills-only with-linked min-age update"},
	{"Adapting", "as editable watch local"},
	{"Other places", "dir workspace channel gitignore"},
	{"When something stands in the way", "force keep-going replace frozen strict lenient"},
	{"Consent", "accept-signer accept-source allow-finding allow-folder allow-hooks allow-unsigned carry-kept loosen"},
	{"Signing without a key", "device identity-token signing-config"},
}

// fewFlags is how many can be read as one list.
const fewFlags = 7

// flagSections returns the title and the text of each group of a command's flags.
func flagSections(command *cobra.Command) (sections [][2]string) {
	var rest []*pflag.Flag
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) { rest = append(rest, flag) })
	usages := func(flags []*pflag.Flag) string {
		var set pflag.FlagSet
		for _, flag := range flags {
			set.AddFlag(flag)
		}
		return set.FlagUsagesWrapped(80)
	}
	// Trust's flags are all about one rule, and the global ones have no groups.
	if len(rest) <= fewFlags || command.Name() == "trust" || !command.HasParent() {
		return [][2]string{{"Flags", usages(rest)}}
	}
	for _, group := range rareFlags {
		var members []*pflag.Flag
		for name := range strings.FieldsSeq(group.names) {
			if at := slices.IndexFunc(rest, func(flag *pflag.Flag) bool { return flag.Name == name }); at >= 0 {
				members = append(members, rest[at])
				rest = slices.Delete(rest, at, at+1)
			}
		}
		sections = append(sections, [2]string{group.title, usages(members)})
	}
	return slices.Insert(sections, 0, [2]string{"Flags", usages(rest)})
}

// printUsage names the global flags in one line, so that a command's help is
// about that command. A template would keep the linker from dropping unused methods.
func printUsage(command *cobra.Command) error {
	var text strings.Builder
	section := func(title, body string) {
		if body != "" {
			fmt.Fprintf(&text, "%s:\n%s\n\n", title, strings.TrimRight(body, " \n"))
		}
	}
	use, last := command.UseLine(), `"skillpkg help" lists the global flags, such as -C, --json and --offline.`
	if !command.HasParent() {
		use, last = "skillpkg COMMAND", rootFooter
	}
	section("Usage", "  "+use)
	if len(command.Aliases) > 0 {
		section("Aliases", "  "+command.NameAndAliases())
	}
	section("Examples", command.Example)
	for _, group := range command.Groups() {
		var members strings.Builder
		for _, member := range command.Commands() {
			if member.GroupID == group.ID {
				fmt.Fprintf(&members, "  %-*s %s\n", member.NamePadding(), member.Name(), member.Short)
			}
		}
		section(group.Title, members.String())
	}
	for _, flags := range flagSections(command) {
		section(flags[0], flags[1])
	}
	_, err := fmt.Fprintln(command.OutOrStderr(), text.String()+last)
	return err
}
