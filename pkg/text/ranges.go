package text

import "strings"

var hedgesBefore = [...]struct {
	words string
	hedge Hedge
}{
	{"no more than", UpTo}, {"not more than", UpTo}, {"no less than", AtLeast}, {"no fewer than", AtLeast},
	{"not less than", AtLeast}, {"just under", Nearly}, {"just over", Over}, {"well over", Over},
	{"about", About}, {"around", About}, {"approximately", About}, {"approx.", About}, {"approx", About},
	{"roughly", About}, {"some", About}, {"circa", About}, {"estimated", About}, {"close to", About}, {"~", About}, {"≈", About},
	{"nearly", Nearly}, {"almost", Nearly},
	{"more than", Over}, {"over", Over}, {"above", Over}, {"greater than", Over}, {"higher than", Over},
	{"longer than", Over}, {"older than", Over}, {"larger than", Over}, {"taller than", Over}, {"heavier than", Over},
	{"in excess of", Over}, {"exceeding", Over}, {"exceeds", Over}, {"upwards of", Over},
	{"less than", Under}, {"fewer than", Under}, {"under", Under}, {"below", Under}, {"lower than", Under},
	{"shorter than", Under}, {"younger than", Under}, {"smaller than", Under}, {"lighter than", Under}, {"<", Under},
	{"at least", AtLeast}, {"minimum of", AtLeast}, {"≥", AtLeast},
	{"up to", UpTo}, {"at most", UpTo}, {"maximum of", UpTo}, {"as many as", UpTo}, {"as much as", UpTo}, {"≤", UpTo},
}

var hedgesAfter = [...]struct {
	words string
	hedge Hedge
}{
	{" or more", AtLeast}, {" or over", AtLeast}, {" or older", AtLeast}, {" and over", AtLeast}, {" and above", AtLeast},
	{" or less", UpTo}, {" or fewer", UpTo}, {" or under", UpTo}, {" and under", UpTo}, {" or so", About},
}

func (q *Quantity) readHedge(s string) {
	q.hedgeStart = q.Start
	if q.Kind > Duration || q.Kind == Ordinal {
		return
	}
	before := strings.TrimRight(s[max(0, q.Start-longestWord):q.Start], " *")
	end, last := max(0, q.Start-longestWord)+len(before), at(before, len(before)-1)
	for _, h := range &hedgesBefore {
		start := end - len(h.words)
		if h.words[len(h.words)-1]|0x20 == last|0x20 && start >= 0 && hasPrefixFold(s, start, h.words) && !isLetter(at(s, start-1)) {
			q.Hedge, q.hedgeStart = h.hedge, start
			return
		}
	}
	if at(s, q.NumberEnd) == '+' {
		q.Hedge = AtLeast
	}
	for _, h := range &hedgesAfter {
		if hasPrefixFold(s, q.End, h.words) && !isLetter(at(s, q.End+len(h.words))) {
			q.Hedge = h.hedge
		}
	}
}

// join lets two neighbouring quantities share what is written only once.
func join(s string, a, b *Quantity) {
	if b.Start-a.End > len(" through ") {
		return
	}
	switch gap := strings.Trim(s[a.End:b.Start], " *"); gap {
	case "-", "–", "—", "--", "to", "until", "till", "through", "- to":
		joinRange(a, b, gap != "to")
		orderRange(a, b)
	case "or", "x", "×":
		joinRange(a, b, gap != "or")
	case "/":
		if a.Kind == Year {
			joinRange(a, b, true)
		}
	case "and":
		switch {
		case strings.EqualFold(wordBefore(s, a.Start-1), "between"):
			joinRange(a, b, false)
			orderRange(a, b)
		case a.Kind == Date || b.Kind == Date:
			next := wordAt(s, nextWord(s, b.End))
			joinDays(a, b, next == "" || openWords.has(next))
		default:
			joinParts(a, b)
		}
	case "":
		joinParts(a, b)
	}
}

// joinParts gives both parts of "1 hour 30 minutes" their sum as a second reading.
func joinParts(a, b *Quantity) {
	if a.Unit == "hour" && b.Unit == "m" && b.unitAt.Start == b.NumberEnd {
		b.setUnit(unitNamed("minute"), b.unitAt)
	}
	if a.unit == nil || b.unit == nil || a.unit.dimension != b.unit.dimension || b.Value*b.unit.factor >= a.unit.factor || a.unit == b.unit {
		return
	}
	sum := a.Value*a.unit.factor + b.Value*b.unit.factor
	a.other, b.other = tidy(sum/a.unit.factor), tidy(sum/b.unit.factor)
}

func joinRange(a, b *Quantity, dashed bool) {
	bare := a.Kind == Number || a.Kind == Year && b.unit != nil && a.Value < b.Value && b.Value < 2*a.Value
	if b.scale > 1 && a.scale == 1 && (bare || a.Kind == Money) && a.Value*b.scale < b.Value {
		a.multiply(b.scale)
	}
	switch {
	case bare && b.unit != nil && b.unitAt.Start >= b.NumberEnd:
		a.setUnit(b.unit, Range{})
		a.Loose, a.sharesUnit, b.sharesUnit = false, true, true
	case a.Kind == Money && b.Kind == Number && b.Value > a.Value && (dashed || b.scale > 1):
		b.setUnit(a.unit, Range{})
		a.sharesUnit, b.sharesUnit = true, true
	case b.Kind == Clock:
		joinClocks(a, b)
	case a.Kind == Year && b.Kind == Number && dashed && b.End-b.Start == 2:
		if year := a.Value - float64(int(a.Value)%100) + b.Value; year > a.Value {
			b.Kind, b.Value = Year, year
		}
	default:
		joinDays(a, b, dashed)
	}
	if b.Hedge == Exact && a.Hedge == About {
		b.Hedge = About
	}
}

// orderRange notes the width of a rising range of amounts. "From 10 to 15" may be a change and "2-3" a
// score, but to take either for a range costs only an edit.
func orderRange(a, b *Quantity) {
	if a.Kind <= Duration && a.Kind == b.Kind && a.unit == b.unit && a.Value < b.Value {
		a.rangeTo, b.rangeTo = b.Value-a.Value, a.Value-b.Value
	}
}

// joinClocks reads the start of "9 to 5 pm" as the last such hour before the end.
func joinClocks(a, b *Quantity) {
	if a.Kind == Number && a.Precision == 1 && a.Value >= 1 && a.Value <= 12 {
		a.Kind, a.Value = Clock, float64(int(a.Value)%12*60)
		a.other = a.Value + noon
	}
	if a.Kind != Clock || a.other == 0 || b.other != 0 {
		return
	}
	if a.other < b.Value && b.unitAt.End > 0 || a.Value > b.Value && b.unitAt.End > 0 {
		a.Value = a.other
	}
	a.other = 0
}

// joinDays completes "12-15 May" and "May 12-15".
func joinDays(a, b *Quantity, dashed bool) {
	isDay := func(q *Quantity) bool {
		return q.Kind <= Ordinal && !q.spelled && q.Precision == 1 && q.Value >= 1 && q.Value <= 31
	}
	if d := dayOf(b.Value); b.Kind == Date && isDay(a) && int(a.Value) < d.day {
		a.Kind, a.Value = Date, day{d.year, d.month, int(a.Value)}.value()
	} else if d := dayOf(a.Value); a.Kind == Date && isDay(b) && dashed && d.day > 0 && int(b.Value) > d.day {
		b.Kind, b.Value = Date, day{d.year, d.month, int(b.Value)}.value()
	}
}
