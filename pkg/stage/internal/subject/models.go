package subject

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"plumbline/pkg/llm"
	"plumbline/pkg/record"
)

// ModelsVersion checks the setting "models" of a stage that asks several, and names all that decides their replies.
// It ends with each model's short name after an "@".
func ModelsVersion(models []llm.Settings) (string, error) {
	if len(models) == 0 {
		return "", errors.New(`models is missing: list the models to ask, as in models: [{model: qwen3, base_url: "http://localhost:11434/v1"}]`)
	}
	hash, names := sha256.New(), ""
	for i, m := range models {
		version, err := m.Version()
		if err == nil && slices.ContainsFunc(models[:i], func(other llm.Settings) bool { return other.Model == m.Model }) {
			err = fmt.Errorf("%s is listed twice", m.Model)
		}
		if err != nil {
			return "", fmt.Errorf("models[%d]: %w", i, err)
		}
		fmt.Fprintln(hash, version)
		names += version[strings.IndexByte(version, '@'):]
	}
	return fmt.Sprintf("%.4x%s", hash.Sum(nil), names), nil
}

// Question returns what the response answers, which is the user's last turn if the event has no question,
// and the turns other than that one.
func Question(event *record.Event) (string, []record.Turn) {
	if question := strings.TrimSpace(event.Question); question != "" {
		return question, event.History
	}
	for i, turn := range slices.Backward(event.History) {
		if strings.EqualFold(turn.Role, "user") || strings.EqualFold(turn.Role, "human") {
			return strings.TrimSpace(turn.Text), slices.Concat(event.History[:i], event.History[i+1:])
		}
	}
	return "", event.History
}
