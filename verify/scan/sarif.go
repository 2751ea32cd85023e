package scan

import (
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"skillpkg/verify/scan/internal/bundles"
	"skillpkg/verify/scan/internal/report"
)

// A Result is the report of the skill in the folder Dir.
type Result struct {
	Dir    string
	Report Report
}

type sarifLog struct {
	Schema  string     `json:"$schema"`
	Version string     `json:"version"`
	Runs    []sarifRun `json:"runs"`
}

type sarifRun struct {
	Tool struct {
		Driver sarifDriver `json:"driver"`
	} `json:"tool"`
	Results []sarifResult `json:"results"`
}

type sarifDriver struct {
	Name    string      `json:"name"`
	Version string      `json:"version,omitempty"`
	Rules   []sarifRule `json:"rules"`
}

type sarifRule struct {
	ID    string    `json:"id"`
	Short sarifText `json:"shortDescription"`
	Full  sarifText `json:"fullDescription"`
	Help  sarifText `json:"help"`
}

type sarifText struct {
	Text string `json:"text"`
}

type sarifResult struct {
	RuleID    string          `json:"ruleId"`
	Level     string          `json:"level"`
	Message   sarifText       `json:"message"`
	Locations []sarifLocation `json:"locations"`
	Related   []sarifLocation `json:"relatedLocations,omitempty"`
}

type sarifLocation struct {
	Physical struct {
		Artifact struct {
			URI string `json:"uri"`
		} `json:"artifactLocation"`
		Region struct {
			StartLine int       `json:"startLine"`
			Snippet   sarifText `json:"snippet,omitzero"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

// WriteSARIF writes the results as one run of a SARIF 2.1.0 log. A block is an
// "error" and a warning a "warning". A finding inside an archive is located at
// the archive, and its message names the member.
func WriteSARIF(w io.Writer, toolVersion string, results []Result) error {
	run := sarifRun{Results: []sarifResult{}}
	run.Tool.Driver = sarifDriver{Name: "skillpkg", Version: toolVersion}
	for _, rule := range allRules() {
		run.Tool.Driver.Rules = append(run.Tool.Driver.Rules, describeRule(rule))
	}
	for _, result := range results {
		for _, finding := range result.Report.Findings {
			run.Results = append(run.Results, describeFinding(result.Dir, finding))
		}
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(sarifLog{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []sarifRun{run}})
}

func describeRule(rule ruleText) sarifRule {
	var parts []string
	if rule.Blocks != "" {
		parts = append(parts, "Blocks: "+rule.Blocks)
	}
	if rule.Warns != "" {
		parts = append(parts, "Warns: "+rule.Warns)
	}
	full := sarifText{strings.Join(parts, " ")}
	return sarifRule{ID: rule.ID, Short: sarifText{rule.Title}, Full: full, Help: full}
}

func describeFinding(dir string, finding Finding) sarifResult {
	level := "warning"
	if finding.Verdict == Block {
		level = "error"
	}
	message := finding.Reason
	if strings.Contains(finding.File, bundles.MemberSeparator) {
		message = fmt.Sprintf("%s:%d: %s", report.Visible(finding.File), finding.Line, message)
	}
	// Braces mark placeholders in a SARIF message, so literal ones are doubled.
	message = strings.NewReplacer("{", "{{", "}", "}}").Replace(message)
	result := sarifResult{RuleID: finding.Rule, Level: level, Message: sarifText{message}}
	result.Locations = []sarifLocation{locate(dir, Place{finding.File, finding.Line, finding.Excerpt})}
	if finding.Source.File != "" {
		result.Related = []sarifLocation{locate(dir, finding.Source)}
	}
	return result
}

// locate names a file that a repository has: for a member of an archive, the archive.
func locate(dir string, place Place) sarifLocation {
	if archive, _, isMember := strings.Cut(place.File, bundles.MemberSeparator); isMember {
		place = Place{File: archive}
	}
	var location sarifLocation
	location.Physical.Artifact.URI = fileURI(dir, place.File)
	location.Physical.Region.StartLine = max(place.Line, 1)
	location.Physical.Region.Snippet = sarifText{place.Excerpt}
	return location
}

func fileURI(dir, file string) string {
	uri := url.URL{Path: path.Join(filepath.ToSlash(dir), file)}
	if filepath.IsAbs(dir) {
		uri.Scheme, uri.Path = "file", path.Join("/", uri.Path)
	}
	return uri.String()
}
