package llm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
)

// largestBody is far more than any reply of max_tokens.
const largestBody = 16 << 20

// httpClient follows no redirect, so that keys and prompts go to the configured server alone.
var httpClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// wire sends single requests to one model.
type wire struct {
	settings    Settings
	key         string
	chats       openai.ChatCompletionService
	completions openai.CompletionService
	// Every server but OpenAI's reasoning models takes max_tokens and a temperature, and some take nothing else.
	// These are set once the model has refused them.
	noMaxTokens, noTemperature atomic.Bool
}

// newWire builds on the services, because openai.NewClient would send whatever the OPENAI_* variables hold.
// Retries are left to the Client, where each counts against the limits and the budget.
func newWire(settings Settings, key string) *wire {
	options := []option.RequestOption{
		option.WithBaseURL(settings.BaseURL), option.WithHTTPClient(httpClient), option.WithMaxRetries(0), option.WithMiddleware(boundBody),
	}
	if key != "" {
		options = append(options, option.WithAPIKey(key))
	}
	return &wire{
		settings: settings, key: key,
		chats: openai.NewChatCompletionService(options...), completions: openai.NewCompletionService(options...),
	}
}

func boundBody(request *http.Request, next option.MiddlewareNext) (*http.Response, error) {
	response, err := next(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, largestBody)
	}
	return response, err
}

// wording is the form in which one request is put.
type wording struct {
	noMaxTokens, noTemperature bool
}

func (w *wire) send(ctx context.Context, request Request) (Reply, cost, error) {
	var connected atomic.Bool
	timed, cancel := context.WithTimeout(ctx, w.settings.Limits.Timeout)
	defer cancel()
	timed = httptrace.WithClientTrace(timed, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	worded := wording{w.noMaxTokens.Load(), w.noTemperature.Load()}
	status, header, body, err := w.post(timed, request, worded)
	if err == nil {
		return w.read(request, worded, status, header, body)
	}
	var spent cost
	if connected.Load() { // The server may have done all the work.
		spent = request.guessCost(0)
	}
	problem := w.quote(err.Error())
	switch {
	case ctx.Err() != nil:
		return Reply{}, spent, ctx.Err()
	case timed.Err() != nil:
		problem = fmt.Sprintf("limits: timeout is %s", w.settings.Limits.Timeout)
	}
	return Reply{}, spent, &failure{passing: true, down: true, error: fmt.Errorf("no reply came from %s: %s", w.settings.BaseURL, problem)}
}

// post returns the response as it came, because servers differ from OpenAI most in how they fail.
func (w *wire) post(ctx context.Context, request Request, worded wording) (status int, header http.Header, body []byte, err error) {
	var response *http.Response
	raw := option.WithResponseBodyInto(&response)
	if request.Prompt != "" {
		_, err = w.completions.New(ctx, w.completion(request), raw)
	} else {
		_, err = w.chats.New(ctx, w.chat(request, worded), raw)
	}
	if response == nil {
		return 0, nil, nil, err
	}
	body, err = io.ReadAll(response.Body)
	return response.StatusCode, response.Header, body, errors.Join(err, response.Body.Close())
}

func (w *wire) chat(request Request, worded wording) openai.ChatCompletionNewParams {
	params := openai.ChatCompletionNewParams{Model: w.settings.Model}
	if request.System != "" {
		params.Messages = append(params.Messages, openai.SystemMessage(request.System))
	}
	params.Messages = append(params.Messages, request.userMessage())
	if most := openai.Int(int64(request.MaxTokens)); worded.noMaxTokens {
		params.MaxCompletionTokens = most
	} else {
		params.MaxTokens = most
	}
	if !worded.noTemperature {
		params.Temperature = openai.Float(request.Temperature)
	}
	if request.Top > 0 {
		params.Logprobs, params.TopLogprobs = openai.Bool(true), openai.Int(int64(request.Top))
	}
	params.SetExtraFields(w.extraFields())
	return params
}

func (w *wire) completion(request Request) openai.CompletionNewParams {
	params := openai.CompletionNewParams{
		Model:     openai.CompletionNewParamsModel(w.settings.Model),
		Prompt:    openai.CompletionNewParamsPromptUnion{OfString: openai.String(request.Prompt)},
		MaxTokens: openai.Int(int64(request.MaxTokens)), Temperature: openai.Float(request.Temperature),
	}
	params.SetExtraFields(w.extraFields())
	return params
}

func (w *wire) extraFields() map[string]any {
	fields := make(map[string]any, len(w.settings.ExtraBody))
	for key, value := range w.settings.ExtraBody {
		if fields[key] = value; value == nil {
			fields[key] = param.Omit
		}
	}
	return fields
}
