package lex

import (
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"github.com/cespare/xxhash/v2"
	"github.com/kljensen/snowball/english"
	"golang.org/x/text/unicode/norm"
)

// entry is all that is known of a word as written.
type entry struct {
	written string
	stem    Stem
	class   Class
}

func (e *entry) isFunction() bool { return e.class&Function != 0 }

// seen remembers recent words, one for each slot, because stemming costs a hundred times more than a look-up.
var seen [1 << 16]atomic.Pointer[entry]

// longestRemembered keeps hashes and encoded blobs from holding memory in seen.
const longestRemembered = 40

// StemOf returns the stem of one word.
func StemOf(word string) Stem { return lookUp(word).stem }

func lookUp(written string) *entry {
	slot := &seen[xxhash.Sum64String(written)%uint64(len(seen))]
	if e := slot.Load(); e != nil && e.written == written {
		return e
	}
	e := analyse(written)
	if len(written) <= longestRemembered {
		e.written = strings.Clone(written)
		slot.Store(e)
	}
	return e
}

func analyse(written string) *entry {
	if !strings.ContainsAny(written, "0123456789") {
		written = strings.ReplaceAll(written, ".", "")
	}
	word := fold(written)
	var class Class
	if strings.HasSuffix(word, "n't") || word == "cannot" {
		word, class = "not", Auxiliary
	} else if head, tail, ok := strings.Cut(word, "'"); ok && contractions[tail] {
		word = head
	}
	class |= classes[word]
	first, _ := utf8.DecodeRuneInString(written)
	if unicode.IsUpper(first) {
		class |= Capital
		if len(written) > 1 && len(written) <= 3 && written == strings.ToUpper(written) && class&Negator == 0 {
			class = Capital // "US", "IT" and "WHO" are names.
		}
	}
	switch {
	case strings.ContainsAny(word, "0123456789"):
		class |= Digits
		word = strings.TrimSuffix(strings.ReplaceAll(word, ",", ""), ".0")
	case class&Function == 0 && len(word) <= longestRemembered:
		var inflected bool
		if word, inflected = root(word); inflected && !strings.ContainsAny(written, "'’") {
			class |= Inflected
		}
	}
	return &entry{stem: Stem(xxhash.Sum64String(word) >> 32), class: class}
}

// root stems a content word, and reports whether its ending could be that of a finite verb.
func root(word string) (stem string, inflected bool) {
	if base, ok := irregular[word]; ok {
		return english.Stem(base, true), true
	}
	inflected = len(word) > 3 && (strings.HasSuffix(word, "ed") && !strings.HasSuffix(word, "eed") ||
		strings.HasSuffix(word, "s") && !strings.ContainsRune("siu", rune(word[len(word)-2])))
	return english.Stem(americanise(word), true), inflected
}

// americanise merges the regular British spellings with the American ones.
func americanise(word string) string {
	if len(word) < 5 {
		return word
	}
	for _, s := range spellings {
		if head, ok := strings.CutSuffix(word, s[0]); ok && len(head) >= 3 {
			return head + s[1]
		}
	}
	return word
}

// fold lower-cases a word, opens its ligatures and drops its hyphens and Latin accents.
func fold(word string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '-' || r >= 0x300 && r <= 0x36F:
			return -1
		case r == '’':
			return '\''
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(word))
}
