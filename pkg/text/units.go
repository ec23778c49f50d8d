package text

import "strings"

// unit converts to the base unit of its dimension: base = value*factor + offset.
type unit struct {
	name           string
	kind           Kind
	dimension      string
	factor, offset float64
	// customary marks units whose conversions people round, such as miles and months.
	customary bool
	// symbols match in their own case, and words in any. The first two words are singular and plural.
	symbols, words string
}

func metric(dimension, name string, factor float64, symbols, words string) unit {
	return unit{name: name, kind: Measure, dimension: dimension, factor: factor, symbols: symbols, words: words}
}

func customary(dimension, name string, factor float64, symbols, words string) unit {
	u := metric(dimension, name, factor, symbols, words)
	u.customary = true
	return u
}

func period(name string, seconds float64, symbols, words string) unit {
	return unit{
		name: name, kind: Duration, dimension: "time", factor: seconds, customary: seconds >= secondsInYear/12,
		symbols: symbols, words: name + "," + name + "s," + words,
	}
}

func currency(name, symbols, words string) unit {
	return unit{name: name, kind: Money, dimension: name, factor: 1, symbols: name + "," + symbols, words: words}
}

const (
	secondsInDay  = 24 * 60 * 60
	secondsInYear = 365.25 * secondsInDay
	// smallChange is the dimension of cents and pence, which are a hundredth of whatever currency they meet.
	smallChange = "cent"
)

var units = []unit{
	{name: "%", kind: Percent, dimension: "%", factor: 1, symbols: "%,％", words: "percent,percent,per cent,pct,percentage point,percentage points"},
	{name: "bp", kind: Percent, dimension: "%", factor: 0.01, symbols: "bp,bps", words: "basis point,basis points"},

	currency("USD", "$,US$,usd", "dollar,dollars,us dollars,bucks"),
	currency("EUR", "€,eur", "euro,euros"),
	currency("GBP", "£,gbp", "pound sterling,pounds sterling"),
	currency("JPY", "¥,円", "yen,yen"),
	currency("CNY", "元,RMB", "yuan,yuan"),
	currency("INR", "₹,Rs", "rupee,rupees"),
	currency("KRW", "₩", ""),
	currency("CHF", "", "franc,francs,swiss francs"),
	currency("CAD", "C$,CA$", "canadian dollar,canadian dollars"),
	currency("AUD", "A$,AU$", "australian dollar,australian dollars"),
	currency("kr", "SEK,NOK,DKK", "krone,kroner,krona,kronor"),
	currency("PLN", "zł", "zloty,zlotys"),
	{name: "cent", kind: Money, dimension: smallChange, factor: 0.01, symbols: "¢,p", words: "cent,cents,penny,pence"},

	period("millisecond", 0.001, "ms", ""),
	period("second", 1, "s", "sec,secs"),
	period("minute", 60, "", "min,mins"),
	period("hour", 3600, "h", "hr,hrs"),
	period("day", secondsInDay, "", ""),
	period("week", 7*secondsInDay, "", "wk,wks"),
	period("fortnight", 14*secondsInDay, "", ""),
	period("month", secondsInYear/12, "", ""),
	period("year", secondsInYear, "", "yr,yrs"),
	period("decade", 10*secondsInYear, "", ""),
	period("century", 100*secondsInYear, "", "centuries"),

	metric("mass", "µg", 1e-6, "µg,μg,ug", "microgram,micrograms,mcg"),
	metric("mass", "mg", 1e-3, "mg", "milligram,milligrams"),
	metric("mass", "g", 1, "g", "gram,grams,gramme,grammes"),
	metric("mass", "kg", 1e3, "kg,Kg,KG", "kilogram,kilograms,kilo,kilos,kgs"),
	metric("mass", "t", 1e6, "t", "tonne,tonnes,ton,tons,metric tons"),
	customary("mass", "oz", 28.3495, "oz", "ounce,ounces"),
	customary("mass", "lb", 453.592, "lb,lbs", "pound,pounds"),

	metric("length", "nm", 1e-9, "nm", "nanometre,nanometres,nanometer,nanometers"),
	metric("length", "mm", 1e-3, "mm", "millimetre,millimetres,millimeter,millimeters"),
	metric("length", "cm", 1e-2, "cm", "centimetre,centimetres,centimeter,centimeters"),
	metric("length", "m", 1, "m", "metre,metres,meter,meters"),
	metric("length", "km", 1e3, "km,KM,Km", "kilometre,kilometres,kilometer,kilometers,kms"),
	customary("length", "in", 0.0254, "in,ins,″", "inch,inches"),
	customary("length", "ft", 0.3048, "ft", "foot,feet"),
	customary("length", "yd", 0.9144, "yd,yds", "yard,yards"),
	customary("length", "mi", 1609.344, "mi", "mile,miles"),

	metric("area", "m²", 1, "m²,m2,sqm,sq m", "square metre,square metres,square meter,square meters"),
	metric("area", "ha", 1e4, "ha", "hectare,hectares"),
	metric("area", "km²", 1e6, "km²,km2,sq km", "square kilometre,square kilometres,square kilometer,square kilometers"),
	customary("area", "ft²", 0.092903, "ft²,sqft,sq ft", "square foot,square feet"),
	customary("area", "acre", 4046.86, "", "acre,acres"),
	customary("area", "mi²", 2589988, "mi²,sq mi", "square mile,square miles"),

	metric("volume", "ml", 1e-3, "ml,mL,cc", "millilitre,millilitres,milliliter,milliliters"),
	metric("volume", "cl", 1e-2, "cl", "centilitre,centilitres"),
	metric("volume", "l", 1, "l,L", "litre,litres,liter,liters"),
	metric("volume", "m³", 1e3, "m³,m3", "cubic metre,cubic metres,cubic meter,cubic meters"),
	customary("volume", "tsp", 0.00492892, "tsp", "teaspoon,teaspoons"),
	customary("volume", "tbsp", 0.01478676, "tbsp,Tbsp", "tablespoon,tablespoons"),
	customary("volume", "fl oz", 0.02957352, "fl oz", "fluid ounce,fluid ounces"),
	customary("volume", "cup", 0.23658816, "", "cup,cups"),
	customary("volume", "pint", 0.47317632, "", "pint,pints"),
	customary("volume", "quart", 0.94635264, "qt", "quart,quarts"),
	customary("volume", "gal", 3.78541056, "gal", "gallon,gallons"),

	metric("speed", "km/h", 1, "km/h,kph,kmh", "kilometre per hour,kilometres per hour,kilometers per hour,km per hour"),
	metric("speed", "m/s", 3.6, "m/s", "metre per second,metres per second,meters per second"),
	customary("speed", "mph", 1.609344, "mph,MPH", "mile per hour,miles per hour,miles an hour"),
	customary("speed", "kn", 1.852, "", "knot,knots"),

	metric("temperature", "°C", 1, "°C,° C,ºC,℃,C", "degree celsius,degrees celsius,degrees c,celsius,degrees centigrade"),
	{name: "°F", kind: Measure, dimension: "temperature", factor: 5. / 9, offset: -160. / 9, customary: true, symbols: "°F,° F,ºF,℉,F", words: "degree fahrenheit,degrees fahrenheit,degrees f,fahrenheit"},
	metric("degree", "°", 1, "°,º", "degree,degrees"),

	customary("data", "kB", 1e3, "kB,KB,kb,KiB", "kilobyte,kilobytes"),
	customary("data", "MB", 1e6, "MB,mb,MiB", "megabyte,megabytes"),
	customary("data", "GB", 1e9, "GB,gb,Gb,GiB", "gigabyte,gigabytes"),
	customary("data", "TB", 1e12, "TB,tb,TiB", "terabyte,terabytes"),
	metric("bandwidth", "kbps", 1e3, "kbps,Kbps,kbit/s", ""),
	metric("bandwidth", "Mbps", 1e6, "Mbps,mbps,Mbit/s", "megabit,megabits"),
	metric("bandwidth", "Gbps", 1e9, "Gbps,gbps,Gbit/s", "gigabit,gigabits"),

	metric("power", "W", 1, "W", "watt,watts"),
	metric("power", "kW", 1e3, "kW,kw", "kilowatt,kilowatts"),
	metric("power", "MW", 1e6, "MW", "megawatt,megawatts"),
	metric("power", "GW", 1e9, "GW", "gigawatt,gigawatts"),
	customary("power", "hp", 745.7, "hp,bhp", "horsepower,horsepower"),
	metric("energy", "Wh", 1, "Wh", "watt-hour,watt-hours,watt hours"),
	metric("energy", "kWh", 1e3, "kWh,kwh", "kilowatt-hour,kilowatt-hours,kilowatt hours"),
	metric("energy", "MWh", 1e6, "MWh", "megawatt-hour,megawatt-hours,megawatt hours"),
	metric("energy", "GWh", 1e9, "GWh", "gigawatt-hour,gigawatt-hours,gigawatt hours"),
	metric("food energy", "kcal", 1, "kcal,cal", "calorie,calories,kilocalories"),
	metric("voltage", "V", 1, "V", "volt,volts"),
	metric("voltage", "kV", 1e3, "kV", "kilovolt,kilovolts"),
	metric("current", "mA", 1e-3, "mA", "milliamp,milliamps"),
	metric("current", "A", 1, "", "amp,amps,ampere,amperes"),
	metric("charge", "mAh", 1e-3, "mAh,mah", ""),
	metric("charge", "Ah", 1, "Ah", ""),
	metric("frequency", "Hz", 1, "Hz,hz", "hertz,hertz"),
	metric("frequency", "kHz", 1e3, "kHz,khz", "kilohertz,kilohertz"),
	metric("frequency", "MHz", 1e6, "MHz,mhz", "megahertz,megahertz"),
	metric("frequency", "GHz", 1e9, "GHz,ghz", "gigahertz,gigahertz"),
	metric("pressure", "kPa", 1, "kPa", ""),
	metric("pressure", "bar", 100, "bar", ""),
	customary("pressure", "psi", 6.89476, "psi,PSI", ""),
	customary("pressure", "mmHg", 0.133322, "mmHg,mm Hg", ""),
	metric("loudness", "dB", 1, "dB", "decibel,decibels"),
	metric("dose", "IU", 1, "IU", "international unit,international units"),
}

var (
	unitSymbols, unitWords   = indexUnits()
	symbolShapes, unitShapes = shapesOf(unitSymbols), shapesOf(unitWords)
)

func indexUnits() (symbols, words map[string]*unit) {
	symbols, words = map[string]*unit{}, map[string]*unit{}
	for i := range units {
		for symbol := range strings.SplitSeq(units[i].symbols, ",") {
			symbols[symbol] = &units[i]
		}
		for word := range strings.SplitSeq(units[i].words, ",") {
			words[word] = &units[i]
		}
	}
	delete(symbols, "")
	delete(words, "")
	return symbols, words
}

func unitNamed(name string) *unit {
	if symbolShapes.fit(name) && unitSymbols[name] != nil {
		return unitSymbols[name]
	}
	if !unitShapes.fit(name) {
		return nil
	}
	u, _ := lookup(unitWords, name)
	return u
}

var (
	// gluedOnly are symbols that mean something else after a space.
	gluedOnly = newWordSet("in s p t")
	// beforeDecade come before "30s" where that is no number of seconds.
	beforeDecade = newWordSet("the his her their my your early late mid")
	// periodAdjectives may stand between a number and its period, as in "5 working days".
	periodAdjectives = newWordSet("business working calendar full more consecutive straight whole extra additional further")
)

// unitAt reads the longest name of a unit at i.
func unitAt(s string, i int) (found *unit, end int) {
	const longestName = 4 // tokens, as in "miles", "per", "hour"
	next := i
	for range longestName {
		if next > i && strings.IndexByte(" /-", at(s, next)) >= 0 {
			next++
		}
		if word := wordAt(s, next); word != "" && !isCJK(firstRune(word)) {
			next += len(word)
		} else if _, n := runeAt(s, next); n > 0 {
			next += n
		}
		if u := unitNamed(s[i:next]); u != nil && (!isLetter(at(s, next)) || !isLetter(s[next-1]) && s[i:next] != "°") {
			found, end = u, next
		}
	}
	return found, end
}

// readUnit reads the unit after the number.
func (q *Quantity) readUnit(s string) {
	start := q.End
	if at(s, start) == '+' {
		start++
	}
	start = skipGap(s, start)
	adjective := wordAt(s, start)
	if periodAdjectives.has(adjective) {
		start = skipGap(s, start+len(adjective))
	}
	u, end := unitAt(s, start)
	if u == nil || periodAdjectives.has(adjective) && u.kind != Duration {
		return
	}
	name, after := s[start:end], at(s, end)
	switch {
	case start > q.End && (gluedOnly.has(name) || isDigit(after) || len(name) == 1 && (after == '-' || after == '.' && isLetter(at(s, end+1)))):
	case u.kind == Money && (isDigit(after) || after == '.' && isDigit(at(s, end+1))):
	case len(name) == 1 && start > q.End && after == ' ' && isUpper(at(s, end+1)) && isUpper(name[0]):
	case name == "s" && (at(s, q.Start-1) == '-' && isLetter(at(s, q.Start-2)) || beforeDecade.has(wordBefore(s, q.Start-1))):
	case name == "p" && q.Value >= 240:
	case q.spelled && len(name) == 1 && name != "%":
	case q.Precision == 1 && q.Value >= 1900 && q.Value <= 2100 && q.End-q.Start == 4 && (isUpper(at(name, 0)) && isLower(at(name, 1)) && len(name) > 3 || name == "calendar year"):
	default:
		q.setUnit(u, Range{start, end})
		q.End = end
	}
}

func (q *Quantity) setUnit(u *unit, where Range) {
	q.Kind, q.Unit, q.unit, q.unitAt = u.kind, u.name, u, where
}

// currencyBefore reads the sign or code of a currency that ends at i, or one space before it.
func currencyBefore(s string, i int) (Range, *unit) {
	if r, n := runeBefore(s, i); r == ' ' || r == '\u00A0' {
		i -= n
	}
	start := i
	if r, n := runeBefore(s, i); strings.ContainsRune("$€£¥₹₩", r) {
		start -= n
	}
	for _, from := range [...]int{start - len(wordBefore(s, start)), start} {
		if u := unitSymbols[s[from:i]]; u != nil && u.kind == Money && u.dimension != smallChange && !isCJK(firstRune(s[from:])) {
			return Range{from, i}, u
		}
	}
	return Range{}, nil
}
