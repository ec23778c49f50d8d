package text_test

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"plumbline/pkg/text"
)

// describe writes each quantity as "text=kind value unit".
func describe(s string) string {
	var parts []string
	for _, q := range text.Quantities(s) {
		value := strconv.FormatFloat(q.Value, 'f', -1, 64)
		if q.Kind == text.Identifier {
			value = q.ID
		}
		parts = append(parts, strings.TrimSpace(fmt.Sprintf("%s=%s %s %s", s[q.Start:q.End], q.Kind, value, q.Unit)))
	}
	return strings.Join(parts, "; ")
}

func TestQuantities(t *testing.T) {
	for input, want := range map[string]string{
		"It seats 1,200 people":                       "1,200=number 1200",
		"1.349,50 € or €1,349.50":                     "1.349,50 €=amount 1349.5 EUR; €1,349.50=amount 1349.5 EUR",
		"4,5 cm and .5 l":                             "4,5 cm=measure 4.5 cm; .5 l=measure 0.5 l",
		"10 000 and 1,00,000":                         "10 000=number 10000; 1,00,000=number 100000",
		"R1,Aldport,35,120":                           "R1=identifier r1; 35=number 35; 120=number 120",
		"twelve hundred seats":                        "twelve hundred=number 1200",
		"two hundred and five thousand":               "two hundred and five thousand=number 205000",
		"a hundred and ten":                           "a hundred and ten=number 110",
		"a two-year warranty":                         "two-year=duration 2 year",
		"a dozen eggs":                                "a dozen=number 12",
		"half an hour":                                "half an hour=duration 0.5 hour",
		"two and a half days":                         "two and a half days=duration 2.5 day",
		"three quarters of them":                      "three quarters=number 0.75",
		"the twenty-first floor":                      "twenty-first=ordinal 21",
		"one of them, no one, this one":               "",
		"First, rest in the second half":              "second=ordinal 2",
		"$24 a month":                                 "$24=amount 24 USD",
		"8.5k, $3bn, £5m, 2 million":                  "8.5k=number 8500; $3bn=amount 3000000000 USD; £5m=amount 5000000 GBP; 2 million=number 2000000",
		"10-15 minutes":                               "10=duration 10 minute; 15 minutes=duration 15 minute",
		"$2-3 million":                                "$2=amount 2000000 USD; 3 million=amount 3000000 USD",
		"between one and two hours":                   "one=duration 1 hour; two hours=duration 2 hour",
		"9 to 5 pm":                                   "9=time 540; 5 pm=time 1020",
		"2-4 p.m.":                                    "2=time 840; 4 p.m.=time 960",
		`"Monday": "9:0-17:30"`:                       "Monday=weekday 1; 9:0=time 540; 17:30=time 1050",
		"noon, 12 am, 2.30pm":                         "noon=time 720; 12 am=time 0; 2.30pm=time 870",
		"on 12 May 1998":                              "12 May 1998=date 19980512",
		"Sept. 3rd, 2021 and May 1998":                "Sept. 3rd, 2021=date 20210903; May 1998=date 19980500",
		"the third of June":                           "third of June=date 603",
		"12-15 May":                                   "12=date 512; 15 May=date 515",
		"2024-03-03T14:05:00+01:00":                   "2024-03-03=date 20240303; 14:05:00=time 845",
		"25.12.2024":                                  "25.12.2024=date 20241225",
		"You may march in May":                        "May=month 5",
		"Mon-Fri under the Sun":                       "Mon=weekday 1; Fri=weekday 5",
		"in 2019-20 and the 1990s":                    "2019=year 2019; 20=year 2020; 1990s=year 1990",
		"It drew 2000 people":                         "2000=number 2000",
		"at -5 °C or 23°F":                            "-5 °C=measure -5 °C; 23°F=measure 23 °F",
		"1 1/2 cups and ¾ tsp":                        "1 1/2 cups=measure 1.5 cup; ¾ tsp=measure 0.75 tsp",
		"v2.3.1 of A-7731 on 5G":                      "v2.3.1=identifier 2.3.1; A-7731=identifier a7731; 5G=identifier 5g",
		"1 349,50 € in 2023/24":                       "1 349,50 €=amount 1349.5 EUR; 2023=year 2023; 24=year 2024",
		"1h 30m":                                      "1h=duration 1 hour; 30m=duration 30 minute",
		"5 working days":                              "5 working days=duration 5 day",
		"for **25** seconds":                          "25** seconds=duration 25 second",
		"40 square metres, 60 km/h":                   "40 square metres=measure 40 m²; 60 km/h=measure 60 km/h",
		"15 per cent, 3 in all":                       "15 per cent=percentage 15 %; 3=number 3",
		"入館料は800円です":                                  "800円=amount 800 JPY",
		"1. See passage 2 [3] at https://a.example/4": "",
		`"sizes": [38, 40]`:                           "38=number 38; 40=number 40",
	} {
		if got := describe(input); got != want {
			t.Errorf("%q:\n got %s\nwant %s", input, got, want)
		}
	}
}

func first(t *testing.T, s string) text.Quantity {
	t.Helper()
	found := text.Quantities(s)
	if len(found) == 0 {
		t.Fatalf("no quantity in %q", s)
	}
	return found[0]
}

func TestAgrees(t *testing.T) {
	for want, pairs := range map[bool][]string{
		true: {
			"twelve hundred|1,200", "1200 people|1,200", "8.5k|8,500", "2 pm|14:00", "noon|12:00", "7:30 pm|7:30", "15 percent|15%",
			"250 milligrams|250 mg", "0.25 g|250 mg", "5 miles|8 km", "two weeks|14 days", "90 days|3 months", "68°F|20 °C",
			"63%|62.8%", "about 60%|62.8%", "nearly 20,000|19,870", "20,000|19,870", "over 100|120", "under 10 km|7 km",
			"half|50%", "1.234|1234", "1.234|1.234", "May 1998|12 May 1998", "1998|1998-05-12", "3 March 2024|2024-03-03",
			"4 March 2024|4/3/2024", "3 April 2024|4/3/2024", "on Sunday|2024-03-03", "the 1990s|in 1994", "45|45 minutes",
			"45 minutes|45", "10 cents|$0.10", "5 pounds|£5", "90 minutes|1 hour 30 minutes", "an hour|60 minutes",
			"version 2.3|v2.3", "v2.3|v2.3.1", "4 stars|4.0", "Tuesdays|Tue", "1 bag|one bag", "one year|12 months",
		},
		false: {
			"250 g|250 mg", "45 days|30 days", "4 pm|14:00", "9 pm|9:00-17:00", "about 80%|62.8%", "up to 20 kg|up to 8 kg",
			"over $50|above $80", "nearly 100|104", "over 50|5,000", "2|2,000", "4 stars|4.5", "2 kg|1.6 kg", "200|240", "$5|€5",
			"12 May 1998|May 1998", "in 2004|in 2005", "13 May|12 May", "Friday|Tuesday", "K2|K3", "2|K2", "5 °C|-5 °C",
			"30 days|30%", "3 days|3 weeks", "1.25 kg|1.75 kg", "Monday|1", "1|a day",
		},
	} {
		for _, pair := range pairs {
			claim, source, _ := strings.Cut(pair, "|")
			if got := first(t, claim).Agrees(first(t, source)); got != want {
				t.Errorf("%q agrees with %q: %v", claim, source, got)
			}
		}
	}
}

func TestRivals(t *testing.T) {
	for pair, want := range map[string]bool{
		"250 g|3 lb": true, "$5|€7": true, "2 days|3 hours": true, "in 2004|12 May 1998": true, "13 May|12 May 1998": true,
		"180|240": true, "2 kg|2 km": false, "2 pm|2 hours": false, "12 May 1998|12 May": false, "5|5%": false, "in 2004|12 May": false,
	} {
		a, b, _ := strings.Cut(pair, "|")
		if text.Rivals(first(t, a), first(t, b)) != want || text.Rivals(first(t, b), first(t, a)) != want {
			t.Errorf("%q and %q: want rivals to be %v", a, b, want)
		}
	}
}

func TestRestate(t *testing.T) {
	for _, c := range []struct{ claim, source, replacement, want string }{
		{"within 45 days", "30 days", "30", "within 30 days"},
		{"at 4 pm", "14:00", "2", "at 2 pm"},
		{"at 4 P.M.", "9:30", "9:30", "at 9:30 P.M."},
		{"at 4 p.m.", "09:00", "9 a.m.", "at 9 a.m."},
		{"at 16:00", "9 am", "09:00", "at 09:00"},
		{"at noon", "15:00", "3 pm", "at 3 pm"},
		{"has 250 g", "250 mg", "mg", "has 250 mg"},
		{"has 250 grams", "250 mg", "mg", "has 250 mg"},
		{"has 250 grams", "250 milligrams", "milligrams", "has 250 milligrams"},
		{"dial 0888", "0321", "0321", "dial 0321"},
		{"One guest is allowed.", "two guests", "Two guests are", "Two guests are allowed."},
		{"There are three lifts.", "1 lift", "is one lift", "There is one lift."},
		{"The price of three tickets is low.", "1 ticket", "one ticket", "The price of one ticket is low."},
		{"A room for one guest is free.", "2 guests", "two guests", "A room for two guests is free."},
		{"for **25** seconds", "10 seconds", "10", "for **10** seconds"},
		{"for **25** seconds", "1 minute", "1** minute", "for **1** minute"},
		{"Three years", "1 year", "One year", "One year"},
		{"takes an hour", "3 hours", "three hours", "takes three hours"},
		{"a 90-day trial", "8 weeks", "an 8-week", "an 8-week trial"},
		{"take 2 small boxes", "1", "1 small box", "take 1 small box"},
		{"bring one child", "2", "two children", "bring two children"},
		{"has 1 of them", "3", "3", "has 3 of them"},
		{"is 20 degrees", "25 °C", "25", "is 25 degrees"},
		{"costs $5", "$4.50", "4.50", "costs $4.50"},
		{"costs $5", "7 €", "7 €", "costs 7 €"},
		{"costs €1,200.00", "1.349,50 €", "1,349.50", "costs €1,349.50"},
		{"costs 1.200,00 €", "€1,349.50", "1.349,50", "costs 1.349,50 €"},
		{"has 7k", "8,500", "8.5", "has 8.5k"},
		{"made $3 million", "$2 billion", "2 billion", "made $2 billion"},
		{"has over 500 rooms", "64", "64", "has 64 rooms"},
		{"Orders over $50", "$80", "80", "Orders over $80"},
		{"about 80%", "62.8%", "62.8", "about 62.8%"},
		{"on May 3rd, 1998", "1998-05-12", "12th", "on May 12th, 1998"},
		{"on 3 Jan 1998", "May 12, 1998", "12 May", "on 12 May 1998"},
		{"on 2024-03-03", "4 April 2024", "04-04", "on 2024-04-04"},
		{"in 2004", "12 May 2011", "2011", "in 2011"},
		{"on Fridays", "Tue", "Tuesdays", "on Tuesdays"},
		{"the 3rd floor", "second", "2nd", "the 2nd floor"},
		{"get v2.4.0", "v2.3.1", "v2.3.1", "get v2.3.1"},
	} {
		start, end, replacement := text.Restate(c.claim, first(t, c.claim), c.source, first(t, c.source))
		if got := c.claim[:start] + replacement + c.claim[end:]; got != c.want || replacement != c.replacement {
			t.Errorf("%q from %q: got %q by %q, want %q by %q", c.claim, c.source, got, replacement, c.want, c.replacement)
		}
	}
}

func TestRestateSpoilsNoRange(t *testing.T) {
	for _, c := range []struct {
		claim        string
		end          int
		source, want string // want is empty for no edit
	}{
		{"10-15 minutes", 0, "2 hours", ""},
		{"10-15 minutes", 1, "2 hours", ""},
		{"$10-15", 0, "€5", ""},
		{"10-15 minutes", 0, "120 minutes", ""},
		{"between 10 and 15 days", 1, "10 days", ""},
		{"10-15 minutes", 0, "5 minutes", "5-15 minutes"},
		{"10-15 minutes", 1, "20 minutes", "10-20 minutes"},
		{"3-5 days", 0, "7-10 days", "7-5 days"}, // until its other end is restated
		{"2 x 3 cm", 0, "4 cm", "4 x 3 cm"},
		{"10 minutes to 3 hours", 1, "2 days", "10 minutes to 2 days"},
	} {
		start, end, replacement := text.Restate(c.claim, text.Quantities(c.claim)[c.end], c.source, first(t, c.source))
		if got := c.claim[:start] + replacement + c.claim[end:]; got != cmp.Or(c.want, c.claim) || (replacement == "") != (c.want == "") {
			t.Errorf("%+v: got %q by %q", c, got, replacement)
		}
	}
}
