package text

import (
	"math"
	"strconv"
	"strings"
)

// longestNumber is the length in bytes past which digits name something and count nothing.
const longestNumber = 24

// parseDecimal reads digits with at most one point. It returns 0 for anything else.
func parseDecimal(s string) float64 {
	if len(s) > 2*longestNumber || strings.Trim(s, "0123456789.") != "" {
		return 0
	}
	value, err := strconv.ParseFloat(s, 64)
	if err != nil {
		return 0
	}
	return value
}

// smallNumber reads a run of at most the given number of digits. It returns i for a longer run or none.
func smallNumber(s string, i, most int) (value, end int) {
	for end = i; isDigit(at(s, end)); end++ {
		if end-i == most {
			return 0, i
		}
		value = value*10 + int(s[end]-'0')
	}
	return value, end
}

// digitsAt reads the number at i, with its separators, decimals and fraction.
func digitsAt(s string, i int) Quantity {
	end := skipDigits(s, i)
	q := plainQuantity(Number, i, end, parseDecimal(s[i:end]))
	// Between bare commas, as in a row of CSV, a comma separates values.
	inRow := at(s, i-1) == ','
	separator, groups := "", 0
	if end > i && end-i <= 3 && s[i] != '0' {
		separator, groups, end = q.readThousands(s, end, inRow)
	}
	if mark := at(s, end); (mark == '.' || mark == ',' && !inRow) && string(mark) != separator {
		decimals := skipDigits(s, end+1)
		places := decimals - end - 1
		listed := mark == ',' && (at(s, decimals) == ',' && isAlnum(at(s, decimals+1)) || places > 2 && s[i] != '0' || end-i > 3 && groups == 0 && at(s, decimals) != ' ')
		if places > 0 && places <= longestNumber && !listed {
			q.Precision = math.Pow10(-places)
			q.Value = (q.Value*math.Pow10(places) + parseDecimal(s[end+1:decimals])) / math.Pow10(places)
			end, groups = decimals, 0
		}
	}
	if groups == 1 && separator == "." {
		q.Value, q.other, q.Precision = q.Value/1000, q.Value, 0.001
	} else if groups == 1 && separator == "," && s[end-1] != '0' {
		q.other = q.Value / 1000
	}
	if q.Precision == 1 && groups == 0 {
		end = q.readFraction(s, end)
	}
	if end == i {
		end = skipDigits(s, i+1)
	}
	q.End, q.NumberEnd, q.digitsEnd = end, end, end
	return q
}

// readThousands reads the groups of three digits from i.
func (q *Quantity) readThousands(s string, i int, inRow bool) (separator string, groups, end int) {
	for end = i; end-i < longestNumber; groups++ {
		mark := thousandsMark(s, end)
		if mark == "" || groups > 0 && mark != separator || mark == "," && inRow {
			break
		}
		group, next := smallNumber(s, end+len(mark), 3)
		digits := next - end - len(mark)
		_, after := smallNumber(s, next+1, 3)
		lakh := digits == 2 && mark == "," && at(s, next) == ',' && after == next+4
		if digits != 3 && !lakh {
			break
		}
		q.Value, separator, end = q.Value*math.Pow10(digits)+float64(group), mark, next
	}
	return separator, groups, end
}

func thousandsMark(s string, i int) string {
	// A plain space, also one that a tokeniser left after the comma, joins only what cannot stand alone.
	for _, mark := range [...]string{", 0", " 0", " , 0"} {
		if strings.HasPrefix(s[i:], mark) {
			return mark[:len(mark)-1]
		}
	}
	if at(s, i) == ' ' && isDigit(at(s, i+1)) {
		// Or it joins an amount with its currency after it, as in "12 500 euros".
		rest := s[:min(len(s), i+longestNumber)]
		if u, _ := unitAt(s, skipAny(rest, i, "0123456789, ")); u != nil && u.kind == Money && u.name != "USD" && u.name != "GBP" {
			return " "
		}
	}
	if r, n := runeAt(s, i); n > 0 && strings.ContainsRune(",.'’\u00A0\u2009\u202F", r) {
		return s[i : i+n]
	}
	return ""
}

func vulgarFraction(r rune) float64 {
	switch r {
	case '½':
		return 1. / 2
	case '⅓':
		return 1. / 3
	case '⅔':
		return 2. / 3
	case '¼':
		return 1. / 4
	case '¾':
		return 3. / 4
	case '⅛':
		return 1. / 8
	}
	return 0
}

// readFraction reads the rest of "3/4", "1 1/2" or "1½" after the digits that end at i.
func (q *Quantity) readFraction(s string, i int) int {
	if part, end := slashFraction(s, q.Start); end > q.Start {
		q.Value, q.Precision, q.fraction = part, 0.01, true
		return end
	}
	next := i
	if at(s, i) == ' ' {
		next++
	}
	part, end := slashFraction(s, next)
	if r, n := runeAt(s, next); vulgarFraction(r) > 0 {
		part, end = vulgarFraction(r), next+n
	}
	if part == 0 {
		return i
	}
	q.Value, q.Precision, q.fraction = q.Value+part, 0.01, true
	return end
}

// slashFraction reads the fractions of recipes and rulers. Others, such as 4/5, are more often scores.
func slashFraction(s string, i int) (value float64, end int) {
	top, slash := smallNumber(s, i, 2)
	if at(s, slash) != '/' {
		return 0, i
	}
	bottom, end := smallNumber(s, slash+1, 2)
	if top == 0 || top >= bottom || at(s, end) == '/' || bottom > 4 && bottom != 8 && bottom != 16 {
		return 0, i
	}
	return float64(top) / float64(bottom), end
}

var (
	multipliers = map[string]float64{
		"hundred": 100, "dozen": 12, "thousand": 1e3, "lakh": 1e5, "million": 1e6, "crore": 1e7, "billion": 1e9,
		"trillion": 1e12, "mn": 1e6, "mln": 1e6, "bn": 1e9, "bln": 1e9, "tn": 1e12,
	}
	// moneyMultipliers would be units or names without a currency.
	moneyMultipliers = map[string]float64{"k": 1e3, "m": 1e6, "mm": 1e6, "b": 1e9, "t": 1e12}
	ordinalEndings   = newWordSet("st nd rd th")
)

// skipGap skips what may stand between a number and its unit: a space or hyphen, and bold marks.
func skipGap(s string, i int) int {
	i = skipRun(s[:min(len(s), i+3)], i, '*')
	if strings.HasPrefix(s[i:], " - ") && isLower(at(s, i+3)) {
		return i + 3
	}
	if r, n := runeAt(s, i); r == '-' || r == '‑' || isSpace(r) {
		i += n
	}
	return i
}

// readSuffix reads the ordinal ending, multiplier and unit after the digits.
func (q *Quantity) readSuffix(s string) {
	glued := wordAt(s, q.End)
	if ordinalEndings.has(glued) {
		q.Kind, q.End = Ordinal, q.End+len(glued)
		q.NumberEnd = q.End
		return
	}
	if plural := skipAny(s, q.End, "'’"); wordAt(s, plural) == "s" && q.End-q.Start == 4 && s[q.End-1] == '0' && q.Value >= 1000 {
		q.Kind, q.Precision, q.End = Year, 10, plural+1
		return
	}
	next := skipGap(s, q.End)
	word := wordAt(s, next)
	scale, ok := lookup(multipliers, word)
	if _, money := currencyBefore(s, q.Start); !ok && (money != nil || glued == "k" || glued == "K" || glued == "M" || glued == "B" && q.Precision < 1) {
		scale, ok = lookup(moneyMultipliers, word)
		ok = ok && (glued != "" || at(s, next+len(word)) != '-')
	}
	if ok && !isDigit(at(s, next+len(word))) {
		q.multiply(scale)
		q.End, q.NumberEnd = next+len(word), next+len(word)
	}
	q.readUnit(s)
}

func (q *Quantity) multiply(scale float64) {
	q.Value, q.other, q.Precision, q.scale = tidy(q.Value*scale), tidy(q.other*scale), q.Precision*scale, scale
}

// tidy rounds away the noise of binary arithmetic.
func tidy(v float64) float64 {
	if math.Abs(v) > 1e6 {
		return math.Round(v*100) / 100
	}
	return math.Round(v*1e9) / 1e9
}

// readPrefix reads the currency and sign before the digits, going no further back than limit.
func (q *Quantity) readPrefix(s string, limit int) {
	if where, money := currencyBefore(s, q.Start); money != nil && where.Start >= limit {
		if q.Kind != Money {
			q.End = q.NumberEnd
		}
		// A currency that is spelled out says more than "$".
		if q.Kind != Money || money.name != "USD" {
			q.setUnit(money, where)
		}
		q.Start = where.Start
	}
	q.readSign(s, limit)
}

func (q *Quantity) readSign(s string, limit int) {
	sign, size := runeBefore(s, q.Start)
	start := q.Start - size
	switch {
	case sign == ' ' && wordBefore(s, start) == "minus":
		start -= len("minus")
	case sign != '-' && sign != '−', q.spelled:
		return
	case strings.IndexByte("\x00 (:=*|,[", at(s, start-1)) < 0:
		return
	}
	// After another quantity, the dash makes a range.
	if start < limit || limit > 0 && start-limit <= 1 && at(s, start-1) != ',' {
		return
	}
	if q.Start == q.NumberStart {
		q.NumberStart = start
	}
	q.Start, q.Value, q.other = start, -q.Value, -q.other
}

// timesSign reports whether the letter after q is the "x" of "3x" or "4x6".
func (q *Quantity) timesSign(s string) bool { return wordAt(s, q.End) == "x" }

var beforeYear = newWordSet(`in since until till by from the of year during early late mid before after its their his her`)

// readYear makes a year of four bare digits, unless they count something, as in "2000 people".
func (q *Quantity) readYear(s string) {
	if q.Kind != Number || q.End-q.Start != 4 || q.Value < 1000 || q.Value > 2100 || skipDigits(s, q.Start) != q.End {
		return
	}
	before, next := wordBefore(s, q.Start-1), wordAt(s, q.End+1)
	counts := at(s, q.End) == ' ' && len(next) > 3 && isLower(next[0]) && (next == "people" || strings.HasSuffix(next, "s"))
	if q.Value >= 1500 && (!counts || beforeYear.has(before)) || !counts && strings.EqualFold(before, "in") {
		q.Kind = Year
	}
}
