package cli

import (
	"plumbline/pkg/record"
	"plumbline/services/internal/policy"
)

func (c *config) policySettings() []setting {
	p := &c.Policy
	risk := func(field *record.Risk) func(string) error {
		return policy.Choose(field, record.RiskMedium, record.RiskHigh)
	}
	action := func(field *policy.Action) func(string) error {
		return policy.Choose(field, policy.Deliver, policy.Flag, policy.Block)
	}
	const act = "`ACTION` (deliver, flag or block) "
	return []setting{
		{"policy.mode", "mode", "", "`MODE` of /v1/check for a hallucinated answer: silent, log, flag_response (default), block or correct", policy.Choose(&p.Mode, policy.Modes()...)},
		{"policy.act_from", "act-from", "", "`RISK` from which the mode acts: medium (default) or high", risk(&p.ActFrom)},
		{"policy.block_from", "block-from", "", "`RISK` from which the mode block withholds, and below which it flags: medium or high (default)", risk(&p.BlockFrom)},
		{"policy.warning_text", "warning-text", "", "`TEXT` that follows a flagged answer", setText(&p.WarningText, nil)},
		{"policy.unchecked_text", "unchecked-text", "", "`TEXT` that follows an answer that could not be checked", setText(&p.UncheckedText, nil)},
		{"policy.block_text", "block-text", "", "`TEXT` in place of a blocked answer", setText(&p.BlockText, nil)},
		{"policy.on_error", "on-error", "", act + "when the check fails (default: as the mode)", action(&p.OnError)},
		{"policy.on_unverifiable", "on-unverifiable", "", act + "for an unverifiable answer (default: flag, unless the mode is silent or log)", action(&p.OnUnverifiable)},
		{"policy.on_uncorrected", "on-uncorrected", "", act + "when the mode correct gets no correction (default: flag)", action(&p.OnUncorrected)},
		{"policy.on_failed_recheck", "on-failed-recheck", "", act + "for a correction that fails its recheck (default: flag)", action(&p.OnFailedRecheck)},
		{"policy.on_empty_correction", "on-empty-correction", "", act + "for an answer whose correction leaves nothing (default: block)", action(&p.OnEmptyCorrection)},
	}
}

// policyFlags names the flags of the policy.
func policyFlags() (names []string) {
	for _, s := range new(config).policySettings() {
		names = append(names, s.flag)
	}
	return names
}
