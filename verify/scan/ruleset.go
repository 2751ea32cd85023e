package scan

// RuleSet changes whenever the rules do, so it can key a cache of verdicts.
// It is a digest of this package's code, which a test keeps in step.
const RuleSet = "ea144b4c0cfe5fa2"
