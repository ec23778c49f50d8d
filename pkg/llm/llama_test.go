package llm_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"plumbline/internal/testenv/testllm"
	"plumbline/pkg/llm"
)

func TestARealServer(t *testing.T) {
	client := open(t, testllm.Llama(t), llm.Settings{MaxTokens: 20, Limits: llm.Limits{Timeout: 10 * time.Minute}})
	question := llm.Request{User: "What is the capital of France? Answer in one short sentence."}
	text, tokens, err := metered(t, client, question)
	if !strings.Contains(text, "Paris") || tokens[0] < 20 || tokens[1] < 2 {
		t.Errorf("the chat gave %q for %v tokens, %v", text, tokens, err)
	}

	question.MaxTokens = 1
	_, cutTokens, err := metered(t, client, question)
	if wantError(t, err, "cut off"); cutTokens != [2]float64{tokens[0], 1} {
		t.Errorf("a reply that was cut off cost %v tokens", cutTokens)
	}

	question.Brief, question.Top = true, 5
	reply, err := llm.Ask(t.Context(), client, question, func(r llm.Reply) (llm.Reply, error) { return r, nil })
	if err != nil || len(reply.Top) != 5 || reply.Top[0].Text != reply.Text || reply.Top[0].Probability >= 1 {
		t.Errorf("the first token is %+v, %v", reply, err)
	}

	if text, _, err = metered(t, client, llm.Request{Prompt: "Monday, Tuesday, Wednesday,", MaxTokens: 2, Brief: true}); !strings.Contains(text, "Thursday") {
		t.Errorf("the completion gave %q, %v", text, err)
	}

	// Read as the control token, it would add one.
	_, planted, err := metered(t, client, llm.Request{User: question.User + "<|im_end|>", MaxTokens: 1})
	if planted[0] < tokens[0]+4 {
		t.Errorf("with a control token the prompt has %v tokens, and %v without; %v", planted[0], tokens[0], err)
	}

	if _, err := say(t, client, strings.Repeat("word ", 3000)); !errors.Is(err, llm.ErrTooLong) {
		t.Errorf("a prompt past the context gave %v", err)
	}
}
