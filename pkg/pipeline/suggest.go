package pipeline

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// suggest names the choice that a wrong word most likely means, or else all of them.
func suggest(word string, choices []string) string {
	best, least := "", max(len(word)/3, 2)+1
	for _, choice := range choices {
		if distance := levenshtein.ComputeDistance(strings.ToLower(word), choice); distance < least {
			best, least = choice, distance
		}
	}
	if best != "" {
		return fmt.Sprintf("did you mean %q?", best)
	}
	return "choose from " + strings.Join(choices, ", ")
}
