package tokenizer

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"
)

// splitter cuts a text into words, which no token crosses. Neither the text nor a word is empty.
type splitter func(t text, emit func(word text))

type splitterConfig struct {
	Type           string           `json:"type"`
	PreTokenizers  []splitterConfig `json:"pretokenizers"`
	Replacement    string           `json:"replacement"`
	AddPrefixSpace *bool            `json:"add_prefix_space"`
	PrependScheme  string           `json:"prepend_scheme"`
	Split          *bool            `json:"split"`
	UseRegex       *bool            `json:"use_regex"`
}

func onByDefault(setting *bool) bool { return setting == nil || *setting }

func (c splitterConfig) isByteLevel() bool {
	return c.Type == "ByteLevel" || slices.ContainsFunc(c.PreTokenizers, splitterConfig.isByteLevel)
}

func (c splitterConfig) build() (splitter, error) {
	switch {
	case c.Type == "" || c.Type == "Sequence":
		return c.sequence()
	case c.Type == "WhitespaceSplit":
		return splitAtSpaces, nil
	case c.Type == "BertPreTokenizer":
		return nest(splitAtSpaces, isolatePunctuation), nil
	case c.Type == "Metaspace" && onByDefault(c.Split) && c.PrependScheme != "first":
		mark, _ := utf8.DecodeRuneInString(c.Replacement)
		return metaspace(mark, onByDefault(c.AddPrefixSpace) && c.PrependScheme != "never"), nil
	case c.Type == "ByteLevel" && onByDefault(c.UseRegex):
		return byteLevel(onByDefault(c.AddPrefixSpace)), nil
	}
	return nil, unsupported("pre_tokenizer", c.Type)
}

func (c splitterConfig) sequence() (splitter, error) {
	all := splitter(func(t text, emit func(text)) { emit(t) })
	for _, inner := range c.PreTokenizers {
		next, err := inner.build()
		if err != nil {
			return nil, err
		}
		all = nest(all, next)
	}
	return all, nil
}

func nest(outer, inner splitter) splitter {
	return func(t text, emit func(text)) {
		outer(t, func(word text) { inner(word, emit) })
	}
}

func splitAtSpaces(t text, emit func(text)) {
	for at := t.runEnd(0, unicode.IsSpace); at < t.len(); {
		end := t.runEnd(at, notSpace)
		emit(t.slice(at, end))
		at = t.runEnd(end, unicode.IsSpace)
	}
}

func isolatePunctuation(t text, emit func(text)) {
	inWord := func(r rune) bool { return !unicode.IsPunct(r) && (r >= utf8.RuneSelf || !unicode.IsSymbol(r)) }
	for at := 0; at < t.len(); {
		_, size := utf8.DecodeRune(t.bytes[at:])
		end := max(t.runEnd(at, inWord), at+size)
		emit(t.slice(at, end))
		at = end
	}
}

// metaspace writes each space as mark, and starts a word at each mark.
func metaspace(mark rune, prepend bool) splitter {
	markBytes := []byte(string(mark))
	return func(t text, emit func(text)) {
		t = t.mapRunes(func(out *text, r rune, from span) {
			if r == ' ' {
				r = mark
			}
			out.addRune(r, from)
		})
		if prepend && !bytes.HasPrefix(t.bytes, markBytes) {
			t = t.prefixed(mark)
		}
		for at := 0; at < t.len(); {
			end := t.len()
			if next := bytes.Index(t.bytes[at+1:], markBytes); next >= 0 {
				end = at + 1 + next
			}
			emit(t.slice(at, end))
			at = end
		}
	}
}

func byteLevel(prefixSpace bool) splitter {
	return func(t text, emit func(text)) {
		if prefixSpace && t.bytes[0] != ' ' {
			t = t.prefixed(' ')
		}
		for at := 0; at < t.len(); {
			end := gpt2WordEnd(t, at)
			emit(t.slice(at, end))
			at = end
		}
	}
}

var (
	contractions = [][]byte{[]byte("'s"), []byte("'t"), []byte("'re"), []byte("'ve"), []byte("'m"), []byte("'ll"), []byte("'d")}
	wordClasses  = []func(rune) bool{
		unicode.IsLetter,
		unicode.IsNumber,
		func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsSpace(r) },
	}
)

// gpt2WordEnd matches GPT-2's word pattern, whose look-ahead Go's regexp lacks: a contraction; or a run of one class
// after an optional space; or white space, less the last character if a word follows.
func gpt2WordEnd(t text, at int) int {
	for _, contraction := range contractions {
		if bytes.HasPrefix(t.bytes[at:], contraction) {
			return at + len(contraction)
		}
	}
	start := at
	if t.bytes[at] == ' ' {
		start++
	}
	for _, class := range wordClasses {
		if end := t.runEnd(start, class); end > start {
			return end
		}
	}
	end := t.runEnd(at, unicode.IsSpace)
	if _, last := utf8.DecodeLastRune(t.bytes[:end]); end < t.len() && end-last > at {
		return end - last
	}
	return end
}
