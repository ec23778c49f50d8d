package text

import (
	"math"
	"strconv"
	"strings"
)

// Restate returns the smallest edit of claimText that gives claim the value of source, in the claim's
// own format: "45 days" becomes "30 days", and "4 pm" against "14:00" becomes "2 pm". It keeps plurals,
// "a" and "an" and hedges right, and leaves markdown alone. The quantities must come from the two texts.
//
// Where changing one end would spoil a range, the edit is empty: it replaces nothing by nothing.
func Restate(claimText string, claim Quantity, sourceText string, source Quantity) (start, end int, replacement string) {
	if spoilsRange(&claim, &source) {
		return claim.Start, claim.Start, ""
	}
	r := restater{text: claimText, claim: claim, sourceText: sourceText, source: source}
	switch {
	case claim.Kind == Clock && source.Kind == Clock:
		r.clock()
	case claim.Kind == Weekday && source.Kind == Weekday:
		r.put(claim.Start, claim.End, likeName(r.written(), weekdayNames[int(source.Value)-1]))
	case claim.onCalendar() && source.onCalendar() && claim.Kind != Weekday && source.Kind != Weekday:
		r.date()
	case claim.Kind == Ordinal && source.Kind <= Ordinal:
		r.put(claim.Start, claim.End, ordinalLike(r.written(), int(source.Value)))
	case claim.Kind <= Duration && source.Kind <= Duration && claim.Kind != Ordinal:
		r.amount()
	default:
		r.copySource()
	}
	r.article()
	return r.start, r.end, r.replacement
}

// spoilsRange reports whether source's value would change the unit of claim's other end, or reach that end.
// The latter is no harm if source is the same end of a range, whose other end can be restated too.
func spoilsRange(claim, source *Quantity) bool {
	if unitsDiffer(claim, source) {
		return claim.sharesUnit
	}
	return claim.rangeTo != 0 && claim.rangeTo*source.rangeTo <= 0 && (source.Value-claim.Value)/claim.rangeTo >= 1
}

func unitsDiffer(a, b *Quantity) bool {
	return a.unit != nil && b.unit != nil && a.unit != b.unit && !mayMean(a.unit, b.unit) && !mayMean(b.unit, a.unit)
}

// restater grows one edit out of changes to neighbouring words.
type restater struct {
	text, sourceText string
	claim, source    Quantity

	started     bool
	start, end  int
	replacement string
}

func (r *restater) written() string { return r.text[r.claim.Start:r.claim.End] }

func (r *restater) copySource() {
	r.put(r.claim.Start, r.claim.End, r.sourceText[r.source.Start:r.source.End]+boldMarks(r.written()))
}

// boldMarks returns the marks in s that close or open emphasis.
func boldMarks(s string) string { return strings.Repeat("*", strings.Count(s, "*")) }

// put replaces [start, end), which lies before or after every earlier change.
func (r *restater) put(start, end int, replacement string) {
	switch {
	case !r.started || r.text[r.start:r.end] == r.replacement:
		r.started, r.start, r.end, r.replacement = true, start, end, replacement
	case r.text[start:end] == replacement:
	case start >= r.end:
		r.end, r.replacement = end, r.replacement+r.text[r.end:start]+replacement
	case end <= r.start:
		r.start, r.replacement = start, replacement+r.text[end:r.start]+r.replacement
	}
}

func (r *restater) amount() {
	claim, source := &r.claim, &r.source
	value, ownUnit := source.Value, claim.unitAt.End > 0
	newUnit := unitsDiffer(claim, source)
	switch {
	case newUnit && (claim.unitAt.Start < claim.NumberStart || source.unitAt.Start < source.NumberStart) && source.unitAt.End > 0,
		value < 0 && claim.Value >= 0 && claim.Start < claim.NumberStart,
		claim.End > max(claim.NumberEnd, claim.unitAt.End) && claim.spelled,
		claim.fraction && claim.unit == nil && source.unit != nil:
		r.copySource()
		return
	}
	r.number(value)
	switch {
	case newUnit:
		r.put(claim.unitAt.Start, claim.unitAt.End, r.unitName(source.unit))
	case ownUnit && r.spelledUnit() && singular(source) != singular(claim):
		r.put(claim.unitAt.Start, claim.unitAt.End, r.unitName(claim.unit))
	case claim.unit == nil && (value == 1) != (claim.Value == 1):
		r.countedNoun(value)
	}
	r.hedge()
}

// singular reports whether the unit after a quantity is, as in "1 cup" and "3/4 cup".
func singular(q *Quantity) bool {
	return q.Value == 1 || q.fraction && !q.spelled && q.Value > 0 && q.Value < 1
}

func (r *restater) number(value float64) {
	claim, source := &r.claim, &r.source
	old, given := r.text[claim.NumberStart:claim.NumberEnd], r.sourceText[source.NumberStart:source.NumberEnd]
	if claim.Value < 0 && claim.Start < claim.NumberStart {
		// The sign stands before the currency.
		if value >= 0 {
			_, size := runeAt(r.text, claim.Start)
			r.put(claim.Start, claim.Start+max(size, len(wordAt(r.text, claim.Start))), "")
		}
		value = math.Abs(value)
	}
	scaled, whole := tidy(value/claim.scale), value == math.Trunc(value)
	switch {
	case value == claim.Value:
		r.put(claim.NumberStart, claim.NumberEnd, old)
	case len(given) > 2 && given[0] == '0' && skipDigits(given, 0) == len(given):
		r.put(claim.NumberStart, claim.NumberEnd, given+boldMarks(old))
	case claim.spelled && whole && value >= 0 && (value <= 12 || value < 100 && source.spelled) && old != "twice":
		r.put(claim.NumberStart, claim.NumberEnd, likeCase(old, spell(int(value), false)))
	case old == "twice":
		r.put(claim.NumberStart, claim.NumberEnd, strings.ToLower(given)+" times")
	case claim.scale > 1 && (claim.digitsEnd == claim.NumberEnd || scaled >= 1 && scaled < 1000 && same(scaled, math.Round(scaled*100)/100)):
		r.put(claim.NumberStart, claim.digitsEnd, r.digits(scaled))
	case value == source.Value && (source.scale > 1 && source.digitsEnd < source.NumberEnd || source.fraction && !source.spelled):
		r.put(claim.NumberStart, claim.NumberEnd, given+boldMarks(old))
	default:
		r.put(claim.NumberStart, claim.NumberEnd, r.digits(value)+boldMarks(old))
	}
}

// digits writes value with the claim's separators.
func (r *restater) digits(value float64) string {
	old := r.text[r.claim.NumberStart:r.claim.digitsEnd]
	places := -1
	if cents := value * 100; r.claim.Kind == Money && r.claim.scale == 1 && math.Abs(cents-math.Round(cents)) < 1e-6 &&
		(value != math.Trunc(value) || same(r.claim.Precision, 0.01)) {
		places = 2
	} else if r.claim.Precision < 1 && !r.claim.fraction && value == math.Trunc(value) && r.source.Precision < 1 {
		places = 1
	}
	if r.source.fraction {
		value = math.Round(value*100) / 100
	}
	whole, decimals, _ := strings.Cut(strconv.FormatFloat(math.Abs(value), 'f', places, 64), ".")
	point, thousands := ".", ","
	if mark := strings.LastIndexAny(old, ".,"); mark >= 0 && (old[mark] == ',') == (r.claim.Precision < r.claim.scale) {
		point, thousands = ",", "."
	}
	if ungrouped := len(old) > 3 && skipDigits(old, 0) > 3; !ungrouped {
		for i := len(whole) - 3; i > 0; i -= 3 {
			whole = whole[:i] + thousands + whole[i:]
		}
	}
	if value < 0 {
		whole = "-" + whole
	}
	if decimals == "" {
		return whole
	}
	return whole + point + decimals
}

func (r *restater) spelledUnit() bool {
	name := r.text[r.claim.unitAt.Start:r.claim.unitAt.End]
	return unitSymbols[name] == nil
}

// unitName writes u as a word or a symbol, whichever the claim uses.
func (r *restater) unitName(u *unit) string {
	where := r.claim.unitAt
	old, one := r.text[where.Start:where.End], singular(&r.source) || at(r.text, where.Start-1) == '-'
	given := r.sourceText[r.source.unitAt.Start:r.source.unitAt.End]
	words := strings.Split(u.words, ",")
	switch {
	case u == r.claim.unit && unitNamed(inflect(old, one)) == u:
		return inflect(old, one)
	case u == r.claim.unit && !strings.EqualFold(old, words[0]) && !strings.EqualFold(old, words[1]):
		return old
	case where.Start == r.claim.NumberEnd && (u.kind == Duration || u.name == "cent"):
		return " " + words[min(1, btoi(!one))]
	case u != r.claim.unit && u.kind != Duration && unitSymbols[given] == u && at(r.text, where.Start-1) == ' ':
		// The answer has no way of its own to write a unit that it did not use.
		return given
	case len(words) > 1 && (r.spelledUnit() || u.kind == Duration):
		if unitNamed(inflect(given, one)) == u && unitSymbols[given] == nil && len(given) > 4 {
			return inflect(given, one)
		}
		return words[btoi(!one)]
	case given != "" && (unitSymbols[given] == u || where.Start > r.claim.NumberEnd):
		return given
	}
	return u.name
}

func btoi(b bool) int {
	if b {
		return 1
	}
	return 0
}

// countedNoun makes the noun after a bare number singular or plural.
func (r *restater) countedNoun(value float64) {
	start := skipGap(r.text, r.claim.End)
	noun := wordAt(r.text, start)
	if openWords.has(noun) || starters.has(noun) || noun == "out" {
		return
	}
	if next := wordAt(r.text, nextWord(r.text, start+len(noun))); isLower(at(next, 0)) && !openWords.has(next) && !starters.has(next) &&
		(value != 1 || inflect(noun, true) == noun) && noun != "" {
		// The first word is an adjective.
		start, noun = start+len(noun)+1, next
	}
	if isLower(at(noun, 0)) && at(r.text, r.claim.End) != '-' {
		r.put(start, start+len(noun), inflect(noun, value == 1))
		r.verb(start+len(noun), value == 1)
	}
}

var verbForms = [...][2]string{{"is", "are"}, {"was", "were"}, {"has", "have"}, {"does", "do"}}

// verb suits the verb to a new count, where that is the subject: "there is one lift" and "two lifts are new".
func (r *restater) verb(nounEnd int, one bool) {
	lead := strings.Fields(strings.ToLower(strings.TrimRight(r.text[max(0, r.claim.Start-2*longestWord):r.claim.Start], "*")))
	if n := len(lead); n > 0 && (lead[n-1] == "only" || lead[n-1] == "just") {
		lead = lead[:n-1]
	}
	n := len(lead)
	for _, forms := range verbForms {
		old, suited := forms[btoi(one)], forms[btoi(!one)]
		switch start := skipGap(r.text, nounEnd); {
		case n >= 2 && lead[n-2] == "there" && lead[n-1] == old:
			if start = strings.LastIndex(r.text[:r.claim.Start], " "+old+" ") + 1; start > 0 {
				r.put(start, start+len(old), suited)
			}
		case (n == 0 || strings.ContainsAny(lead[n-1][len(lead[n-1])-1:], ".:;")) && wordAt(r.text, start) == old:
			r.put(start, start+len(old), suited)
		}
	}
}

// limited are the words after which "over" or "under" sets a limit, and so cannot be left out.
var limited = newWordSet(`orders purchases payments amounts balances transfers items bags parcels children kids adults people
	guests patients anyone anything those aged`)

// hedge drops a hedge that the source's exact value makes false: "over 500" does not become "over 64".
func (r *restater) hedge() {
	claim := &r.claim
	if claim.Hedge < Nearly || claim.Hedge > Under || r.source.Hedge != Exact || claim.hedgeStart == claim.Start {
		return
	}
	words := strings.TrimRight(r.text[claim.hedgeStart:claim.Start], "*")
	comparison := strings.Contains(words, "than") && !strings.HasPrefix(words, "more") && !strings.HasPrefix(words, "less") && !strings.HasPrefix(words, "fewer")
	if !comparison && !strings.HasPrefix(words, "exceed") && !limited.has(wordBefore(r.text, claim.hedgeStart-1)) {
		r.put(claim.hedgeStart, claim.hedgeStart+len(words), "")
	}
}

// article keeps "a" and "an" right, as in "an 8-day trial".
func (r *restater) article() {
	end := len(strings.TrimRight(r.text[:r.start], "*")) - 1
	if word := wordBefore(r.text, end); at(r.text, end) == ' ' && (strings.EqualFold(word, "a") || strings.EqualFold(word, "an")) {
		r.put(end-len(word), end, word[:1]+Article(r.replacement + r.text[r.end:min(len(r.text), r.end+longestWord)])[1:])
	}
}
