package text

import (
	"fmt"
	"strconv"
	"strings"
)

// likeName writes the name of a month or weekday as old is written: in its case, and short or plural.
func likeName(old, name string) string {
	key, _ := lookup(keywords, old)
	switch {
	case key.class == weekdayWord && len(old) > len(weekdayNames[key.value-1]):
		name += "s"
	case key.class == weekdayWord && len(old) < len("monday"), key.class == monthWord && len(old) < len(monthNames[key.value-1]):
		name = name[:3]
	}
	return likeCase(old, name)
}

func (r *restater) clock() {
	claim := &r.claim
	value := int(r.source.Value)
	if r.source.other != 0 && claim.Value >= noon {
		value = int(r.source.other)
	}
	hour, minute := value/60, value%60
	old, part := r.text[claim.NumberStart:claim.NumberEnd], r.text[claim.unitAt.Start:claim.unitAt.End]
	mark := strings.IndexAny(old, ":.")
	half := "ap"[value/noon : value/noon+1]
	if part == "" && mark >= 0 && claim.other == 0 && (claim.Value < noon || int(parseDecimal(old[:mark])) >= 12) {
		r.put(claim.Start, claim.End, fmt.Sprintf("%0*d:%02d", mark, hour, minute))
		return
	}
	digits := strconv.Itoa((hour+11)%12 + 1)
	switch {
	case mark >= 0:
		digits += fmt.Sprintf("%c%02d", old[mark], minute)
	case minute != 0:
		digits += fmt.Sprintf(":%02d", minute)
	case claim.spelled:
		digits = likeCase(old, spell((hour+11)%12+1, false))
	}
	sameHalf := value/noon == int(claim.Value)/noon
	switch first := at(part, 0) | 0x20; {
	case first == 'a' || first == 'p':
		r.put(claim.NumberStart, claim.NumberEnd, digits)
		r.put(claim.unitAt.Start, claim.unitAt.End, likeCase(part, half)+part[1:])
	case first == 'o' && minute == 0, sameHalf && (first == 'i' || part == "" && isDigit(old[0])):
		r.put(claim.NumberStart, claim.NumberEnd, digits)
	default:
		r.put(claim.Start, claim.End, digits+" "+half+"m"+boldMarks(r.written()))
	}
}

// date changes the parts of the claim's date one by one, so that their order and spelling stay.
func (r *restater) date() {
	claim := &r.claim
	from, to := calendarDay(claim.Value, claim.Kind), calendarDay(r.source.Value, r.source.Kind)
	if claim.Kind == Year && claim.Precision > 1 {
		to.year -= to.year % 10
	}
	r.put(claim.Start, claim.Start, "")
	// A day that the source does not state would be wrong in the new month.
	if from.day > 0 && to.day == 0 && to.month > 0 || r.source.Precision > 1 && claim.Precision == 1 {
		r.copySource()
		return
	}
	s := r.text[:claim.End]
	if _, numeric := numericDate(s, claim.Start); numeric {
		r.numericDate(from, to)
		return
	}
	for i := claim.Start; i < len(s); {
		key, end := keywordAt(s, i)
		digits := skipDigits(s, i)
		switch {
		case key.class == monthWord && to.month > 0:
			r.put(i, end, likeName(s[i:end], monthNames[to.month-1]))
		case digits > i && (digits-i == 4 || claim.Kind == Year):
			if end = digits; to.year > 0 {
				r.put(i, end, fmt.Sprintf("%04d", to.year)[4-(digits-i):])
			}
		case digits > i && to.day > 0:
			if end = digits + len(wordAt(s, digits)); ordinalEndings.has(s[digits:end]) {
				r.put(i, end, ordinalLike(s[i:end], to.day))
			} else {
				end = digits
				r.put(i, end, strconv.Itoa(to.day))
			}
		case (key.class == ordinalWord || key.class == cardinalWord) && to.day > 0:
			end = i + strings.IndexByte(s[i:]+" ", ' ')
			r.put(i, end, ordinalLike(s[i:end], to.day))
		}
		i = max(i+1, end, digits)
	}
}

func (r *restater) numericDate(from, to day) {
	s := r.text[:r.claim.End]
	first, end := smallNumber(s, r.claim.Start, 4)
	parts := [...]int{to.day, to.month, to.year}
	if end-r.claim.Start == 4 {
		parts = [...]int{to.year, to.month, to.day}
	} else if first == from.month && (first != from.day || s[end] == '/') {
		parts = [...]int{to.month, to.day, to.year}
	}
	width := 1
	if end-r.claim.Start == 4 || s[r.claim.Start] == '0' || strings.Contains(r.written(), s[end:end+1]+"0") {
		width = 2
	}
	i := r.claim.Start
	for _, part := range parts {
		end := skipDigits(s, i)
		if part > 99 && end-i == 2 {
			r.put(i, end, fmt.Sprintf("%02d", part%100))
		} else if part > 0 {
			r.put(i, end, fmt.Sprintf("%0*d", width, part))
		}
		i = end + 1
	}
}
