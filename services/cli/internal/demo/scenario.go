package demo

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"

	"github.com/goccy/go-yaml"

	"plumbline/pkg/record"
)

//go:embed scenarios/*.yaml
var files embed.FS

// scenario is a question with its sources, a true answer, and the ways to make that answer false.
// In its texts {name} stands for one of Values[name], and {~name} for another one.
type scenario struct {
	App      string
	Topic    string
	Values   map[string]choices
	System   string
	History  []record.Turn
	Question string
	Contexts []struct{ Title, Text string }
	Response string

	// Wrong lists the values that the response may get wrong.
	Wrong []string
	// Swaps are pairs of a phrase in the response and a false one: a negation, say, or another citation.
	Swaps [][2]string
	// Invented is a sentence with no source, to be added to the response.
	Invented string
}

// scenarios panics on a broken file, which is a fault of the build that the tests catch.
var scenarios = sync.OnceValue(func() []scenario {
	all, err := loadScenarios(files, "scenarios/*.yaml")
	if err != nil {
		panic(err)
	}
	return all
})

func loadScenarios(files embed.FS, pattern string) ([]scenario, error) {
	paths, err := fs.Glob(files, pattern)
	if err != nil {
		return nil, err
	}
	var all []scenario
	for _, path := range paths {
		data, err := files.ReadFile(path)
		if err != nil {
			return nil, err
		}
		var some []scenario
		if err := yaml.UnmarshalWithOptions(data, &some, yaml.Strict()); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		all = append(all, some...)
	}
	return all, nil
}

// faults returns each false version of the response.
func (s scenario) faults() []string {
	var responses []string
	for _, name := range s.Wrong {
		responses = append(responses, strings.ReplaceAll(s.Response, "{"+name+"}", "{~"+name+"}"))
	}
	for _, swap := range s.Swaps {
		responses = append(responses, strings.Replace(s.Response, swap[0], swap[1], 1))
	}
	switch {
	case s.Invented != "" && strings.Contains(s.Response, "\n"):
		responses = append(responses, s.Response+"\n\n"+s.Invented)
	case s.Invented != "":
		responses = append(responses, s.Response+" "+s.Invented)
	}
	return responses
}

// draw settles the values for one telling of the scenario.
func (s scenario) draw(random *rand.Rand) *strings.Replacer {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(s.Values)) {
		values := s.Values[name]
		right := random.IntN(len(values))
		wrong := (right + 1 + random.IntN(len(values)-1)) % len(values)
		pairs = append(pairs, "{"+name+"}", values[right], "{~"+name+"}", values[wrong])
	}
	return strings.NewReplacer(pairs...)
}

func (s scenario) event(response string, values *strings.Replacer) record.Event {
	event := record.Event{
		App:      s.App,
		System:   values.Replace(s.System),
		Question: values.Replace(s.Question),
		Response: values.Replace(response),
	}
	for _, turn := range s.History {
		event.History = append(event.History, record.Turn{Role: turn.Role, Text: values.Replace(turn.Text)})
	}
	for _, context := range s.Contexts {
		event.Contexts = append(event.Contexts, record.Context{Title: values.Replace(context.Title), Text: values.Replace(context.Text)})
	}
	return event
}
