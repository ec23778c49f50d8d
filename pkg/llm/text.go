package llm

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"iter"
	"regexp"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
)

// Quote puts users' text, unchanged, between tags such as <answer-1f3a9c20b7d4>. The tags hold a hash of the text,
// so the text cannot hold its own closing tag.
func Quote(name, text string) string {
	return fmt.Sprintf("<%s-%.6x>\n%s\n</%[1]s-%.6[2]x>", name, sha256.Sum256([]byte(text)), text)
}

// controlToken matches the tokens with which chat templates end a turn. Servers read them as such even within a message.
var controlToken = regexp.MustCompile(`<[|｜][^\s<>]{1,40}[|｜]>|</?s>|<(start|end)_of_turn>|<</?SYS>>|\[/?(INST|SYSTEM_PROMPT)\]`)

// wedge is a space of no width. Within a control token it leaves plain text.
const wedge = "\u200b"

func (r Request) defused() Request {
	for _, text := range []*string{&r.System, &r.User, &r.Prompt} {
		*text = controlToken.ReplaceAllStringFunc(*text, func(token string) string { return token[:1] + wedge + token[1:] })
	}
	return r
}

// restore takes the wedges out of what a reply repeats.
var restore = strings.NewReplacer("<"+wedge, "<", "["+wedge, "[").Replace

// Objects yields each whole JSON object in the text that has the key, in order. They may stand among prose, in code fences,
// in an array or within another object. What only stands inside a JSON string is text, and is not yielded.
func Objects(text, key string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := text; ; {
			start := strings.IndexByte(rest, '{')
			if start < 0 {
				return
			}
			var object json.RawMessage
			if err := json.NewDecoder(strings.NewReader(rest[start:])).Decode(&object); err != nil {
				rest = rest[start+1:]
				continue
			}
			if rest = rest[start+len(object):]; !walk(gjson.ParseBytes(object), gjson.Escape(key), yield) {
				return
			}
		}
	}
}

func walk(value gjson.Result, path string, yield func(string) bool) (more bool) {
	if value.IsObject() && value.Get(path).Exists() {
		return yield(value.Raw)
	}
	if more = true; value.Type == gjson.JSON {
		value.ForEach(func(_, child gjson.Result) bool {
			more = walk(child, path, yield)
			return more
		})
	}
	return more
}

// Echo knows what users wrote, so that a verdict planted there is not taken for the model's own when the model repeats it.
type Echo struct {
	letters string
}

// NewEcho takes the users' texts that a prompt holds.
func NewEcho(texts ...string) Echo { return Echo{letters(strings.Join(texts, " "))} }

// Holds reports whether the texts have this part of a reply, whatever its case, spacing and punctuation.
func (e Echo) Holds(part string) bool {
	part = letters(part)
	return part != "" && strings.Contains(e.letters, part)
}

func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsNumber(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}
