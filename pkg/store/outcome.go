package store

import (
	"cmp"
	"encoding/binary"
	"errors"
	"time"

	"github.com/google/uuid"

	"plumbline/internal/plainjson"
	"plumbline/pkg/record"
)

// The grades of an outcome. Only a higher grade supersedes a stored one.
const (
	gradeFailed   uint8 = iota // an error result or a dead letter
	gradePartial               // a verdict whose correction or recheck failed
	gradeComplete              // every stage succeeded
)

// outcome is a row of the table outcomes.
type outcome struct {
	Key        uuid.UUID `ch:"key"`
	FirstSeen  time.Time `ch:"first_seen"`
	Stored     time.Time `ch:"stored"`
	Grade      uint8     `ch:"grade"`
	Failure    uint64    `ch:"failure"`
	Supersedes uint64    `ch:"supersedes"`
	Dead       bool      `ch:"dead"`

	ID       string    `ch:"id"`
	Tenant   string    `ch:"tenant"`
	Role     string    `ch:"role"`
	Pipeline string    `ch:"pipeline"`
	Time     time.Time `ch:"time"`
	Reason   string    `ch:"reason"`

	Received        time.Time          `ch:"received"`
	Revision        string             `ch:"revision"`
	App             string             `ch:"app"`
	Model           string             `ch:"model"`
	TraceID         string             `ch:"trace_id"`
	SessionID       string             `ch:"session_id"`
	Tags            map[string]string  `ch:"tags"`
	Verdict         string             `ch:"verdict"`
	Score           *float64           `ch:"score"`
	Risk            string             `ch:"risk"`
	Coverage        float64            `ch:"coverage"`
	Depth           string             `ch:"depth"`
	Question        string             `ch:"question"`
	Response        string             `ch:"response"`
	Corrected       *string            `ch:"corrected"`
	CorrectionError string             `ch:"correction_error"`
	RecheckVerdict  string             `ch:"recheck_verdict"`
	RecheckScore    *float64           `ch:"recheck_score"`
	Metrics         map[string]float64 `ch:"metrics"`
	LatencyMS       float64            `ch:"latency_ms"`
	ResultJSON      string             `ch:"result_json"`
	EventJSON       string             `ch:"event_json"`

	Topic   string `ch:"topic"`
	Stage   string `ch:"stage"`
	Payload string `ch:"payload"`
}

func resultOutcome(rec *record.Record) (*outcome, error) {
	r := &rec.Result
	switch {
	case r.ID == "":
		return nil, errors.New("the result has no id")
	case r.Verdict == "":
		return nil, errors.New("the result has no verdict")
	case r.Role != record.RoleLive && r.Role != record.RoleShadow && r.Role != record.RoleReplay:
		return nil, errors.New("the result's role is not live, shadow or replay")
	}
	resultJSON, resultErr := plainjson.Marshal(r)
	eventJSON, eventErr := plainjson.Marshal(&rec.Event)
	if err := cmp.Or(resultErr, eventErr); err != nil {
		return nil, err
	}
	row := &outcome{
		Key: identityKey(r.Tenant, r.ID, r.Role, r.Pipeline), Grade: grade(r),
		ID: r.ID, Tenant: r.Tenant, Role: string(r.Role), Pipeline: r.Pipeline, Time: clamp(r.Time), Reason: r.Reason,
		Received: clamp(rec.Received), Revision: r.Revision, App: r.App, Model: r.Model,
		TraceID: r.TraceID, SessionID: rec.Event.SessionID, Tags: r.Tags,
		Verdict: string(r.Verdict), Score: r.Score, Risk: string(r.Risk), Coverage: r.Coverage, Depth: string(r.Depth),
		Question: rec.Event.Question, Response: rec.Event.Response, Corrected: r.Corrected, CorrectionError: r.CorrectionError,
		Metrics: r.Metrics, LatencyMS: rec.Ready.Sub(rec.Received).Seconds() * 1000,
		ResultJSON: string(resultJSON), EventJSON: string(eventJSON),
	}
	if r.Recheck != nil {
		row.RecheckVerdict, row.RecheckScore = string(r.Recheck.Verdict), r.Recheck.Score
	}
	return row, nil
}

func deadOutcome(letter record.DeadLetter) *outcome {
	role := cmp.Or(letter.Role, record.RoleLive)
	return &outcome{
		Key: identityKey(letter.Tenant, letter.ID, role, letter.Pipeline), Grade: gradeFailed, Dead: true,
		ID: letter.ID, Tenant: letter.Tenant, Role: string(role), Pipeline: letter.Pipeline,
		Time: clamp(letter.Time), Received: clamp(letter.Time), Reason: letter.Reason,
		Topic: letter.Topic, Stage: letter.Stage, Payload: string(letter.Payload),
	}
}

func grade(r *record.Result) uint8 {
	switch {
	case r.Verdict == record.Error:
		return gradeFailed
	case r.CorrectionError != "", r.Recheck != nil && r.Recheck.Verdict == record.Error:
		return gradePartial
	default:
		return gradeComplete
	}
}

// failureNumber names an identity's outcome of the given grade. It is zero for a complete one, which
// nothing supersedes, so that the column costs next to nothing to store and to filter by.
func failureNumber(key uuid.UUID, grade uint8) uint64 {
	if grade == gradeComplete {
		return 0
	}
	return binary.BigEndian.Uint64(key[:])<<2 | uint64(grade+1)
}

// The times that a DateTime64(9) column can hold.
var (
	earliest = time.Date(1900, 1, 1, 0, 0, 0, 0, time.UTC)
	latest   = time.Date(2262, 1, 1, 0, 0, 0, 0, time.UTC)
)

// clamp fits a time to a column. The JSON columns keep the time as it was sent.
func clamp(t time.Time) time.Time {
	switch {
	case t.Before(earliest):
		return earliest
	case t.After(latest):
		return latest
	default:
		return t
	}
}
