// Package notify sends notices as signed webhooks, to Slack and to Alertmanager.
package notify

import (
	"crypto/rand"
	"time"

	"plumbline/pkg/record"
)

// Type says what a notice tells.
type Type string

// The types of notice.
const (
	Firing   Type = "alert.firing"
	Resolved Type = "alert.resolved"
	// Withdrawn ends an alert that was not seen to recover.
	Withdrawn Type = "alert.withdrawn"
	HighRisk  Type = "answer.high_risk"
	Digest    Type = "answer.digest"
	// Dropped counts the notices that a receiver never got.
	Dropped Type = "notice.dropped"
	Test    Type = "notice.test"
)

// Notice is one message. Its JSON is the "data" of a webhook.
type Notice struct {
	// ID is the same in every attempt to send the notice.
	ID       string    `json:"id"`
	Type     Type      `json:"type"`
	Time     time.Time `json:"time"`
	Rule     string    `json:"rule"`
	Severity string    `json:"severity"`
	// Labels name the slice. With Rule, they tell one alert from another.
	Labels  map[string]string `json:"labels,omitempty"`
	Summary string            `json:"summary"`
	// Value is what the rule compares with its threshold, and Count the number of answers or messages behind it.
	Value *float64 `json:"value,omitempty"`
	Count uint64   `json:"count,omitempty"`
	// Since is when the alert began to fire.
	Since   time.Time `json:"since,omitzero"`
	Link    string    `json:"link,omitempty"`
	Answers []Answer  `json:"answers,omitempty"`
}

// Answer is a high-risk answer.
type Answer struct {
	ID     string   `json:"id"`
	Tenant string   `json:"tenant,omitempty"`
	App    string   `json:"app,omitempty"`
	Model  string   `json:"model,omitempty"`
	Score  *float64 `json:"score"`
	Link   string   `json:"link,omitempty"`
	// Quote is the answer's first false span, and Reason what is wrong with it.
	Quote  string `json:"quote,omitempty"`
	Reason string `json:"reason,omitempty"`
}

// QuoteFrom fills in Quote and Reason.
func (a *Answer) QuoteFrom(result *record.Result) {
	if len(result.Spans) > 0 {
		a.Quote, a.Reason = Clip(result.Spans[0].Text, 200), Clip(result.Spans[0].Reason, 200)
	}
}

// As returns a new notice, with its own ID, about the same matter.
func (n Notice) As(kind Type, now time.Time) Notice {
	n.ID, n.Type, n.Time = "msg_"+rand.Text(), kind, now.UTC().Truncate(time.Millisecond)
	return n
}

// Clip ends text with an ellipsis where it has more than so many code points.
func Clip(text string, most int) string {
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return text
}
