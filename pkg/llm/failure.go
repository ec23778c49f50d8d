package llm

import (
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"plumbline/internal/pause"
)

// failure is an error of the server, with what to do about it.
type failure struct {
	error
	// passing means that another attempt may work, and down that the failure counts towards the circuit breaker.
	passing, down bool
	// reworded means that the next attempt will be put in a form that the model takes.
	reworded bool
	// retryAt is the server's Retry-After, if it sent one.
	retryAt time.Time
}

func (f *failure) Unwrap() error { return f.error }

// statusOf is the response's status or, for an error within a 200, the one that the error stands for.
func statusOf(status int, problem gjson.Result) int {
	switch code := int(problem.Get("code").Int()); {
	case status != http.StatusOK:
		return status
	case code >= 400 && code < 600:
		return code
	}
	return http.StatusBadGateway
}

var (
	tooLong     = regexp.MustCompile(`(?i)context.(length|size|window)|maximum model length|(prompt|input) is too long`)
	unsupported = regexp.MustCompile(`(?i)unsupported (parameter|value): '(max_tokens|temperature)'`)
)

// refused words a response that is an error. problem is its JSON, if it has any.
func (w *wire) refused(request Request, worded wording, status int, header http.Header, message string, problem gjson.Result) error {
	return request.blameMedia(status, w.classify(worded, status, header, request.withoutMedia(message), problem))
}

func (w *wire) classify(worded wording, status int, header http.Header, message string, problem gjson.Result) error {
	err := fmt.Errorf("%s answered %d: %s", w.settings.BaseURL, status, w.quote(message))
	switch {
	case status == http.StatusUnauthorized && w.key == "":
		return fmt.Errorf("%s wants a key: set api_key_env to the variable that holds it", w.settings.BaseURL)
	case status == http.StatusUnauthorized: // The message may show a part of the key.
		return fmt.Errorf("%s does not accept the key in %s", w.settings.BaseURL, w.settings.APIKeyEnv)
	case status < http.StatusBadRequest:
		return fmt.Errorf("%s answered %d, and redirects are not followed: set base_url to the server's own address", w.settings.BaseURL, status)
	case status == http.StatusNotFound:
		return fmt.Errorf("%w; check model, and that base_url has its whole path, which is usually /v1", err)
	case status == http.StatusTooManyRequests:
		return &failure{error: err, passing: problem.Get("code").Str != "insufficient_quota", retryAt: retryAt(header)}
	case status == http.StatusRequestEntityTooLarge || tooLong.MatchString(message):
		return fmt.Errorf("%w: %w", ErrTooLong, err)
	case status == http.StatusRequestTimeout || status >= http.StatusInternalServerError:
		return &failure{error: err, passing: true, down: true, retryAt: retryAt(header)}
	}
	return &failure{error: err, reworded: w.reword(worded, message)}
}

// reword notes a parameter that the model refuses, and reports whether the next request will differ from this one.
func (w *wire) reword(worded wording, message string) bool {
	switch match := unsupported.FindStringSubmatch(message); {
	case match == nil:
		return false
	case match[2] == "max_tokens":
		w.noMaxTokens.Store(true)
		return !worded.noMaxTokens
	default:
		w.noTemperature.Store(true)
		return !worded.noTemperature
	}
}

// retryAt is zero if the server asked for no pause.
func retryAt(header http.Header) time.Time {
	if wait := pause.RetryAfter(header); wait > 0 {
		return time.Now().Add(wait)
	}
	return time.Time{}
}

// shortestSecret tells a key from a stand-in such as "EMPTY" or "ollama", which a reply may well hold as a word.
const shortestSecret = 8

// redact takes the key out of text from the server.
func (w *wire) redact(text string) string {
	if len(w.key) < shortestSecret {
		return text
	}
	return strings.NewReplacer(w.key, "[key]", strings.ReplaceAll(w.key, "/", `\/`), "[key]").Replace(text)
}

// quote makes text from the server fit for an error.
func (w *wire) quote(text string) string { return excerpt(w.redact(text)) }

func excerpt(text string) string {
	const most = 240
	if text = strings.Join(strings.Fields(text), " "); len([]rune(text)) > most {
		return fmt.Sprintf("%.*q…", most, text)
	}
	return strconv.Quote(text)
}

// Unreadable is the error for a reply that a parser cannot use. why completes "the reply", and the reply's start follows it.
func Unreadable(reply Reply, why string) error {
	return fmt.Errorf("the reply %s: %s", why, excerpt(reply.Text))
}
