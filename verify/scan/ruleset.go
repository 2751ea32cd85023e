package scan

// RuleSet changes whenever the rules do, so it can key a cache of verdicts.
// It is a digest of this package's code, which a test keeps in step.
const RuleSet = "2e342c41f009e3c7"
