package traffic

// topic is a kind of document. In its templates, {it} is the subject.
type topic struct {
	subject, question string
	facts             []fact
}

// fact is a source's sentence, and an answer's wording of it.
type fact struct{ source, answer string }

var topics = []topic{
	{"{name} {device}", "What should I know before I buy the {it}?", []fact{
		{"The {it} can be returned within {14-90} days of delivery, provided that it is unused and still in its box.", "You can return the {it} within {14-90} days of delivery, as long as it is unused."},
		{"Standard shipping for the {it} costs ${5-60}, and orders leave the warehouse in {town} on the next working day.", "Standard shipping costs ${5-60}, and the {it} is sent from the warehouse in {town}."},
		{"The warranty on the {it} lasts {6-60} months and covers faults in materials and workmanship, but not accidental damage.", "The {it} comes with a warranty of {6-60} months, which does not cover accidental damage."},
		{"With all of its accessories attached, the {it} weighs {3-80}.{1-9} kg, not counting the packaging.", "With its accessories attached, the {it} weighs {3-80}.{1-9} kg."},
		{"The {part} of the {it} should be replaced every {3-40} weeks, or sooner if the warning light turns amber.", "You should replace the {part} every {3-40} weeks, or sooner if the warning light turns amber."},
		{"Its housing is made of {material}, which the designer {person} chose because it resists scratches and is easy to clean.", "The designer {person} chose {material} for the housing of the {it}, as it resists scratches."},
		{"Members of the loyalty scheme get a discount of {5-35}% on spare parts for the {it} when they order online.", "Loyalty members who order online save {5-35}% on spare parts for the {it}."},
		{"In ordinary use the {it} draws about {40-900} watts, and it switches itself off after {5-45} minutes without input.", "The {it} draws about {40-900} watts and switches off after {5-45} minutes without input."},
	}},
	{"{name} {firm}", "How did {it} do last year?", []fact{
		{"{it} reported revenue of ${20-900} million for the year, helped by strong orders in its {trade} division.", "{it} had revenue of ${20-900} million, thanks in part to strong orders in its {trade} division."},
		{"The company was founded in {town} in {1890-2015} by {person}, who ran it from a rented workshop for its first decade.", "{person} founded {it} in {town} in {1890-2015}."},
		{"At the end of {month}, {it} employed {2-40},{100-999} people at {3-30} sites, most of them in production.", "At the end of {month} the company employed {2-40},{100-999} people across {3-30} sites."},
		{"Operating costs rose by {2-28}% because of {trouble}, the finance director {person} told shareholders on {day}.", "According to finance director {person}, operating costs rose by {2-28}% because of {trouble}."},
		{"The board of {it} has proposed a dividend of {10-95} cents a share, to be paid on {month} {1-28}.", "The board proposed a dividend of {10-95} cents a share, which is to be paid on {month} {1-28}."},
		{"A new plant near {town} is due to open in {2027-2034}, although the company has not yet received a building permit.", "{it} plans to open a new plant near {town} in {2027-2034}, but it has no building permit yet."},
		{"Exports made up {15-85}% of sales at {it}, while demand at home stayed flat for a second year.", "Exports accounted for {15-85}% of sales, and demand at home stayed flat."},
		{"In {month} it bought a smaller {trade} rival, {name} {firm}, for ${3-90} million in cash.", "In {month}, {it} bought its rival {name} {firm} for ${3-90} million in cash."},
	}},
	{"{town}", "What is there to know about {it}?", []fact{
		{"{it} is a market town of {3-90},{100-999} inhabitants on the northern bank of the river {name}.", "{it} is a market town on the river {name}, with {3-90},{100-999} inhabitants."},
		{"Its best known landmark is the {building}, which was completed in {1400-1930} to a design by {person}.", "The best known landmark of {it} is the {building}, designed by {person} and completed in {1400-1930}."},
		{"Trains from {town} reach {it} in {20-95} minutes, and there is no service late in the evening.", "The train from {town} takes {20-95} minutes, but there is no service late in the evening."},
		{"Farms around {it} mainly grow {crop}, and a fair to mark the harvest has been held every {month} since {1800-1990}.", "Local farms mainly grow {crop}, and the harvest fair has been held every {month} since {1800-1990}."},
		{"Guided walks through the old quarter start at {8-11}:30 am every {day} and cost ${4-25} for adults.", "A guided walk through the old quarter starts at {8-11}:30 am every {day}, and adults pay ${4-25}."},
		{"A fire in {1600-1900} destroyed {30-400} houses in {it}, after which the council banned thatched roofs.", "After a fire destroyed {30-400} houses in {1600-1900}, the council banned thatched roofs."},
		{"The town lies {40-900} metres above sea level and receives about {400-990} mm of rain a year, most of it in autumn.", "{it} lies {40-900} metres above sea level and gets about {400-990} mm of rain a year."},
		{"The mayor of {it}, {person}, was elected in {2015-2026} on a promise to reopen the {building}.", "{person} was elected mayor in {2015-2026} after promising to reopen the {building}."},
	}},
	{"{name}", "What did the trial of {it} find?", []fact{
		{"The trial of {it} enrolled {120-980} adults with {illness} at {3-40} clinics, and assigned them at random to the drug or a placebo.", "The trial enrolled {120-980} adults with {illness} at {3-40} clinics."},
		{"Participants took {5-400} mg of {it} with breakfast for {4-52} weeks, and kept a diary of their symptoms.", "Participants took {5-400} mg of {it} with breakfast for {4-52} weeks."},
		{"Symptoms improved in {45-85}% of those on {it}, compared with {10-40}% of those on the placebo.", "Symptoms improved in {45-85}% of patients on {it}, against {10-40}% on the placebo."},
		{"The most common side effect was {symptom}, which led {3-60} participants to leave the study early.", "The most common side effect was {symptom}, and {3-60} participants left the study early because of it."},
		{"The study was led by {person} of the University of {town}, and the manufacturer had no part in the analysis.", "{person} of the University of {town} led the study, and the manufacturer had no part in the analysis."},
		{"{it} should not be given to children under {6-18} years of age, or to anyone with severe kidney disease.", "Children under {6-18} years of age should not be given {it}, nor should people with severe kidney disease."},
		{"The tablets must be stored below {20-30} degrees and used within {2-24} months of opening the bottle.", "Store the tablets below {20-30} degrees, and use them within {2-24} months of opening."},
		{"A larger trial of {it} in patients with {illness} is expected to report its results in {month} {2027-2033}.", "A larger trial in patients with {illness} should report its results in {month} {2027-2033}."},
	}},
}

// asides are what a retrieved passage holds beside the answer.
var asides = []string{
	"Several {people} {said} that the {thing} was {quality}, although few of them had read the {quality'} {thing'} that came before it.",
	"The {thing} was {changed} in {month} after {trouble}, and it is not yet clear who will pay for the {thing'}.",
	"\"We were told that the {thing} would be {quality},\" {person} {said}, \"but nobody asked the {people}.\"",
	"According to a {thing} of {20-900} {people}, the main concern is {trouble} rather than the {quality} {thing'}.",
	"It has since been {changed} twice, and {people} now describe it as {quality} but {quality'}.",
	"Readers who want more detail should consult the {quality} {thing} (section {2-19}), which is kept at the {building} in {town}.",
	"Because of {trouble}, the {thing} could not be {changed} until the {people} had agreed on a {thing'}.",
	"Some {people} {said} that the earlier {thing} had been {quality}; others thought that it was merely {quality'}.",
	"This page was last {changed} on {month} {1-28}, {2019-2026}, and may not reflect the latest {thing}.",
	"There is no {thing} for {people}, who must instead rely on a {quality} {thing'} that is {changed} from time to time.",
	"A spokesperson for the {people} {said} that the {thing} would be {changed} if {trouble} continued into the winter.",
	"When the {thing} was first {changed}, it drew little attention outside a small circle of {people} and {people'}.",
}

// inventions are claims that no source makes.
var inventions = []string{
	"It also won the {name} Prize for innovation in {1995-2025}, beating {12-90} other entries.",
	"Anyone who signs up before the holidays receives a free {material} keyring and a voucher worth ${10-200}.",
	"A documentary about it, narrated by {person}, was watched by {2-30} million viewers.",
}

// listing is a tool's result, and listingAnswers what an answer says of it.
const listing = `{"name": "{name} {venue}", "address": "{2-990} {name'} Street", "city": "{town}", "categories": ["Restaurants", "{cuisine}"], ` +
	`"hours": {"Monday": "{7-11}:00-22:00", "Tuesday": "{7-11}:00-22:00", "Wednesday": "{7-11}:00-22:00", "Thursday": "{7-11}:00-22:00", ` +
	`"Friday": "{7-11}:00-22:00", "Saturday": "12:00-23:00"}, "attributes": {"outdoorSeating": true, "takesReservations": false, "wifi": "free", ` +
	`"liveMusic": null, "seats": {20-180}, "parking": {"garage": false, "street": true, "valet": false}}, "stars": {2-4}.{1-9}, "reviews": [` +
	`{"stars": 5, "date": "{2019-2026}-0{1-9}-{10-28}", "text": "We came on a {day} with {2-9} friends and the {dish} was {praise}. ` +
	`Our waiter {given} remembered every order without writing anything down, and the bill was smaller than we had feared. We will be back in {month}."}, ` +
	`{"stars": 2, "date": "{2019-2026'}-0{1-9'}-{10-28'}", "text": "We waited {25-70} minutes for a table, apparently because of {trouble}. ` +
	`The {dish'} arrived cold and nobody came to ask how it was. The room is pretty, but it gets so loud that we gave up talking."}, ` +
	`{"stars": 4, "date": "{2019-2026''}-0{1-9''}-{10-28''}", "text": "A {praise'} lunch for ${9-30}, which is hard to find in this part of town. ` +
	`The owner, {person}, bakes the bread herself and is happy to explain the menu to anyone who looks lost."}]}`

var listingAnswers = []string{
	"{name} {venue} is a {cuisine} restaurant at {2-990} {name'} Street in {town}.",
	"It is open from {7-11} am to 10 pm, Monday to Friday.",
	"The restaurant has {20-180} seats and offers outdoor seating, but it does not take reservations.",
	"{name} {venue} has a rating of {2-4}.{1-9} stars, and offers free wifi and street parking.",
	"One reviewer found the {dish} {praise}, and said that the waiter {given} remembered every order.",
	"Another customer waited {25-70} minutes for a table and said that the {dish'} arrived cold.",
	"Lunch costs ${9-30}, and the owner, {person}, bakes the bread herself.",
}
