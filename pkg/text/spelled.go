package text

import "strings"

// keyword is a word that can start a quantity.
type keyword struct {
	class wordClass
	value int
}

type wordClass uint8

const (
	cardinalWord wordClass = iota + 1
	ordinalWord
	articleWord
	halfWord
	timesWord
	monthWord
	weekdayWord
	clockWord
	sourceWord
)

var (
	cardinalNames = strings.Fields(`zero one two three four five six seven eight nine ten eleven twelve thirteen
		fourteen fifteen sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety`)
	ordinalNames = strings.Fields(`zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh
		twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth thirtieth
		fortieth fiftieth sixtieth seventieth eightieth ninetieth`)
	monthNames   = strings.Fields(`January February March April May June July August September October November December`)
	weekdayNames = strings.Fields(`Monday Tuesday Wednesday Thursday Friday Saturday Sunday`)

	keywords = indexKeywords()
)

func indexKeywords() map[string]keyword {
	table := map[string]keyword{
		"a": {articleWord, 1}, "an": {articleWord, 1}, "half": {halfWord, 0}, "twice": {timesWord, 2},
		"noon": {clockWord, noon}, "midday": {clockWord, noon}, "midnight": {clockWord, 0},
		"sept": {monthWord, 9}, "tues": {weekdayWord, 2}, "thur": {weekdayWord, 4}, "thurs": {weekdayWord, 4},
	}
	for i := range cardinalNames {
		value := max(i, (i-18)*10)
		table[cardinalNames[i]], table[ordinalNames[i]] = keyword{cardinalWord, value}, keyword{ordinalWord, value}
	}
	for i, name := range monthNames {
		name = strings.ToLower(name)
		table[name], table[name[:3]] = keyword{monthWord, i + 1}, keyword{monthWord, i + 1}
	}
	for i, name := range weekdayNames {
		name = strings.ToLower(name)
		for _, spelling := range []string{name, name + "s", name[:3]} {
			table[spelling] = keyword{weekdayWord, i + 1}
		}
	}
	for word := range sourceWords.words {
		table[word] = keyword{class: sourceWord}
	}
	return table
}

var keywordShapes = shapesOf(keywords)

// keywordAt returns the keyword at i and its end. The class is 0 for any other word.
func keywordAt(s string, i int) (keyword, int) {
	word := wordAt(s, i)
	key, _ := lookup(keywords, word)
	return key, i + len(word)
}

// read reads the quantity that the keyword in [start, end) opens.
func (k keyword) read(s string, start, end int) (Quantity, bool) {
	switch k.class {
	case monthWord:
		return monthFirstDate(s, start, end, k.value)
	case weekdayWord:
		return weekdayAt(s, start, end, k.value)
	case clockWord:
		return plainQuantity(Clock, start, end, float64(k.value)), true
	case articleWord:
		return articleAt(s, start, end)
	case halfWord:
		return halfAt(s, start, end)
	case timesWord:
		q := spelledQuantity(start, end, float64(k.value))
		q.Loose = true
		return q, true
	default:
		return spelledAt(s, start)
	}
}

func spelledQuantity(start, end int, value float64) Quantity {
	q := plainQuantity(Number, start, end, value)
	q.spelled = true
	return q
}

// nextWord returns the start of the word that one space or hyphen joins to i, or len(s).
func nextWord(s string, i int) int {
	if c := at(s, i); c != ' ' && c != '-' {
		return len(s)
	}
	return i + 1
}

// spelledAt reads a number in words, such as "twelve hundred" or "twenty-first".
func spelledAt(s string, start int) (Quantity, bool) {
	q := spelledQuantity(start, start, 0)
	// room is the highest number that the next word may add to group.
	group, room, lastScale := 0., 99, 1e15
	for i := start; q.Kind == Number; i = nextWord(s, q.End) {
		if room == 99 && i > start && hasPrefixFold(s, i, "and ") {
			i += len("and ")
		}
		key, end := keywordAt(s, i)
		scale, scales := lookup(multipliers, s[i:end])
		scales = scales && end-i > 3 && room < 99 || scales && group >= 100 && scale >= 1000
		switch {
		case (key.class == cardinalWord || key.class == ordinalWord && (s[i:end] != "second" || i == start || at(s, end) != ' ' || s[i-1] == '-')) && key.value <= room:
			group, room, q.Precision = group+float64(key.value), -1, 1
			if key.value >= 20 {
				room = 9
			}
			if key.class == ordinalWord {
				q.Kind = Ordinal
			}
		case scales && scale < 1000 && group < 100:
			group, room, q.Precision = group*scale, 99, min(scale, 100)
		case scales && scale >= 1000 && scale < lastScale:
			q.Value, group, room, q.Precision, lastScale = q.Value+group*scale, 0, 99, scale, scale
		default:
			q.Value += group
			return q.finishSpelled(s)
		}
		q.End = end
	}
	q.Value += group
	q.NumberEnd, q.digitsEnd, q.Loose = q.End, q.End, q.Value <= 3
	if date, ok := dateAfterDay(s, start, q.End, int(q.Value)); ok {
		return date, true
	}
	// "per second" and "First," rank nothing.
	return q, at(s, q.End) != ',' && wordBefore(s, start-1) != "per" || q.Value > 5
}

var (
	beforePronounOne = newWordSet(`no the this that which any every each another some new other last next right wrong good best
		loved little big old only`)
	afterPronounOne = newWordSet(`of another who that which can could may might must should would will is was has had does
		in on at to for with from by and or but if as`)
)

// finishSpelled reads what may follow a number in words: a fraction, a clock's "pm" or a unit.
func (q Quantity) finishSpelled(s string) (Quantity, bool) {
	if hasPrefixFold(s, q.End, " and a half") || hasPrefixFold(s, q.End, "-and-a-half") {
		q.Value, q.Precision, q.End = q.Value+0.5, 0.1, q.End+len(" and a half")
	}
	q.readDenominator(s)
	q.NumberEnd, q.digitsEnd = q.End, q.End
	if clock, ok := clockAfterHour(s, q.Start, q.End, int(q.Value), 0); ok && !q.fraction {
		clock.spelled = true
		return clock, true
	}
	q.readUnit(s)
	if q.Value != 1 {
		return q, true
	}
	before, next := wordBefore(s, q.Start-1), wordAt(s, nextWord(s, q.End))
	if q.Kind != Number {
		q.Loose = q.Unit == "day" && !openWords.has(before)
		return q, true
	}
	q.Loose = true
	if after, _ := keywordAt(s, q.End+len(next)+2); (next == "to" || next == "or" || before == "between") && after.class == cardinalWord {
		return q, true
	}
	return q, next != "" && !afterPronounOne.has(next) && (!beforePronounOne.has(before) || before == "only")
}

// readDenominator reads the second word of "two thirds" or "a quarter".
func (q *Quantity) readDenominator(s string) {
	i := nextWord(s, q.End)
	word := wordAt(s, i)
	name := strings.TrimSuffix(word, "s")
	key, _ := lookup(keywords, name)
	parts := float64(key.value)
	switch {
	case name == "half":
		parts = 2
	case name == "quarter":
		parts = 4
	case key.class != ordinalWord || parts < 3 || parts > 10:
		return
	}
	end := i + len(word)
	// "a third option" and "three quarters in a row" are no fractions.
	alone := at(s, end) != ' ' && at(s, end) != '-' || hasPrefixFold(s, end, " of ")
	if q.Value < parts && (alone || s[i-1] == '-' || name == "half" || word != name && name != "quarter") {
		q.Value, q.Precision, q.End, q.fraction = q.Value/parts, 0.01, end, true
	}
}

var beforeRate = newWordSet(`once twice times`)

// articleAt reads "a" as one in "a dozen", "a third of" and "an hour", but not in "$5 a day".
func articleAt(s string, start, end int) (Quantity, bool) {
	if at(s, end) != ' ' {
		return Quantity{}, false
	}
	q := spelledQuantity(start, end, 1)
	word := wordAt(s, end+1)
	if scale, ok := lookup(multipliers, word); ok {
		q.Value, q.Precision, q.End = scale, scale, end+1+len(word)
		if key, _ := keywordAt(s, q.End+len(" and ")); hasPrefixFold(s, q.End, " and ") && key.class == cardinalWord {
			rest, _ := spelledAt(s, q.End+len(" and "))
			q.Value, q.Precision, q.End = scale+rest.Value, 1, rest.NumberEnd
		}
		return q.finishSpelled(s)
	}
	if q.readDenominator(s); q.fraction {
		return q.finishSpelled(s)
	}
	u, _ := lookup(unitWords, word)
	if u == nil || u.kind != Duration || u.factor < 60 || beforeRate.has(wordBefore(s, start-1)) || followsNumber(s, start) {
		return q, false
	}
	q.readUnit(s)
	q.Loose = true
	if hasPrefixFold(s, q.End, " and a half") {
		q.Value, q.Precision, q.End, q.Loose = 1.5, 0.1, q.End+len(" and a half"), false
	}
	return q, true
}

// followsNumber reports whether one of the two words before i is a number.
func followsNumber(s string, i int) bool {
	word := wordBefore(s, i-1)
	if openWords.has(word) {
		return false
	}
	i -= len(word) + 1
	key, _ := lookup(keywords, wordBefore(s, i-1))
	return isDigit(at(s, i-1)) || isDigit(at(s, i-2)) || key.class == cardinalWord
}

var beforeHalfOfGame = newWordSet(`first second other the latter each either his her their`)

func halfAt(s string, start, end int) (Quantity, bool) {
	q := spelledQuantity(start, end, 0.5)
	q.Precision, q.fraction = 0.01, true
	if beforeHalfOfGame.has(wordBefore(s, start-1)) {
		return q, false
	}
	if key, articleEnd := keywordAt(s, nextWord(s, end)); key.class == articleWord {
		word := wordAt(s, nextWord(s, articleEnd))
		if scale, ok := lookup(multipliers, word); ok {
			q.Value, q.Precision, q.End, q.fraction = scale/2, scale/10, articleEnd+1+len(word), false
		} else if unitNamed(word) != nil {
			q.End = articleEnd
		}
	}
	q.NumberEnd, q.digitsEnd = q.End, q.End
	q.readUnit(s)
	q.Loose = q.Kind == Number && q.fraction
	return q, !q.Loose || at(s, end) != '-'
}
