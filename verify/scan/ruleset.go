package scan

// RuleSet changes whenever the rules do, so it can key a cache of verdicts.
// It is a digest of every engine's code and data and of their parsers' versions,
// which a test keeps in step.
const RuleSet = "20e03b086f56e5e4"
