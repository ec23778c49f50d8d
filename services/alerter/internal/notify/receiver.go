package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"syscall"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"plumbline/internal/pause"
	"plumbline/internal/plainjson"
)

// The formats that a receiver can take.
const (
	Webhook      = "webhook"
	Slack        = "slack"
	Alertmanager = "alertmanager"
)

// timeout is the least that Standard Webhooks recommends.
const timeout = 15 * time.Second

// Receiver is a place that notices go to. None of its errors holds any part of URL, Token or Signers.
type Receiver struct {
	Name, Format string
	URL          *url.URL
	// Token is sent as a bearer token, if there is one.
	Token   string
	Signers []*standardwebhooks.Webhook
}

// Refusal is a reply whose status is not 2xx. Its body is left out, since servers repeat the URL there.
type Refusal struct {
	Status int
	// RetryAfter is how long the receiver asked to be left alone.
	RetryAfter time.Duration
}

func (r *Refusal) Error() string {
	return fmt.Sprintf("it answered %d %s", r.Status, http.StatusText(r.Status))
}

// A redirect would turn the POST into a GET, whose success would read as a delivery.
var client = &http.Client{Timeout: timeout, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// Send makes one attempt.
func (r *Receiver) Send(ctx context.Context, n Notice) error {
	switch r.Format {
	case Slack:
		return r.post(ctx, r.URL, "", slackMessage(n))
	case Alertmanager:
		return r.Restate(ctx, []Notice{n})
	default:
		return r.post(ctx, r.URL, n.ID, webhookPayload{n.Type, n.Time, n})
	}
}

// post signs the payload under the id, if the receiver has signers.
func (r *Receiver) post(ctx context.Context, to *url.URL, id string, payload any) error {
	body, err := plainjson.Marshal(payload)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, to.String(), bytes.NewReader(body))
	if err != nil {
		return withoutAddress(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", "Plumbline")
	if r.Token != "" {
		request.Header.Set("Authorization", "Bearer "+r.Token)
	}
	if err := r.sign(request.Header, id, body); err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return withoutAddress(err)
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 4096) // So that the connection can be used again.
	if response.StatusCode/100 != 2 {
		return &Refusal{response.StatusCode, pause.RetryAfter(response.Header)}
	}
	return nil
}

// withoutAddress says what went wrong in words of its own, because even a host's name can be the secret.
func withoutAddress(err error) error {
	if slow, ok := errors.AsType[net.Error](err); ok && slow.Timeout() {
		return errors.New("it did not answer in time")
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("its host's name cannot be looked up")
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errors.New("its certificate has expired, is for another name, or is signed by an authority that is not trusted (see SSL_CERT_FILE)")
	}
	if number, ok := errors.AsType[syscall.Errno](err); ok {
		return number
	}
	for _, plain := range []error{context.Canceled, http.ErrSchemeMismatch} {
		if errors.Is(err, plain) {
			return plain
		}
	}
	return errors.New("the connection ended with no HTTP reply")
}
