package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"plumbline/pkg/record"
	"plumbline/services/internal/policy"
)

func corrected(text string, recheck record.Verdict) record.Result {
	return record.Result{Verdict: record.Hallucinated, Risk: record.RiskHigh, Corrected: &text, Recheck: &record.Recheck{Verdict: recheck}}
}

var results = map[string]record.Result{
	"supported":        {Verdict: record.Supported, Violations: []record.Violation{{Severity: record.SeverityHigh}}},
	"abstained":        {Verdict: record.Abstained},
	"medium":           {Verdict: record.Hallucinated, Risk: record.RiskMedium},
	"high":             corrected("B", record.Supported),
	"error":            {Verdict: record.Error},
	"unfinished":       {},
	"unverifiable":     {Verdict: record.Unverifiable},
	"corrector failed": {Verdict: record.Hallucinated, Risk: record.RiskHigh, Corrected: new("A"), CorrectionError: "away"},
	"still false":      corrected("B", record.Hallucinated),
	"recheck failed":   corrected("B", record.Error),
	"emptied":          corrected(" ", record.NoClaims),
	"only talk":        corrected("Sure!", record.NoClaims),
}

func decide(p policy.Policy, result string) string {
	p.WarningText, p.UncheckedText, p.BlockText = "warned", "unchecked", "withheld"
	d := p.Decide("A", new(results[result]))
	return fmt.Sprint(d.Action, " ", strings.ReplaceAll(d.Text, "\n\n", "+"))
}

const asIs, warned, unchecked, withheld = "deliver A", "flag A+warned", "flag A+unchecked", "block withheld"

func TestModes(t *testing.T) {
	for result, want := range map[string][5]string{
		"supported":        {asIs, asIs, asIs, asIs, asIs},
		"abstained":        {asIs, asIs, asIs, asIs, asIs},
		"medium":           {asIs, asIs, warned, warned, warned},
		"high":             {asIs, asIs, warned, withheld, "correct B"},
		"error":            {asIs, asIs, unchecked, withheld, unchecked},
		"unfinished":       {asIs, asIs, unchecked, withheld, unchecked},
		"unverifiable":     {asIs, asIs, unchecked, unchecked, unchecked},
		"corrector failed": {asIs, asIs, warned, withheld, warned},
		"still false":      {asIs, asIs, warned, withheld, "flag B+warned"},
		"recheck failed":   {asIs, asIs, warned, withheld, "flag B+warned"},
		"emptied":          {asIs, asIs, warned, withheld, withheld},
		"only talk":        {asIs, asIs, warned, withheld, withheld},
	} {
		for i, mode := range policy.Modes() {
			if got := decide(policy.Policy{Mode: mode}, result); got != want[i] {
				t.Errorf("%s in the mode %s: got %q, want %q", result, mode, got, want[i])
			}
		}
	}
}

func TestEachChoiceHasItsEffect(t *testing.T) {
	const correct = policy.CorrectResponse
	for _, c := range []struct {
		policy       policy.Policy
		result, want string
	}{
		{policy.Policy{ActFrom: record.RiskHigh}, "medium", asIs},
		{policy.Policy{ActFrom: record.RiskHigh}, "high", warned},
		{policy.Policy{Mode: policy.BlockResponse, BlockFrom: record.RiskMedium}, "medium", withheld},
		{policy.Policy{Mode: policy.BlockResponse, OnError: policy.Deliver}, "error", asIs},
		{policy.Policy{Mode: policy.Silent, OnError: policy.Block}, "error", withheld},
		{policy.Policy{OnUnverifiable: policy.Block}, "unverifiable", withheld},
		{policy.Policy{Mode: correct, OnUncorrected: policy.Block}, "corrector failed", withheld},
		{policy.Policy{Mode: correct, OnFailedRecheck: policy.Block}, "still false", withheld},
		{policy.Policy{Mode: correct, OnFailedRecheck: policy.Deliver}, "still false", "correct B"},
		{policy.Policy{Mode: correct, OnEmptyCorrection: policy.Flag}, "emptied", warned},
	} {
		if got := decide(c.policy, c.result); got != c.want {
			t.Errorf("%s under %+v: got %q, want %q", c.result, c.policy, got, c.want)
		}
	}
}
