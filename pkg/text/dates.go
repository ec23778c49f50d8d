package text

import "strings"

// day is a date whose unknown parts are 0.
type day struct{ year, month, day int }

func (d day) value() float64 { return float64(d.year*10000 + d.month*100 + d.day) }

func dayOf(value float64) day {
	n := int(value)
	return day{n / 10000, n / 100 % 100, n % 100}
}

func (d day) valid() bool { return d.month >= 1 && d.month <= 12 && d.day >= 1 && d.day <= 31 }

// numericDate reads 2024-03-03, 2024/3/3, 03.04.2024 and 3/4/24. Where day and month could be
// either way round, both readings are kept.
func numericDate(s string, i int) (Quantity, bool) {
	a, first := smallNumber(s, i, 4)
	separator := at(s, first)
	if first == i || separator != '-' && separator != '/' && separator != '.' {
		return Quantity{}, false
	}
	b, second := smallNumber(s, first+1, 2)
	c, end := smallNumber(s, second+1, 4)
	if at(s, second) != separator || end == second+1 || at(s, end) == separator && isDigit(at(s, end+1)) && separator != '/' {
		return Quantity{}, false
	}
	if d := (day{a, b, c}); first-i == 4 {
		return plainQuantity(Date, i, end, d.value()), d.valid() && a >= 1000
	}
	switch digits := end - second - 1; {
	case digits == 2 && separator == '/':
		c = nearestYear(c)
	case digits != 4 || c < 1000 || c > 2200:
		return Quantity{}, false
	}
	likely, other := day{c, b, a}, day{c, a, b}
	if !likely.valid() || separator == '/' && other.valid() {
		likely, other = other, likely
	}
	q := plainQuantity(Date, i, end, likely.value())
	if other.valid() && separator != '.' {
		q.other = other.value()
	}
	return q, likely.valid()
}

func nearestYear(twoDigits int) int {
	if twoDigits < 50 {
		return 2000 + twoDigits
	}
	return 1900 + twoDigits
}

// dayNumber reads "12" or "12th".
func dayNumber(s string, i int) (value, end int) {
	value, end = smallNumber(s, i, 2)
	if ending := wordAt(s, end); ordinalEndings.has(ending) {
		end += len(ending)
	}
	if value < 1 || value > 31 || isAlnum(at(s, end)) || strings.IndexByte(".,:", at(s, end)) >= 0 && isDigit(at(s, end+1)) && yearAfter(s, end) == 0 {
		return 0, i
	}
	return value, end
}

func dayFirstDate(s string, i int) (Quantity, bool) {
	value, end := dayNumber(s, i)
	return dateAfterDay(s, i, end, value)
}

// dateAfterDay reads the month and year after a day that lies in [start, i).
func dateAfterDay(s string, start, i, value int) (Quantity, bool) {
	if hasPrefixFold(s, i, " of ") {
		i += len(" of")
	}
	i = skipGap(s, i)
	key, end := keywordAt(s, i)
	if value < 1 || value > 31 || key.class != monthWord {
		return Quantity{}, false
	}
	d := day{month: key.value, day: value}
	name := s[i:end]
	d.year, end = readYearOfDate(s, skipMonthDot(s, i, end), end)
	return plainQuantity(Date, start, end, d.value()), d.year > 0 || name != "may" && name != "mar" || at(s, end) != ' '
}

// skipMonthDot skips the dot of an abbreviated month that lies in [start, end).
func skipMonthDot(s string, start, end int) int {
	if abbreviations.has(s[start:end]) || strings.EqualFold(s[start:end], "mar") {
		return skipRun(s[:min(len(s), end+1)], end, '.')
	}
	return end
}

// yearAfter returns the start of the year that follows i in a date, or 0.
func yearAfter(s string, i int) int {
	for _, gap := range [...]string{", ", " , ", " of ", " ", ",", "-", "\u00A0", "\n"} {
		if !strings.HasPrefix(s[i:], gap) {
			continue
		}
		year, end := smallNumber(s, i+len(gap), 4)
		if year >= 1000 && year <= 2200 && !isLetter(at(s, end)) {
			return i + len(gap)
		}
	}
	return 0
}

// readYearOfDate reads the year that follows i. Without one, the date ends at otherwise.
func readYearOfDate(s string, i, otherwise int) (year, end int) {
	if start := yearAfter(s, i); start > 0 {
		return smallNumber(s, start, 4)
	}
	return 0, otherwise
}

var beforeMonth = newWordSet(`in of since until till from to through by last next this early late mid between and or before
	after during for every`)

// monthFirstDate reads "May 12, 1998", "May 1998" or a month alone, whose name lies in [start, end).
func monthFirstDate(s string, start, end, month int) (Quantity, bool) {
	name, d := s[start:end], day{month: month}
	i, last := skipMonthDot(s, start, end), end
	if dayStart := skipGap(s, i); dayStart > i {
		if hasPrefixFold(s, dayStart, "the ") && isUpper(name[0]) {
			dayStart += len("the ")
		}
		value, dayEnd := dayNumber(s, dayStart)
		if u, _ := unitAt(s, skipGap(s, dayEnd)); value > 0 && u == nil || value > 0 && u.kind == Measure && u.name == "in" {
			d.day, i, last = value, dayEnd, dayEnd
		}
	}
	if d.year, last = readYearOfDate(s, i, last); last > end {
		return plainQuantity(Date, start, last, d.value()), true
	}
	before := wordBefore(s, start-1)
	cued := beforeMonth.has(before)
	var sure bool
	switch {
	case name == "may":
		sure = before == "in" || before == "of" || before == "since" || before == "until"
	case name == "march" || name == "august":
		sure = cued && before != "to" && before != "and" && before != "this"
	case len(name) < len(monthNames[month-1]):
		sure = isUpper(name[0]) && (cued || inRange(s, start, end))
	case name == "May":
		sure = cued || inRange(s, start, end) || isLower(at(before, 0)) || at(s, start-2) == ',' || start == 0 && at(s, end) != ' '
	default:
		sure = cued || at(s, end) != ' ' || !isUpper(at(s, end+1))
	}
	return plainQuantity(Month, start, end, float64(month)), sure
}

// inRange reports whether a dash touches the word in [start, end).
func inRange(s string, start, end int) bool {
	before, _ := runeBefore(s, start)
	after, _ := runeAt(s, end)
	return (before == '-' || before == '–') && isUpper(at(wordBefore(s, start-len(string(before))), 0)) ||
		(after == '-' || after == '–') && isUpper(at(s, end+len(string(after))))
}

var beforeWeekday = newWordSet(`on to through thru every from until and`)

func weekdayAt(s string, start, end, value int) (Quantity, bool) {
	q, name := plainQuantity(Weekday, start, end, float64(value)), s[start:end]
	if len(name) >= len("monday") {
		return q, true
	}
	if !isUpper(name[0]) || name == "SAT" {
		return q, at(s, start-1) == '"' && at(s, end) == '"'
	}
	// "Sun", "Sat" and "Mon" are also words and names.
	next := skipAny(s, end, ".,: ")
	following, _ := keywordAt(s, next)
	return q, value > 1 && value < 6 || inRange(s, start, end) || beforeWeekday.has(wordBefore(s, start-1)) ||
		isDigit(at(s, next)) || at(s, end) == ':' || at(s, end) == '"' || following.class == weekdayWord ||
		following.class == monthWord || hasPrefixFold(s, next, "to ") || hasPrefixFold(s, next, "|")
}

const (
	noon         = 12 * 60
	minutesInDay = 24 * 60
)

// clockAt reads 14:00, 9:0, 14:00:05, 2 pm, 2.30pm and 5 o'clock.
func clockAt(s string, i int) (Quantity, bool) {
	hour, end := smallNumber(s, i, 2)
	if end == i || hour > 24 {
		return Quantity{}, false
	}
	mark := at(s, end)
	minute, after := smallNumber(s, end+1, 2)
	digits := after - end - 1
	if mark != ':' && mark != '.' || minute > 59 || digits != 2 && (digits != 1 || minute != 0 || mark != ':') {
		return clockAfterHour(s, i, end, hour, 0)
	}
	if _, seconds := smallNumber(s, after+1, 2); mark == ':' && at(s, after) == ':' && seconds == after+3 {
		after = seconds
	}
	if q, ok := clockAfterHour(s, i, after, hour, minute); ok || mark == '.' {
		return q, ok
	}
	q := plainQuantity(Clock, i, after, float64((hour*60+minute)%minutesInDay))
	if hour >= 1 && hour < 12 && s[i] != '0' && digits == 2 {
		q.other = q.Value + noon
	}
	return q, true
}

var dayParts = [...]struct {
	words string
	shift int
}{
	{"a.m.", 0}, {"p.m.", noon}, {"a.m", 0}, {"p.m", noon}, {"am", 0}, {"pm", noon}, {"a. m.", 0}, {"p. m.", noon},
	{"noon", noon}, {"midnight", 0},
	{"in the morning", 0}, {"in the afternoon", noon}, {"in the evening", noon}, {"o'clock", -1}, {"o’clock", -1},
}

// clockAfterHour reads the part of the day after a time that lies in [start, i).
func clockAfterHour(s string, start, i, hour, minute int) (Quantity, bool) {
	from := skipGap(s, i)
	for _, part := range dayParts {
		end := from + len(part.words)
		if hour > 23 || !hasPrefixFold(s, from, part.words) || isLetter(at(s, end)) {
			continue
		}
		q := plainQuantity(Clock, start, i, float64(hour*60+minute))
		q.End, q.unitAt = end, Range{from, end}
		if hour <= 12 && part.shift >= 0 {
			q.Value = float64(hour%12*60 + minute + part.shift)
		} else if hour < 12 {
			q.other = q.Value + noon
		}
		return q, true
	}
	return Quantity{}, false
}

// timeOfStamp reads the time of an ISO timestamp, and skips its fraction and zone.
func (sc *scanner) timeOfStamp(i int) int {
	q, ok := clockAt(sc.s, i)
	if !ok {
		return i
	}
	q.other = 0
	return skipAny(sc.s, sc.add(q), "0123456789.:+-Z")
}
