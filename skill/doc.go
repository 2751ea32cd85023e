// Package skill defines what a skill is: its name, versions and references,
// its front matter and the rules that front matter must meet, and the checked
// set of files, a [Tree], that every source is turned into.
//
// The package does no I/O beyond the readers and writers that it is given.
package skill
