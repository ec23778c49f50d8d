package record

// The findings of a FactCheck.
const (
	FindingSupported = "supported"
	FindingRefuted   = "refuted"
	// FindingDisputed means that the sources disagree, or that a fact checker rates the claim as partly true.
	FindingDisputed = "disputed"
	// FindingUnverified means that no source settles the claim.
	FindingUnverified = "unverified"
	// FindingFailed means that a source or the judge failed, and that no other source settled the claim.
	FindingFailed = "failed"
)

// The metrics that say what a fact check lacked. Each is absent where it would be 0.
const (
	// FactErrors counts the failures of a source or of the judge.
	FactErrors = "fact_errors"
	// FactsSkipped counts the claims beyond the most that are looked up for one answer.
	FactsSkipped = "facts_skipped"
	// UnreadableFiles counts the files of the knowledge base that were left out, in whole or in part.
	UnreadableFiles = "unreadable_files"
)
