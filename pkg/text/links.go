package text

import "strings"

// Link is a URL or an e-mail address.
type Link struct {
	Start, End int
	Email      bool
}

// Links finds the links of s, in order: URLs, hosts that start with "www.", the targets of markdown
// links and e-mail addresses. Punctuation that follows a link is no part of it.
func Links(s string) []Link {
	if !strings.Contains(s, "://") && !strings.Contains(s, "@") && !strings.Contains(s, "](") &&
		!strings.Contains(s, "www.") && !strings.Contains(s, "WWW.") {
		return nil
	}
	var found []Link
	for i, done := 0, 0; i < len(s); {
		var link Link
		switch c := s[i]; {
		case isLetter(c) && !isAlnum(at(s, i-1)):
			link = Link{Start: i, End: urlEnd(s, i)}
		case c == '@':
			link = emailAround(s, i, done)
		case c == '(' && at(s, i-1) == ']' && urlEnd(s, i+1) == i+1 && !hasPrefixFold(s, i+1, "mailto:"):
			link = relativeTarget(s, i+1)
		}
		if i++; link.End > link.Start {
			found, i, done = append(found, link), link.End, link.End
		}
	}
	return found
}

// urlEnd returns the end of the URL at i, or i.
func urlEnd(s string, i int) int {
	body := i + len(wordAt(s, i))
	switch {
	case body > i && strings.HasPrefix(s[body:], "://"):
		body += len("://")
	case hasPrefixFold(s, i, "www."):
		body++
	default:
		return i
	}
	if end := addressEnd(s, body); end > body {
		return end
	}
	return i
}

// addressEnd skips the characters of an address, keeping only the brackets that it opened itself.
func addressEnd(s string, start int) int {
	i := start
	for depth := 0; ; {
		r, n := runeAt(s, i)
		switch r {
		case '(':
			depth++
		case ')':
			depth--
		}
		if n == 0 || depth < 0 || r <= ' ' || r > '~' && !isWordRune(r) || strings.ContainsRune("<>\"`|[]{}\\", r) {
			break
		}
		i += n
	}
	return start + len(strings.TrimRight(s[start:i], ".,;:!?'*_~("))
}

// relativeTarget reads the target of a markdown link that has no scheme, such as "/help/returns".
func relativeTarget(s string, i int) Link {
	end := addressEnd(s, i)
	if !strings.ContainsAny(s[i:end], "/.") || at(s, end) != ')' && !strings.HasPrefix(s[end:], ` "`) {
		return Link{}
	}
	return Link{Start: i, End: end}
}

// emailAround reads the address whose "@" is at i, going no further back than limit.
func emailAround(s string, i, limit int) Link {
	start, end := i, i+1
	for start > limit && (isAlnum(s[start-1]) || strings.IndexByte("._+-%", s[start-1]) >= 0) {
		start--
	}
	for start < i && !isAlnum(s[start]) {
		start++
	}
	for isAlnum(at(s, end)) || (at(s, end) == '.' || at(s, end) == '-') && isAlnum(at(s, end+1)) {
		end++
	}
	top := wordBefore(s, end)
	if start == i || len(top) < 2 || at(s, end-len(top)-1) != '.' {
		return Link{}
	}
	return Link{Start: start, End: end, Email: true}
}
