package llm

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// read turns a response into a reply or a failure, and says what it cost either way.
func (w *wire) read(request Request, worded wording, status int, header http.Header, body []byte) (Reply, cost, error) {
	var root gjson.Result
	if gjson.ValidBytes(body) {
		root = gjson.ParseBytes(body)
	}
	choice := root.Get("choices.0")
	written := content(choice)
	spent, counted := usage(root.Get("usage"))
	if !counted && status == http.StatusOK {
		spent = request.guessCost(len(written) + len(choice.Get("message.reasoning").Str) + len(choice.Get("message.reasoning_content").Str))
	}
	// OpenRouter reports a provider's failure within a 200, for the whole response or for one choice.
	for _, problem := range []gjson.Result{root.Get("error"), choice.Get("error")} {
		if problem.IsObject() || problem.Str != "" {
			return Reply{}, spent, w.refused(request, worded, statusOf(status, problem), header, cmp.Or(problem.Get("message").Str, problem.String()), problem)
		}
	}
	switch {
	case status != http.StatusOK:
		return Reply{}, spent, w.refused(request, worded, status, header, cmp.Or(root.Get("message").Str, string(body)), root)
	case !choice.IsObject():
		err := fmt.Errorf("%s did not answer as an OpenAI-compatible server does: %s", w.settings.BaseURL, w.quote(string(body)))
		return Reply{}, spent, &failure{passing: true, down: true, error: err}
	case counted && cutShort(request, spent.input):
		return Reply{}, spent, errCut(spent.input)
	}
	if err := w.unfinished(request, choice); err != nil {
		return Reply{}, spent, err
	}
	reply := Reply{Text: w.redact(restore(withoutReasoning(request, written))), Top: w.top(choice)}
	if strings.TrimSpace(reply.Text) == "" {
		return Reply{}, spent, errors.New("the reply is empty, or holds only reasoning")
	}
	if counted {
		reply.read = spent.input
	}
	return reply, spent, nil
}

// content is the text of a completion or of a message, whose content some servers give in parts.
func content(choice gjson.Result) string {
	message := choice.Get("message.content")
	if !message.IsArray() {
		return cmp.Or(message.Str, choice.Get("text").Str)
	}
	var text strings.Builder
	for _, part := range message.Get(`#(type=="text")#.text`).Array() {
		text.WriteString(part.Str)
	}
	return text.String()
}

func usage(reported gjson.Result) (spent cost, counted bool) {
	spent.input = int(max(reported.Get("prompt_tokens").Int(), 0))
	// Some servers count reasoning in the total alone.
	spent.output = int(max(reported.Get("completion_tokens").Int(), reported.Get("total_tokens").Int()-int64(spent.input), 0))
	spent.charged = spent.input + spent.output
	return spent, spent.input > 0
}

// smallestContext is less than any server cuts a prompt down to.
const smallestContext = 1000

// cutShort reports whether the server dropped part of the prompt, as Ollama does without a word. A word takes a token at the least.
func cutShort(request Request, read int) bool {
	if read < smallestContext {
		return false
	}
	words := 0
	for range strings.FieldsSeq(request.text()) {
		words++
	}
	return words > read
}

func (w *wire) unfinished(request Request, choice gjson.Result) error {
	refusal := choice.Get("message.refusal").Str
	switch finish := choice.Get("finish_reason").Str; {
	case refusal != "":
		return fmt.Errorf("the model refused: %s", w.quote(refusal))
	case finish == "length" && !request.Brief:
		return fmt.Errorf("the reply was cut off by max_tokens (%d) or by the end of the model's context", request.MaxTokens)
	case finish == "content_filter":
		return errors.New("the server's content filter stopped the reply")
	case finish == "error" || finish == "abort":
		return &failure{passing: true, down: true, error: errors.New("the server failed while it wrote the reply")}
	}
	return nil
}

// withoutReasoning drops the reasoning that a server with no parser for it leaves in the text. The opening tag
// is missing where the chat template wrote it. A closing tag that the prompt holds too may be a quotation.
func withoutReasoning(request Request, text string) string {
	const opening, closing = "<think>", "</think>"
	opened := strings.HasPrefix(strings.TrimSpace(text), opening)
	if _, after, closed := strings.Cut(text, closing); opened || closed && !strings.Contains(request.text(), closing) {
		return strings.TrimSpace(after)
	}
	return text
}

func (w *wire) top(choice gjson.Result) (tokens []Token) {
	for _, token := range choice.Get("logprobs.content.0.top_logprobs").Array() {
		if logProbability := token.Get("logprob"); logProbability.Type == gjson.Number {
			tokens = append(tokens, Token{Text: w.redact(token.Get("token").Str), Probability: math.Exp(min(logProbability.Num, 0))})
		}
	}
	return tokens
}
