// Package report writes results for people and for programs.
package report

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode"

	"plumbline/internal/plainjson"
	"plumbline/pkg/record"
)

// Writer writes a finished record. line is where its event stood in the input.
type Writer interface {
	Write(rec *record.Record, line int) error
}

// JSON writes one result a line.
type JSON struct{ Out io.Writer }

// Write implements Writer.
func (j JSON) Write(rec *record.Record, _ int) error { return j.Line(&rec.Result) }

// Line writes any value. It escapes every character that could steer a terminal, also those that JSON
// allows as they are.
func (j JSON) Line(value any) error {
	var line bytes.Buffer
	if err := plainjson.NewEncoder(&line).Encode(value); err != nil {
		return err
	}
	text := line.Bytes()
	if bytes.ContainsFunc(text, steers) {
		text = nil
		for _, r := range line.String() {
			if steers(r) {
				text = fmt.Appendf(text, `\u%04x`, r)
			} else {
				text = append(text, string(r)...)
			}
		}
	}
	_, err := j.Out.Write(text)
	return err
}

// Printable keeps users' text from steering a terminal: each control character but the line feed and
// the tab, and each override of the writing direction, becomes one visible sign.
func Printable(text string) string {
	const controlPictures = '\u2400'
	return strings.Map(func(r rune) rune {
		switch {
		case !steers(r):
			return r
		case r < ' ':
			return controlPictures + r
		default:
			return unicode.ReplacementChar
		}
	}, text)
}

func steers(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' || r >= '\u202a' && r <= '\u202e' || r >= '\u2066' && r <= '\u2069'
}

// Failure is the reason why a stage failed on the result, or empty if none did.
func Failure(result *record.Result) string {
	switch {
	case result.Verdict == record.Error:
		return result.Reason
	case result.Recheck != nil && result.Recheck.Verdict == record.Error:
		return result.Recheck.Reason
	case result.CorrectionError != "":
		return result.CorrectionError
	}
	for _, split := range result.Splits {
		if split.Error != "" {
			return split.Error
		}
	}
	for _, judgement := range result.Judgements {
		if judgement.Error != "" {
			return judgement.Error
		}
	}
	return cmp.Or(crossCheckFailure(result), groundingFailure(result), factCheckFailure(result))
}

// Count writes a number with its noun, such as "1 row" or "2 rows".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
