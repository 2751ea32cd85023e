package scan

// RuleSet changes whenever the rules do, so it can key a cache of verdicts.
// It is a digest of this package's code, which a test keeps in step.
const RuleSet = "8ea82f23b88ff333"
