package cli

import (
	"context"

	"github.com/spf13/cobra"

	"skillpkg/internal/cache"
)

type cacheJSON struct {
	Dir   string `json:"dir"`
	Bytes int64  `json:"bytes"`
	Freed int64  `json:"freed"`
}

func (a *app) cacheCommand() *cobra.Command {
	return &cobra.Command{
		Use: "cache [dir|prune|clean]", Short: "Show, prune or empty the cache",
		Long: `With no argument, shows the cache's folder and size. "dir" prints the folder
alone, "prune" keeps only what this machine's projects have locked, and "clean"
empties it. Both wait for running installs. SKILLPKG_CACHE_DIR moves the cache.`,
		Example:   "  skillpkg cache prune",
		ValidArgs: []string{"dir", "prune", "clean"}, Args: cobra.MatchAll(takes(0, 1), cobra.OnlyValidArgs),
		RunE: a.inProject(func(ctx context.Context, project *openProject, args []string) (err error) {
			state, verb := cacheJSON{Dir: project.Cache.Dir}, append(args, "")[0]
			if verb == "prune" || verb == "clean" {
				if state.Freed, err = project.CleanCache(ctx, verb == "prune"); err != nil {
					return err
				}
			}
			switch state.Bytes = (cache.Cache{Dir: state.Dir}).Size(); {
			case a.json:
				return printObject(a, state)
			case verb == "dir":
				a.console.data(state.Dir + "\n")
			case verb == "":
				a.console.printf("%s in %s", sizeText(state.Bytes), state.Dir)
			default:
				a.console.summaryf("Freed %s, and kept %s.", sizeText(state.Freed), sizeText(state.Bytes))
			}
			return nil
		}),
	}
}
