package text

import (
	"fmt"
	"strings"
)

var irregularPlurals = [...][2]string{{"person", "people"}, {"child", "children"}, {"foot", "feet"}, {"man", "men"}, {"woman", "women"}}

// inflect returns the singular or the plural of a noun.
func inflect(noun string, one bool) string {
	for _, pair := range irregularPlurals {
		if noun == pair[0] || noun == pair[1] {
			return pair[btoi(!one)]
		}
	}
	hisses := func(s string) bool {
		return strings.HasSuffix(s, "ss") || strings.HasSuffix(s, "x") || strings.HasSuffix(s, "ch") || strings.HasSuffix(s, "sh")
	}
	plural := strings.HasSuffix(noun, "s") && !hisses(noun)
	switch {
	case noun == "" || plural != one:
		return noun
	case one && strings.HasSuffix(noun, "ies") && noun != "calories":
		return strings.TrimSuffix(noun, "ies") + "y"
	case one && hisses(strings.TrimSuffix(noun, "es")):
		return strings.TrimSuffix(noun, "es")
	case one:
		return strings.TrimSuffix(noun, "s")
	case hisses(noun):
		return noun + "es"
	case strings.HasSuffix(noun, "y") && strings.IndexByte("aeou", at(noun, len(noun)-2)) < 0:
		return strings.TrimSuffix(noun, "y") + "ies"
	}
	return noun + "s"
}

// Article returns "a" or "an", whichever goes before the phrase.
func Article(phrase string) string {
	phrase = strings.TrimLeft(phrase, "*_\"“")
	word := wordAt(phrase, 0)
	var vowel bool
	switch digits := skipDigits(phrase, 0); {
	case digits > 0:
		vowel = phrase[0] == '8' || (digits%3 == 2 || digits == 4) && (phrase[:2] == "11" || phrase[:2] == "18")
	case word == "":
	case word == strings.ToUpper(word) && len(word) <= 3:
		vowel = strings.IndexByte("AEFHILMNORSX", word[0]) >= 0
	default:
		word = strings.ToLower(word)
		starts := func(prefixes ...string) bool {
			for _, prefix := range prefixes {
				if strings.HasPrefix(word, prefix) {
					return true
				}
			}
			return false
		}
		vowel = starts("hour", "honest", "hono", "heir", "unin", "unim") ||
			strings.IndexByte("aeiou", word[0]) >= 0 && !starts("uni", "use", "usu", "uti", "eu", "one", "once")
	}
	if vowel {
		return "an"
	}
	return "a"
}

// spell writes a number below 100 in words.
func spell(n int, ordinal bool) string {
	names := cardinalNames
	if ordinal {
		names = ordinalNames
	}
	switch {
	case n <= 20:
		return names[n]
	case n%10 == 0:
		return names[18+n/10]
	}
	return cardinalNames[18+n/10] + "-" + names[n%10]
}

// ordinalLike writes the ordinal n in words or digits, as old is written.
func ordinalLike(old string, n int) string {
	if !isDigit(old[0]) && n >= 0 && n < 100 {
		return likeCase(old, spell(n, true))
	}
	ending := "th"
	if last := n % 10; last >= 1 && last <= 3 && n/10%10 != 1 {
		ending = [...]string{"st", "nd", "rd"}[last-1]
	}
	return fmt.Sprint(n, ending)
}

// likeCase gives an ASCII word the case of old.
func likeCase(old, word string) string {
	switch {
	case isLower(old[0]):
		return strings.ToLower(word)
	case isUpper(at(old, 1)):
		return strings.ToUpper(word)
	}
	return strings.ToUpper(word[:1]) + word[1:]
}
