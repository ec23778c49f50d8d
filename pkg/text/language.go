package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// Lang is a language by its English name. Where a script is all that tells it, it is named after that.
type Lang string

// The two findings that are not a foreign language.
const (
	// Unknown is for text that is too short to tell, or only names, numbers and code.
	Unknown Lang = "unknown"
	English Lang = "English"
)

// Foreign reports whether the text is known not to be English.
func (l Lang) Foreign() bool { return l != Unknown && l != English }

// commonWords lists short, frequent words. The foreign lists leave out what is as often English.
var commonWords = [...]struct {
	lang  Lang
	words string
}{
	{English, `the of and to is are was were be been for with that this it you your has have had not on at by from or as
		an can will which they their there but if we he she his her its who what when how does do would should may must
		than more about after all also in a no yes per each only up out into our my me so`},
	{"German", `der die das den dem des ein eine einen einem einer eines und ist sind nicht kein keine mit von für auf zu zum
		zur im am um bei nach aus vor über unter wird werden wurde kann können muss müssen darf hat haben sie wir ich es
		sich auch nur oder aber wenn dass bis ab jeden jede ihr ihre ihren bitte ja nein kostet beträgt gibt uhr dauert tage`},
	{"Spanish", `el la los las un una unos unas del al de en es son está están y que por para con se su sus lo le más pero
		como muy hay tiene tienen puede pueden todos todas cada este esta sí hasta desde entre días años cuesta fue ser abre debe`},
	{"French", `le la les un une des du de au aux et est sont en dans pour par sur avec sans que qui ne pas ce cette ces il
		elle ils nous vous je se sa ses votre vos leur à où ou mais très tous peut être été ont oui jours coûte heures l d qu n c`},
	{"Italian", `il lo la gli le un una uno di del della dei delle dello al alla alle nel nella è sono e che non con da dal
		su si più anche ma questo questa ogni può ha hanno giorni costa tutti essere sì dell l`},
	{"Portuguese", `o os as um uma de da dos das em na nos nas ao à é são está e que não para por com se seu sua mais mas
		tem pode foi ser você até às todos cada dias custa sim pelo pela`},
	{"Dutch", `de het een en van zijn niet geen met voor op te dat die aan bij naar om ook maar wordt worden kan kunt heeft
		hebben u je ik wij uw deze tot kost dagen uur ja nee`},
	{"Swedish, Danish or Norwegian", `och og är er att det den en ett på av af för til med som inte ikke har kan från fra
		jag jeg du vi kostar koster dagar dage`},
	{"Polish", `w z na się nie jest są że od po dla oraz lub czy jak przez może można tak dni kosztuje`},
	{"Czech", `je jsou se na v ve že pro nebo jako od po není byl byla může stojí dní`},
	{"Romanian", `și şi în este sunt cu pe pentru de la un o nu din care sau să zile`},
	{"Turkish", `ve bir bu için ile değil olarak daha çok var yok her kadar gün evet hayır veya olan`},
	{"Finnish", `ja ei että ovat oli se tai kun mutta myös voi joka maksaa päivää kyllä`},
	{"Hungarian", `az és egy nem hogy van vagy meg csak nap igen`},
	{"Indonesian", `yang dan di ke dari untuk dengan ini itu tidak adalah pada dalam akan bisa dapat hari anda setiap`},
	{"Vietnamese", `và là của có không được trong cho các những một này với ngày bạn`},
}

// linkingWords also stand within the names of dishes and places that English borrows.
var linkingWords = newWordSet("de di du da del con au al alla en à")

// languagesOf maps a word to a bit for each list of commonWords that holds it.
var languagesOf = indexCommonWords()

var commonShapes = shapesOf(languagesOf)

func indexCommonWords() map[string]uint32 {
	table := map[string]uint32{}
	for i, list := range commonWords {
		for word := range strings.FieldsSeq(list.words) {
			table[word] |= 1 << i
		}
	}
	return table
}

var scripts = [...]struct {
	lang  Lang
	table *unicode.RangeTable
	// letters is about how many make a word.
	letters int
}{
	{"Japanese", unicode.Hiragana, 2}, {"Japanese", unicode.Katakana, 2}, {"Chinese", unicode.Han, 2},
	{"Korean", unicode.Hangul, 2}, {"a language in Cyrillic script", unicode.Cyrillic, 5},
	{"a language in Arabic script", unicode.Arabic, 4}, {"Greek", unicode.Greek, 5}, {"Hebrew", unicode.Hebrew, 4},
	{"a language in Devanagari script", unicode.Devanagari, 3}, {"Thai", unicode.Thai, 4},
	{"a language in another script", unicode.L, 3},
}

// languageSample is how many bytes Language reads from each of a long text's start, middle and end.
const languageSample = 1024

// Language tells English from other languages, by script and by common words. Names do not count,
// so English that quotes foreign names stays English.
func Language(s string) Lang {
	var t tally
	if len(s) <= 3*languageSample {
		t.read(s)
	} else {
		for _, start := range [...]int{0, len(s) / 2, len(s) - languageSample} {
			t.read(s[start : start+languageSample])
		}
	}
	if lang := t.script(); lang != Unknown {
		return lang
	}
	return t.latin()
}

type tally struct {
	// common counts the words of each list of commonWords, and letters those of each script.
	common  [len(commonWords)]int
	letters [len(scripts)]int
	// words counts the words in Latin script, lower those of them that are no names, and accented
	// those of the lower that have a letter outside ASCII.
	words, lower, accented int
	// inNames counts the common words that stand within names, as in "Banco de la Nación" and "chili con carne".
	inNames [len(commonWords)]int
}

func (t *tally) read(s string) {
	opening := true
	for i := 0; i < len(s); {
		r, n := runeAt(s, i)
		switch {
		case r == ' ':
		case !unicode.IsLetter(r):
			opening = opening || r == '.' || r == '!' || r == '?' || r == '\n'
		case r < utf8.RuneSelf || unicode.Is(unicode.Latin, r):
			n = latinWordEnd(s, i) - i
			link := i
			if at(s, i+n) != ' ' {
				link = urlEnd(s, i)
			}
			if link > i {
				n = link - i
			} else {
				t.word(s, i, i+n, opening)
			}
			opening = false
		default:
			for k := range scripts {
				if unicode.Is(scripts[k].table, r) {
					t.letters[k]++
					break
				}
			}
		}
		i += n
	}
}

func latinWordEnd(s string, i int) int {
	for {
		for i < len(s) && isLetter(s[i]) {
			i++
		}
		r, n := runeAt(s, i)
		if r < utf8.RuneSelf || !unicode.Is(unicode.Latin, r) {
			return i
		}
		i += n
	}
}

func (t *tally) word(s string, start, end int, opening bool) {
	word := s[start:end]
	t.words++
	lower := unicode.IsLower(firstRune(word))
	if lower {
		t.lower++
		if utf8.RuneCountInString(word) < len(word) {
			t.accented++
		}
	}
	if !commonShapes.fit(word) {
		return
	}
	before, after := at(s, start-1), at(s, end)
	// Keys, units, options and the parts of host names are not running text.
	if strings.IndexByte("_-./\"'", before) >= 0 && (before != '"' || after == '"') || strings.IndexByte("_-=/", after) >= 0 ||
		isDigit(before) || isDigit(after) || isDigit(at(s, start-2)) && (word == "am" || unitNamed(word) != nil) ||
		after == '.' && isLetter(at(s, end+1)) {
		return
	}
	langs, _ := lookup(languagesOf, word)
	if !lower && (!opening || len(word) > 1 && isUpper(word[1])) || len(word) == 1 && after != ' ' && after != '\'' && after < utf8.RuneSelf {
		langs &= 1
	}
	inName := langs > 1 && !opening && (isUpper(at(s, end+1)) && len(word) <= 3 || linkingWords.has(word))
	for k := 0; langs != 0; k, langs = k+1, langs>>1 {
		if langs&1 != 0 {
			t.common[k]++
			if inName {
				t.inNames[k]++
			}
		}
	}
}

// script returns the language of the commonest script other than Latin, if that outweighs Latin.
func (t *tally) script() Lang {
	best, words := 0, 0
	for k, n := range t.letters {
		words += n / scripts[k].letters
		if n > t.letters[best] {
			best = k
		}
	}
	if words < 2 || words <= t.lower || words <= 2*t.common[0] || 3*words < t.words {
		return Unknown
	}
	if scripts[best].lang == "Chinese" && t.letters[0]+t.letters[1] > 0 {
		return "Japanese"
	}
	return scripts[best].lang
}

func (t *tally) latin() Lang {
	best := 1
	for k := 2; k < len(t.common); k++ {
		if t.common[k] > t.common[best] {
			best = k
		}
	}
	english, foreign := t.common[0], t.common[best]
	// Accents count as words once a common word outside a name has shown the language.
	signs, sure := foreign+min(t.accented, foreign), foreign-t.inNames[best]
	switch {
	case sure > 0 && signs >= 2 && signs > english && 2*sure > english && 8*signs >= t.words && t.lower >= foreign/2 && t.lower > 0 && (sure > 1 || t.accented > 0 || english == 0 && t.lower <= 2*foreign):
		return commonWords[best].lang
	case t.accented >= 3 && 4*t.accented >= t.lower && 4*english < t.accented:
		return "a language other than English"
	case english >= 2 || english == 1 && foreign == 0 && t.lower >= 2:
		return English
	}
	return Unknown
}
