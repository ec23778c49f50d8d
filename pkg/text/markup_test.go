package text_test

import (
	"fmt"
	"strings"
	"testing"

	"plumbline/pkg/text"
)

func TestPlain(t *testing.T) {
	for s, want := range map[string]string{
		"**Note:** a *small* _step_, ~~not~~ `a*b`": "Note: a small step, not a*b",
		"2 * 3, 2*3, snake_case, ~5":                "2 * 3, 2*3, snake_case, ~5",
		"[the **form**](https://a.example/f_(x))!":  "the form!",
		`![map](m.png) costs \$5 [1]`:               "map costs $5 [1]",
	} {
		if got := text.Plain(s); got != want {
			t.Errorf("%q: got %q, want %q", s, got, want)
		}
	}
}

func TestCells(t *testing.T) {
	for row, want := range map[string]string{"| a | | b \\| c |": `a¦¦b \| c`, "a|b": "a¦b", "||x|": "¦x"} {
		var cells []string
		for _, cell := range text.Cells(row) {
			cells = append(cells, row[cell.Start:cell.End])
		}
		if got := strings.Join(cells, "¦"); got != want {
			t.Errorf("%q: got %q, want %q", row, got, want)
		}
	}
}

func TestCitations(t *testing.T) {
	for s, want := range map[string]string{ //nolint:gosec // "Passage" is no password.
		"Free [1]. Open[2][3].":                  "[1]=1 [2]=2 [3]=3",
		"[1, 3] [1-3] [^2] 【2】 【4†notes】":        "[1, 3]=1,3 [1-3]=1,2,3 [^2]=2 【2】=2 【4†notes】=4",
		"Yes (Source 2) [doc1] (Passages 1 & 3)": "(Source 2)=2 [doc1]=1 (Passages 1 & 3)=1,3",
		"Passage 3 and documents 1, 2, and 4":    "Passage 3=3 documents 1, 2, and 4=1,2,4",
		"In passage 1, 20 people left":           "passage 1=1",
		"a[1] `b [2]` my_list[3] [2019] (2) [0]": "",
		"[1](https://a.example)\n```\n[2]\n```":  "",
		"Send your documents 2 days ahead":       "",
		"Send the documents 2 days ahead":        "",
	} {
		var parts []string
		for _, c := range text.Citations(s) {
			var numbers []string
			for _, n := range c.Numbers {
				numbers = append(numbers, fmt.Sprint(n.Number))
			}
			parts = append(parts, s[c.Start:c.End]+"="+strings.Join(numbers, ","))
		}
		if got := strings.Join(parts, " "); got != want {
			t.Errorf("%q: got %q, want %q", s, got, want)
		}
	}
}

func TestLinks(t *testing.T) {
	for s, want := range map[string]string{
		"See https://a.example/x?y=1. Or (www.b.example), **http://c.example**!": "https://a.example/x?y=1 www.b.example http://c.example",
		"[form](https://a.example/f_(x)) and [help](/help/returns)":              "https://a.example/f_(x) /help/returns",
		"Mail jo.ames+x@a.example, not @jo or 5@3.50":                            "jo.ames+x@a.example",
		"[us](mailto:jo@a.example) <https://a.example>。":                         "jo@a.example https://a.example",
	} {
		var links []string
		for _, link := range text.Links(s) {
			links = append(links, s[link.Start:link.End])
		}
		if got := strings.Join(links, " "); got != want {
			t.Errorf("%q: got %q, want %q", s, got, want)
		}
	}
}

func TestLanguage(t *testing.T) {
	for s, want := range map[string]text.Lang{
		"The ferry carries 240 passengers and 36 cars.":  text.English,
		"Crème & Brûlée is a pâtisserie in São Telmo.":   text.English,
		"She works at the Banco de la Nación in La Paz.": text.English,
		"The sign says 青岚图书馆 above the door.":            text.English,
		"| Zoo | 10 am |\n| Aquarium | 9 am |":           text.Unknown,
		"Eine Tageskarte kostet 6 Euro.":                 "German",
		"Das Hallenbad ist sonntags geschlossen.":        "German",
		"Der Zug fährt heute später.":                    "German",
		"El mercado abre los sábados.":                   "Spanish",
		"La entrada cuesta cinco euros.":                 "Spanish",
		"Le musée est fermé lundi.":                      "French",
		"La livraison prend trois jours.":                "French",
		"Il museo è chiuso oggi.":                        "Italian",
		"Het museum is op maandag gesloten.":             "Dutch",
		"借期为三十天。":                                        "Chinese",
		"入館料は800円です。":                                    "Japanese",
		"Музей закрыт по понедельникам.":                 "a language in Cyrillic script",
		"42":                                     text.Unknown,
		"Rio de Janeiro, Los Angeles, Las Vegas": text.Unknown,
		"- pico de gallo\n- chili con carne\n- green tea": text.Unknown,
		`{"lang":"de","unit":"em","city":"La Paz"}`:       text.Unknown,
		"| Plan | Price |\n|---|---|\n| Solo | $6 |":      text.Unknown,
	} {
		if got := text.Language(s); got != want {
			t.Errorf("%q: got %s, want %s", s, got, want)
		}
	}
}
