package tokenizer

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

type normalizer func(text) text

type normalizerConfig struct {
	Type        string             `json:"type"`
	Normalizers []normalizerConfig `json:"normalizers"`
	StripLeft   bool               `json:"strip_left"`
	StripRight  bool               `json:"strip_right"`
	Charsmap    []byte             `json:"precompiled_charsmap"`
	Pattern     struct {
		String string `json:"String"`
		Regex  string `json:"Regex"`
	} `json:"pattern"`
	Content      string `json:"content"`
	CleanText    bool   `json:"clean_text"`
	ChineseChars bool   `json:"handle_chinese_chars"`
	StripAccents *bool  `json:"strip_accents"`
	Lowercase    bool   `json:"lowercase"`
}

var unicodeForms = map[string]norm.Form{"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD}

func (c normalizerConfig) build() (normalizer, error) {
	switch c.Type {
	case "", "Sequence":
		steps := make([]normalizer, len(c.Normalizers))
		for i, inner := range c.Normalizers {
			var err error
			if steps[i], err = inner.build(); err != nil {
				return nil, err
			}
		}
		return chain(steps), nil
	case "NFC", "NFD", "NFKC", "NFKD":
		return toForm(unicodeForms[c.Type]), nil
	case "Lowercase":
		return lowercase, nil
	case "Strip":
		return strip(c.StripLeft, c.StripRight), nil
	case "Replace":
		return c.replacer()
	case "Precompiled":
		return newCharsmap(c.Charsmap)
	case "BertNormalizer":
		return c.bert(), nil
	}
	return nil, unsupported("normalizer", c.Type)
}

func chain(steps []normalizer) normalizer {
	return func(t text) text {
		for _, step := range steps {
			t = step(t)
		}
		return t
	}
}

func toForm(form norm.Form) normalizer {
	return func(t text) text {
		if form.IsNormal(t.bytes) {
			return t
		}
		out := emptyText(t.len())
		for at := 0; at < t.len(); {
			end := at + form.NextBoundary(t.bytes[at:], true)
			if segment := t.slice(at, end); form.IsNormal(segment.bytes) {
				out.addText(segment)
			} else {
				out.add(form.Bytes(segment.bytes), t.source(at, end))
			}
			at = end
		}
		return out
	}
}

func lowercase(t text) text {
	return t.mapRunes(func(out *text, r rune, from span) {
		out.addRune(unicode.ToLower(r), from)
		if r == 'İ' { // the one letter whose full lower case is two characters
			out.addRune('\u0307', from)
		}
	})
}

func strip(left, right bool) normalizer {
	return func(t text) text {
		if left {
			t = t.slice(t.runEnd(0, unicode.IsSpace), t.len())
		}
		if right {
			t = t.slice(0, len(bytes.TrimRightFunc(t.bytes, unicode.IsSpace)))
		}
		return t
	}
}

func (c normalizerConfig) replacer() (normalizer, error) {
	// The patterns are written for Oniguruma, where \s is any Unicode space.
	source := regexp.QuoteMeta(c.Pattern.String) + strings.ReplaceAll(c.Pattern.Regex, `\s`, `[\s\v\x{85}\p{Z}]`)
	pattern, err := regexp.Compile(source)
	if err != nil {
		return nil, fmt.Errorf("the tokenizer's Replace normalizer: %w", err)
	}
	if pattern.MatchString("") {
		return nil, unsupported("Replace pattern", source)
	}
	return func(t text) text {
		matches := pattern.FindAllIndex(t.bytes, -1)
		if matches == nil {
			return t
		}
		out, done := emptyText(t.len()), 0
		for _, m := range matches {
			out.addText(t.slice(done, m[0]))
			out.add([]byte(c.Content), t.source(m[0], m[1]))
			done = m[1]
		}
		out.addText(t.slice(done, t.len()))
		return out
	}, nil
}

func (c normalizerConfig) bert() normalizer {
	var steps []normalizer
	if c.CleanText {
		steps = append(steps, dropControls)
	}
	if c.ChineseChars {
		steps = append(steps, spaceIdeographs)
	}
	if c.StripAccents == nil && c.Lowercase || c.StripAccents != nil && *c.StripAccents {
		steps = append(steps, toForm(norm.NFD), dropAccents)
	}
	if c.Lowercase {
		steps = append(steps, lowercase)
	}
	return chain(steps)
}

func dropControls(t text) text {
	return t.mapRunes(func(out *text, r rune, from span) {
		control := r != '\t' && r != '\n' && r != '\r' && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co)
		switch {
		case control || r == unicode.ReplacementChar:
		case unicode.IsSpace(r):
			out.addRune(' ', from)
		default:
			out.addRune(r, from)
		}
	})
}

// bertIdeographs are the blocks that BERT treats as one word to a character.
var bertIdeographs = &unicode.RangeTable{
	R16: []unicode.Range16{{Lo: 0x3400, Hi: 0x4DBF, Stride: 1}, {Lo: 0x4E00, Hi: 0x9FFF, Stride: 1}, {Lo: 0xF900, Hi: 0xFAFF, Stride: 1}},
	R32: []unicode.Range32{
		{Lo: 0x20000, Hi: 0x2A6DF, Stride: 1}, {Lo: 0x2A700, Hi: 0x2B81F, Stride: 1},
		{Lo: 0x2B920, Hi: 0x2CEAF, Stride: 1}, {Lo: 0x2F800, Hi: 0x2FA1F, Stride: 1},
	},
}

func spaceIdeographs(t text) text {
	return t.mapRunes(func(out *text, r rune, from span) {
		if unicode.Is(bertIdeographs, r) {
			out.add([]byte(" "+string(r)+" "), from)
		} else {
			out.addRune(r, from)
		}
	})
}

func dropAccents(t text) text {
	return t.mapRunes(func(out *text, r rune, from span) {
		if !unicode.Is(unicode.Mn, r) {
			out.addRune(r, from)
		}
	})
}
