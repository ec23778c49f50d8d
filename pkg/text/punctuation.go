package text

import "strings"

// skipStops skips a run of stops, also one that is spaced out as ". . ."
func skipStops(s string, i int) int {
	for {
		r, n := runeAt(s, i)
		switch {
		case n > 0 && strings.ContainsRune(".!?…。！？｡।؟۔።", r):
			i += n
		case r == ' ' && at(s, i-1) == '.' && at(s, i+1) == '.' && !isAlnum(at(s, i+2)):
			i += 2
		default:
			return i
		}
	}
}

func skipClosers(s string, i int) int { return skipAny(s, i, `"')]*_~”’»）」』`) }

func skipOpeners(s string, i int) int { return skipAny(s, i, `"'([*_“‘«¿¡`) }

func skipAny(s string, i int, marks string) int {
	for {
		r, n := runeAt(s, i)
		if n == 0 || !strings.ContainsRune(marks, r) {
			return i
		}
		i += n
	}
}

// skipTrailingCitations skips the citations after a stop, unless one is the subject of the next
// sentence, as in "[2] says so".
func skipTrailingCitations(s string, i int) int {
	end := skipCitations(s, i)
	if end > i && s[i] == ' ' && isLower(at(s, end+1)) && s[end] == ' ' && !starters.has(wordAt(s, end+1)) {
		return i
	}
	if end > i && at(s, end) == '.' {
		end++
	}
	return end
}
