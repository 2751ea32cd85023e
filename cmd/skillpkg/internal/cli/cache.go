package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"skillpkg/install/query"
)

type cacheJSON struct {
	Dir       string        `json:"dir"`
	Bytes     int64         `json:"bytes"`
	Freed     int64         `json:"freed"`
	Archives  []query.Saved `json:"archives"`
	Conflicts []query.Saved `json:"conflicts"`
}

func (a *app) cacheCommand() *cobra.Command {
	return &cobra.Command{
		Use: "cache [dir|prune|clean]", Short: "Show, prune or empty the cache",
		Long: `With no argument, shows the cache's folder and size, and lists the archives and
conflict copies, which hold your work and which skillpkg never deletes. "dir"
prints the folder alone, "prune" keeps only what this machine's projects have
locked, and "clean" empties it. Both wait for running installs.

Neither is needed to keep it small: once a day, an install drops what no project
has needed for a month. SKILLPKG_CACHE_DIR moves the cache.`,
		Example:   "  skillpkg cache prune",
		ValidArgs: []string{"dir", "prune", "clean"}, Args: cobra.MatchAll(takes(0, 1), cobra.OnlyValidArgs),
		RunE: a.inProject(func(ctx context.Context, project *openProject, args []string) (err error) {
			state, verb := cacheJSON{Dir: project.Cache.Dir}, append(args, "")[0]
			if verb == "dir" && !a.json {
				a.console.data(state.Dir + "\n")
				return nil
			}
			if verb == "prune" || verb == "clean" {
				if state.Freed, err = project.CleanCache(ctx, verb == "prune"); err != nil {
					return err
				}
			}
			state.Bytes, state.Conflicts = project.Cache.Size(), project.ConflictCopies()
			if state.Archives, err = project.Archives(); err != nil {
				return err
			}
			switch {
			case a.json:
				return printObject(a, state)
			case verb == "":
				a.console.printf("%s in %s", sizeText(state.Bytes), state.Dir)
				a.printSaved("Archives of what was replaced or removed", state.Archives)
				a.printSaved("Copies for settling conflicts", state.Conflicts)
			default:
				a.console.summaryf("Freed %s, and kept %s.", sizeText(state.Freed), sizeText(state.Bytes))
			}
			return nil
		}),
	}
}

// printSaved makes no table, which would cut the paths short.
func (a *app) printSaved(title string, list []query.Saved) {
	if len(list) > 0 {
		a.console.printf("\n%s, which stay until you delete them:", title)
	}
	for _, saved := range list {
		a.console.printf("  %s  %8s  %s", saved.Modified.Format(time.DateOnly), sizeText(saved.Bytes), saved.Path)
	}
}
