package traffic

import (
	"math/rand/v2"
	"strconv"
	"strings"
)

// writer fills in templates at random.
type writer struct{ *rand.Rand }

// values holds what each slot of a template was given, so that another template can say the same.
type values map[string]string

// subjectAlone keeps what a fact is about, and forgets what it says of that.
func (v values) subjectAlone() values {
	return values{"it": v["it"], "name": v["name"], "venue": v["venue"]}
}

func (w writer) pick(list []string) string { return list[w.IntN(len(list))] }

// fill replaces each slot of a template: {2-40} is a number in that range, {name} and {town} are made up, and any
// other comes from vocabulary. Quotes after a slot's name, as in {town'}, make it another slot of the same kind.
// A brace that no letter or digit follows stays, so a template can be JSON.
func (w writer) fill(template string, v values) string {
	var text strings.Builder
	for {
		before, rest, found := strings.Cut(template, "{")
		text.WriteString(before)
		if !found {
			return text.String()
		}
		if rest[0] == '"' {
			text.WriteByte('{')
			template = rest
			continue
		}
		var slot string
		slot, template, _ = strings.Cut(rest, "}")
		if v[slot] == "" {
			v[slot] = w.draw(strings.TrimRight(slot, "'"))
		}
		text.WriteString(v[slot])
	}
}

func (w writer) draw(kind string) string {
	if from, to, numeric := strings.Cut(kind, "-"); numeric {
		low, _ := strconv.Atoi(from) // The templates are constants, and a test reads them all.
		high, _ := strconv.Atoi(to)
		return strconv.Itoa(low + w.IntN(high-low+1))
	}
	switch kind {
	case "name":
		return w.pick(openings) + w.pick(middles) + w.pick(endings)
	case "town":
		return w.pick(openings) + w.pick(middles) + w.pick(townEndings)
	case "person":
		return w.pick(vocabulary["given"]) + " " + w.draw("name")
	}
	return w.pick(vocabulary[kind])
}

// Made-up names stand for the rare words of real text. There are about 40,000.
var (
	openings    = strings.Fields("Al Bar Cal Dor El Fen Gar Hal Is Jor Kel Lor Mar Nor Os Pen Quin Ros Sel Tor Ul Ver Wen Yar Zel Bram Cor Dun Est Fal")
	middles     = strings.Fields("a e i o u an en in on ar er or al el il am em ad ed id av ev ab eb ag ig ak ok at et")
	endings     = strings.Fields("a o ia on an ix ett ova sen ski ley ard ino ez mann ick ell ora ane ux ith ane und ero ika")
	townEndings = strings.Fields("ton ford wick mouth burg ville dale field haven by stead port bridge moor holm gate worth mere side cliff")
)

var vocabulary = splitLists(map[string]string{
	"given": "Amara, Boris, Chen, Dalia, Emeka, Farid, Greta, Hiro, Ines, Jonas, Kavya, Luis, Maren, Nadia, Omar, Priya, Rafael, Sofia, Tomas, Yara",
	"month": "January, February, March, April, June, July, August, September, October, November, December",
	"day":   "Monday, Tuesday, Wednesday, Thursday, Friday, Saturday",
	"device": "air purifier, espresso machine, cargo bicycle, label printer, heat pump, projector, robot mower, dehumidifier, soundbar, " +
		"table saw, chest freezer, sewing machine, pressure washer, rowing machine",
	"part":     "filter, gasket, drive belt, fan, hinge, pump, sensor, valve, bearing, nozzle, cartridge, switch, thermostat, cable",
	"material": "aluminium, bamboo, recycled plastic, stainless steel, oak, carbon fibre, ceramic, tempered glass, copper, granite",
	"trade":    "freight, insurance, dairy, software, textile, mining, publishing, solar, shipbuilding, furniture, packaging, brewing",
	"firm":     "Holdings, Group, Industries, Partners, Systems, Works",
	"illness":  "asthma, migraine, eczema, arthritis, insomnia, anaemia, gout, hypertension, psoriasis, tinnitus, bronchitis",
	"symptom":  "nausea, dizziness, fatigue, headache, itching, drowsiness, heartburn, swelling, thirst, blurred vision",
	"building": "library, cathedral, market hall, lighthouse, observatory, theatre, windmill, fortress, museum, railway station, monastery",
	"crop":     "barley, apples, flax, olives, hops, lavender, potatoes, cherries, sunflowers, walnuts",
	"venue":    "Bistro, Diner, Bakery, Taproom, Kitchen, Grill, Cafe, Canteen",
	"cuisine":  "Thai, Lebanese, Peruvian, Korean, Sicilian, Ethiopian, Basque, Cajun, Georgian, Vietnamese",
	"dish":     "dumplings, lentil soup, grilled trout, flatbread, noodles, lamb stew, cheesecake, oysters, pancakes, mushroom pie, curry",
	"praise":   "excellent, generous, fresh, delicate, hearty, superb, comforting, crisp, memorable",
	"people": "inspectors, residents, analysts, volunteers, engineers, customers, teachers, auditors, suppliers, journalists, " +
		"researchers, councillors, nurses, drivers, archivists, farmers, students, retailers",
	"said": "argued, reported, warned, noted, conceded, insisted, suggested, complained, explained, predicted, observed, recalled",
	"quality": "outdated, thorough, confusing, modest, ambitious, temporary, costly, informal, reliable, controversial, lengthy, " +
		"voluntary, overdue, fragile, strict, popular, incomplete, practical, seasonal, experimental",
	"thing": "survey, timetable, budget, handbook, contract, proposal, archive, inspection, campaign, forecast, procedure, catalogue, " +
		"renovation, subsidy, questionnaire, merger, workshop, guideline, register, exhibition, tender, newsletter, audit, licence",
	"changed": "revised, postponed, approved, withdrawn, translated, extended, simplified, criticised, funded, published, shortened, reviewed",
	"trouble": "flooding, staff shortages, rising rents, a software fault, roadworks, a long drought, late deliveries, a legal dispute, " +
		"weak demand, a power cut, vandalism, poor record keeping",
})

func splitLists(lists map[string]string) map[string][]string {
	words := make(map[string][]string, len(lists))
	for kind, list := range lists {
		words[kind] = strings.Split(list, ", ")
	}
	return words
}
