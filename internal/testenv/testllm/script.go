// Package testllm gives tests an OpenAI-compatible server: a scripted one for faults and exact replies,
// and a real llama.cpp.
package testllm

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/tidwall/gjson"
)

// The usage that a scripted reply reports, unless it says otherwise.
const (
	InputTokens  = 100
	OutputTokens = 10
)

// Request is a call that the scripted server got.
type Request struct {
	Path   string
	Header http.Header
	Body   gjson.Result
	// System and User are a chat's messages, and Prompt is a raw completion's.
	System, User, Prompt string
}

// Reply is what the scripted server answers.
type Reply struct {
	Text    string
	Refusal string
	// Finish is the finish_reason, by default "stop".
	Finish string
	// Top gives the probabilities of the first token.
	Top map[string]float64
	// Input and Output are the usage.
	Input, Output int
	NoUsage       bool

	// Status is 200 by default. Body, if set, is sent in place of all of the above.
	Status int
	Header http.Header
	Body   string
	// Hang answers nothing until the client gives up.
	Hang bool
}

// Server is a scripted server. It stops with the test.
type Server struct {
	// URL is the base_url.
	URL string

	mu       sync.Mutex
	requests []Request
}

// Say starts a server that always replies with the text.
func Say(tb testing.TB, text string) *Server {
	return Script(tb, func(Request) Reply { return Reply{Text: text} })
}

// Sequence starts a server that gives the replies in turn, and then repeats the last.
func Sequence(tb testing.TB, replies ...Reply) *Server {
	var mu sync.Mutex
	return Script(tb, func(Request) Reply {
		mu.Lock()
		defer mu.Unlock()
		reply := replies[0]
		if len(replies) > 1 {
			replies = replies[1:]
		}
		return reply
	})
}

// Script starts a server that asks script for each reply, possibly from several goroutines at once.
func Script(tb testing.TB, script func(Request) Reply) *Server {
	s := &Server{}
	handle := func(w http.ResponseWriter, r *http.Request) {
		request := s.note(r)
		reply := script(request)
		if reply.Hang {
			<-r.Context().Done()
			return
		}
		w.Header().Set("Content-Type", "application/json")
		maps.Copy(w.Header(), reply.Header)
		w.WriteHeader(cmp.Or(reply.Status, http.StatusOK))
		// The client may have left.
		if reply.Body != "" {
			_, _ = io.WriteString(w, reply.Body)
		} else {
			_ = json.NewEncoder(w).Encode(reply.encode(request))
		}
	}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", handle)
	mux.HandleFunc("POST /v1/completions", handle)
	server := httptest.NewServer(mux)
	tb.Cleanup(server.Close)
	s.URL = server.URL + "/v1"
	return s
}

// Requests returns the calls so far, in the order in which they came.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

func (s *Server) note(r *http.Request) Request {
	data, _ := io.ReadAll(r.Body) // What is missing shows in the request.
	body := gjson.ParseBytes(data)
	request := Request{
		Path: r.URL.Path, Header: r.Header, Body: body, Prompt: body.Get("prompt").Str,
		System: body.Get(`messages.#(role=="system").content`).Str, User: body.Get(`messages.#(role=="user").content`).Str,
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)
	return request
}

type object = map[string]any

func (r Reply) encode(request Request) object {
	if r.Status >= http.StatusBadRequest {
		return object{"error": object{"message": cmp.Or(r.Text, http.StatusText(r.Status))}}
	}
	choice := object{"index": 0, "finish_reason": cmp.Or(r.Finish, "stop")}
	if request.Path == "/v1/completions" {
		choice["text"] = r.Text
	} else {
		choice["message"] = object{"role": "assistant", "content": r.Text, "refusal": r.Refusal}
	}
	if r.Top != nil {
		var top []object
		for _, token := range slices.Sorted(maps.Keys(r.Top)) {
			top = append(top, object{"token": token, "logprob": math.Log(r.Top[token])})
		}
		choice["logprobs"] = object{"content": []object{{"token": r.Text, "top_logprobs": top}}}
	}
	response := object{"model": request.Body.Get("model").Str, "choices": []object{choice}}
	if input, output := cmp.Or(r.Input, InputTokens), cmp.Or(r.Output, OutputTokens); !r.NoUsage {
		response["usage"] = object{"prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output}
	}
	return response
}
