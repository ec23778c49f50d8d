// Package policy decides, from an answer's result, which text its user is to get.
package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"plumbline/pkg/record"
)

// Mode is what to do about a hallucinated answer.
type Mode string

// The modes.
const (
	// Silent and Log deliver it as it is.
	Silent Mode = "silent"
	Log    Mode = "log"
	// FlagResponse appends a warning.
	FlagResponse Mode = "flag_response"
	// BlockResponse withholds it, or flags it below the risk BlockFrom.
	BlockResponse Mode = "block"
	// CorrectResponse delivers its correction.
	CorrectResponse Mode = "correct"
)

// Modes lists them.
func Modes() []Mode { return []Mode{Silent, Log, FlagResponse, BlockResponse, CorrectResponse} }

// Action is what was done to an answer.
type Action string

// The actions.
const (
	Deliver Action = "deliver"
	Flag    Action = "flag"
	Block   Action = "block"
	Correct Action = "correct"
)

// Cause is what is wrong with an answer, or with its check.
type Cause string

// The causes. The last three arise in the mode CorrectResponse alone.
const (
	Hallucinated    Cause = "hallucinated"
	CheckFailed     Cause = "error"
	Unverifiable    Cause = "unverifiable"
	Uncorrected     Cause = "uncorrected"
	FailedRecheck   Cause = "failed_recheck"
	EmptyCorrection Cause = "empty_correction"
)

// Delivery is the decision on one answer. Text is always the whole of what to show.
type Delivery struct {
	Action Action `json:"action"`
	Text   string `json:"text"`
	Mode   Mode   `json:"mode"`
	// Cause is empty where nothing calls for an action.
	Cause Cause `json:"cause,omitempty"`
}

// Policy holds the user's choices. Each field that is empty has its default.
type Policy struct {
	// Mode is FlagResponse by default.
	Mode Mode
	// ActFrom is the risk from which any mode acts, by default medium. BlockFrom is by default high.
	ActFrom, BlockFrom record.Risk
	// WarningText follows a hallucinated answer, and UncheckedText one that was not checked. BlockText replaces either.
	WarningText, UncheckedText, BlockText string
	// Each of these is Deliver, Flag or Block. One that is set holds in every mode in which its cause arises.
	OnError, OnUnverifiable, OnUncorrected, OnFailedRecheck, OnEmptyCorrection Action
}

const (
	warningText   = "Warning: parts of this answer may not be supported by its sources."
	uncheckedText = "Note: this answer could not be checked against its sources."
	blockText     = "This answer was withheld, because it could not be confirmed against its sources."
)

// Decide takes a finished result. Any verdict that it does not know counts as a failed check.
func (p Policy) Decide(response string, result *record.Result) Delivery {
	p.Mode = cmp.Or(p.Mode, FlagResponse)
	switch result.Verdict {
	case record.Supported, record.Abstained, record.NoClaims:
		return p.apply(Deliver, "", response)
	case record.Hallucinated:
		return p.hallucinated(response, result)
	case record.Unverifiable:
		return p.apply(cmp.Or(p.OnUnverifiable, p.usual(Flag)), Unverifiable, response)
	default:
		return p.apply(cmp.Or(p.OnError, p.usual(Block)), CheckFailed, response)
	}
}

// usual is the mode's own action, given what the mode BlockResponse would do.
func (p Policy) usual(blocking Action) Action {
	switch p.Mode {
	case Silent, Log:
		return Deliver
	case BlockResponse:
		return blocking
	default:
		return Flag
	}
}

func (p Policy) hallucinated(response string, result *record.Result) Delivery {
	reaches := func(from record.Risk) bool { return from != record.RiskHigh || result.Risk == record.RiskHigh }
	switch {
	case !reaches(p.ActFrom):
		return p.apply(Deliver, "", response)
	case p.Mode == CorrectResponse:
		return p.corrected(response, result)
	case reaches(cmp.Or(p.BlockFrom, record.RiskHigh)):
		return p.apply(p.usual(Block), Hallucinated, response)
	default:
		return p.apply(p.usual(Flag), Hallucinated, response)
	}
}

func (p Policy) corrected(response string, result *record.Result) Delivery {
	if result.Corrected == nil || *result.Corrected == response {
		return p.apply(cmp.Or(p.OnUncorrected, Flag), Uncorrected, response)
	}
	corrected, recheck := *result.Corrected, record.Supported
	if result.Recheck != nil {
		recheck = result.Recheck.Verdict
	}
	switch {
	case strings.TrimSpace(corrected) == "" || recheck == record.NoClaims:
		return p.apply(cmp.Or(p.OnEmptyCorrection, Block), EmptyCorrection, response)
	case recheck == record.Supported || recheck == record.Abstained:
		return p.apply(Correct, Hallucinated, corrected)
	case p.OnFailedRecheck == Deliver:
		return p.apply(Correct, FailedRecheck, corrected)
	default:
		return p.apply(cmp.Or(p.OnFailedRecheck, Flag), FailedRecheck, corrected)
	}
}

func (p Policy) apply(action Action, cause Cause, text string) Delivery {
	switch {
	case action == Block:
		text = cmp.Or(p.BlockText, blockText)
	case action == Flag && (cause == CheckFailed || cause == Unverifiable):
		text += "\n\n" + cmp.Or(p.UncheckedText, uncheckedText)
	case action == Flag:
		text += "\n\n" + cmp.Or(p.WarningText, warningText)
	}
	return Delivery{Action: action, Text: text, Mode: p.Mode, Cause: cause}
}

// Choose returns a function that sets a field to one of its choices, written in any letter case.
func Choose[T ~string](field *T, choices ...T) func(string) error {
	return func(value string) error {
		chosen := T(strings.ToLower(strings.TrimSpace(value)))
		if !slices.Contains(choices, chosen) {
			return fmt.Errorf("%.60q is not one of %s", value, strings.ReplaceAll(strings.Trim(fmt.Sprint(choices), "[]"), " ", ", "))
		}
		*field = chosen
		return nil
	}
}
