package record

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// Apply returns the response with the edits made. They must be in order, must not overlap, and must
// lie within the response. An edit whose Start equals its End inserts.
func Apply(response string, edits []Edit) (string, error) {
	if len(edits) == 0 {
		return response, nil
	}
	var out strings.Builder
	length := utf8.RuneCountInString(response)
	rest, at := response, 0
	for i, edit := range edits {
		if edit.Start < 0 || edit.End < edit.Start || edit.End > length {
			return "", fmt.Errorf("edits[%d]: %d to %d is not a range in a response of %d code points", i, edit.Start, edit.End, length)
		}
		if edit.Start < at {
			return "", fmt.Errorf("edits[%d]: starts at %d, before the previous edit ends at %d", i, edit.Start, at)
		}
		var kept string
		kept, rest = cutCodePoints(rest, edit.Start-at)
		_, rest = cutCodePoints(rest, edit.End-edit.Start)
		at = edit.End
		out.WriteString(kept)
		out.WriteString(edit.Replacement)
	}
	out.WriteString(rest)
	return out.String(), nil
}

func cutCodePoints(text string, n int) (head, tail string) {
	for at := range text {
		if n == 0 {
			return text[:at], text[at:]
		}
		n--
	}
	return text, ""
}
