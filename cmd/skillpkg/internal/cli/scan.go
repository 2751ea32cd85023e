package cli

import (
	"bytes"
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"skillpkg/internal/authoring"
	"skillpkg/verify/scan"
)

func (a *app) scanCommand() *cobra.Command {
	var sarif bool
	var changed changedFiles
	command := &cobra.Command{
		Use: "scan PATH...", Short: "Look for signs of harm in skills",
		Long: `Reads every file of each skill, those that packing leaves out too, and prints
the file, line, reason and rule of each finding. It exits with 3 if one blocks.
A clean scan means only that no known pattern was found.` + pathHelp,
		Example: `  skillpkg scan skills/
  skillpkg scan skills/ --sarif > scan.sarif`,
		Args: takes(1, unlimited),
		RunE: func(_ *cobra.Command, args []string) error {
			if sarif && a.json {
				return misuse("choose either --json or --sarif")
			}
			a.console.progress("Scanning", 0, 0)
			results, err := authoring.Scan(changed.paths(args))
			if err != nil {
				return err
			}
			verdicts := map[scan.Verdict]int{}
			for _, result := range results {
				verdicts[result.Verdict]++
			}
			if verdicts[scan.Block] > 0 {
				err = exitError(exitRefused)
			}
			switch {
			case sarif:
				return errors.Join(err, a.printSARIF(results))
			case a.json:
				return errors.Join(err, printArray(a.console, results))
			}
			a.printScans(results)
			a.console.summaryf("Scanned %s: %d blocked, %d with warnings, %d with no known pattern.",
				count(len(results), "skill"), verdicts[scan.Block], verdicts[scan.Warn], verdicts[scan.Pass])
			return err
		},
	}
	command.Flags().BoolVar(&sarif, "sarif", false, "print the result as SARIF 2.1.0")
	changed.declare(command)
	return command
}

func (a *app) printScans(results []authoring.Scanned) {
	for _, result := range results {
		for _, finding := range result.Findings {
			a.console.printf("%s:%d: %s: %s [%s]", oneLine(filepath.Join(result.Path, finding.File)), finding.Line, finding.Verdict, finding.Reason, finding.Rule)
			for _, line := range finding.Evidence() {
				a.console.printf("    %s", line)
			}
		}
	}
}

func (a *app) printSARIF(results []authoring.Scanned) error {
	reports := make([]scan.Result, len(results))
	for i, result := range results {
		reports[i] = result.OnDisk()
	}
	var log bytes.Buffer
	err := scan.WriteSARIF(&log, a.version(), reports)
	a.console.jsonText(log.String())
	return err
}
