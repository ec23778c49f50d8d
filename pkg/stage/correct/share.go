package correct

import (
	"plumbline/pkg/record"
	"plumbline/pkg/stage/correct/internal/mend"
)

// FromEvidence gives a record the evidence corrector's edits for its spans, for a stage that corrects in a way of its own.
func FromEvidence(r *record.Record) error {
	return correction{edits: mend.Edits(r.Event.Response, r.Result.Claims, r.Result.Spans)}.write(r)
}

// FromEdits gives a record such a stage's own edits, which are in order and each within one claim.
// It tidies what a removed claim leaves behind.
func FromEdits(r *record.Record, edits []record.Edit) error {
	return correction{edits: mend.Tidy(r.Event.Response, r.Result.Claims, edits)}.write(r)
}
