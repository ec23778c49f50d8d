package signal

// proof is what it takes for a rival to be put into the answer. That is far more than it takes to doubt the answer's
// own value or name, because a wrong fix is a new false statement, where a cut only loses a true one.
type proof struct {
	// lead is how much firmer the rival must be than the best passage that agrees with the statement.
	lead float32
	// firm is the firmness that is enough by itself. Below it, the passage may lack only strays of the words in the slot's clause.
	firm   float32
	strays int
	// alone is the firmness that is enough where no passage has anything else for the slot, and a neighbour is shared.
	alone float32
}

var (
	valueProof = proof{lead: 0.15, firm: 0.6, strays: 1, alone: 0.45}
	nameProof  = proof{lead: 0.25, firm: 0.8, alone: 0.8}
)

const (
	// clearWin is the share of the rival's firmness that a different rival must stay below.
	clearWin = 0.89
	// mostStrays is how many of the whole statement's words a passage that is not firm may lack.
	mostStrays = 3
)

// settles reports whether a contest's rival is surely what belongs in the slot.
func (a *Analysis) settles(s *slot, c *contest, runnerUp float32, p proof) bool {
	rival, own := &c.rival, a.within(s.Start, s.End)
	if len(own) == 0 || runnerUp >= clearWin*rival.firmness {
		return false
	}
	held := rival.hit.Own | rival.hit.Topic | termsOf(own)
	var strays, inClause int
	for i := range a.Content {
		if w := &a.Content[i]; held&w.term == 0 {
			if strays++; w.Clause == own[0].Clause {
				inClause++
			}
		}
	}
	switch {
	case runnerUp == 0 && (strays == 0 || !c.found && rival.beside && rival.firmness >= p.alone):
		return true
	case rival.firmness-c.backer.firmness < p.lead:
		return false
	}
	return rival.firmness >= p.firm || inClause <= p.strays && strays <= mostStrays
}
