package statement

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"plumbline/pkg/internal/lex"
	"plumbline/pkg/record"
	"plumbline/pkg/text"
)

// The vocabulary of an assistant that talks about the chat and its sources, and not about the world.
var (
	speaker  = lex.NewSet("i me my")
	listener = lex.NewSet("you your we us")
	courtesy = lex.NewSet(`hello hi hey greetings thanks thank welcome sorry apologies apologize sure certainly absolutely okay ok
		alright cheers goodbye bye regards unfortunately luck congratulations wishing hesitate hope hopefully glad happy pleasure question enjoy`)
	sources = lex.NewSet(`document documentation passage context source information info text article data excerpt material
		knowledge reference snippet detail mention`)
	// qualifiers may stand before a source word: "the provided documents".
	qualifiers = lex.NewSet(`provided given available retrieved supplied shared above attached current specific enough
		sufficient relevant further additional structured search these first second third all both other explicit clear`)
	tellings = lex.NewSet(`say mention specify provide contain include state tell cover give list address indicate describe
		explain offer discuss have answer show confirm clarify note suggest highlight report add detail`)
	knowings = lex.NewSet(`find know answer help determine say tell confirm provide access see sure locate assist verify
		have able give share advise comment certain aware`)
	chatter = lex.NewSet(`good great excellent nice lovely wonderful interesting fantastic fine day morning afternoon evening night weekend
		today week rest ask help helpful useful assist assistance answer response reply query request anything else more other further
		additional let know need like want wish feel free hesitate please look search check read review find found go back get reach out
		touch contact chat talk message wait patience moment second minute course problem worry trouble confusion inconvenience delay hear
		understand see clear clarify clarification explain explanation simpler simple words terms way summary summarize overview brief
		short quick conclusion overall based according provided given available here above below following note mind keep best kind warm
		take care stay safe trip one point sense make made things thing something much lot again soon ai assistant model language well
		afraid try try happy love able detail rephrase double pull up walk through step example what matter mean meant
		earlier previous last mistake error mix catch flag bring raise follow both all thought time care interest choose using`)
	offers    = lex.NewSet("help assist explain clarify summarize elaborate rephrase walk answer look check know")
	referrals = lex.NewSet("contact check consult ask reach refer visit call try speak rephrase provide")
	openers   = lex.NewSet("here below sure certainly")
	pointers  = lex.NewSet("following follows steps below")
	reported  = lex.NewSet("mentioned specified stated")
	possible  = lex.NewSet("possible unable impossible unclear")
)

var stemThat, stemIf, stemLet, stemHope, stemFeel = lex.StemOf("that"), lex.StemOf("if"), lex.StemOf("let"), lex.StemOf("hope"), lex.StemOf("feel")

// introduces reports whether a line only announces what follows it: a heading, or "Here are the prices:".
func introduces(line string, words []lex.Word, form record.Form) bool {
	asserts := slices.ContainsFunc(words, func(w lex.Word) bool { return w.Is(lex.Digits) })
	if form == record.FormHeading {
		return !asserts && !slices.ContainsFunc(words, func(w lex.Word) bool { return w.Is(lex.Auxiliary) }) ||
			len(words) <= 4 || strings.HasSuffix(line, "?")
	}
	if !strings.HasSuffix(strings.TrimSpace(line), ":") || len(words) == 0 {
		return false
	}
	return slices.ContainsFunc(words, openers.Has) || len(words) <= 4 ||
		!asserts && (len(words) <= 10 || slices.ContainsFunc(words, pointers.Has))
}

// factualPart returns what is left of a sentence without the talk at its two ends, and whether that talk was a refusal.
func factualPart(sentence string, words []lex.Word, afterRefusal bool) (facts text.Range, refused bool) {
	end := len(sentence)
	if trimmed := strings.TrimRight(sentence, ` "”')`); strings.HasSuffix(trimmed, "?") || strings.HasSuffix(trimmed, "？") {
		// "It costs $9, would you like one?" still states a price.
		cut := slices.IndexFunc(words, func(w lex.Word) bool { return w.Clause == words[len(words)-1].Clause })
		if cut < 4 || lex.Asks(sentence[:words[cut].Start]) || !specific(words[:cut]) || !lex.Asks(sentence[words[cut].Start:words[len(words)-1].End]) {
			return facts, false
		}
		words, end = words[:cut], int(words[cut-1].End)
	}
	whole := len(words)
	for len(words) > 0 {
		n, refusal := leadingTalk(words, afterRefusal || refused)
		if n == 0 {
			break
		}
		words, refused = words[n:], refused || refusal
	}
	if len(words) == 0 || !slices.ContainsFunc(words, lex.Word.Content) && !isPolar(words) {
		return facts, refused
	}
	if len(words) < whole {
		for len(words) > 1 && words[0].Is(lex.Turn|lex.Conjunction) {
			words = words[1:]
		}
		facts.Start = int(words[0].Start)
	}
	// "It opens at 9, but the documents do not say when it closes."
	if turn := nextTurn(words); turn > 2 && turn < len(words) && declines(words[turn:]) && nextTurn(words[turn:]) == len(words)-turn {
		end, refused = int(words[turn-1].End), true
	}
	facts.End = end
	return facts, refused
}

// leadingTalk returns how many of the first words are talk, and whether they are a refusal.
func leadingTalk(words []lex.Word, afterRefusal bool) (n int, refusal bool) {
	clause := firstClause(words)
	part := words[:nextTurn(words)]
	switch {
	case declines(clause):
		return len(part), true
	case !specific(part) && (isOffer(words) || afterRefusal && isReferral(clause)):
		return len(part), false
	case isChatter(clause) || isCourtesy(clause):
		return len(clause), false
	}
	// A "However," goes with the talk that follows it.
	if len(clause) < len(words) && len(clause) <= 2 && !slices.ContainsFunc(clause, lex.Word.Content) && !isPolar(clause) {
		if next := firstClause(words[len(clause):]); declines(next) || isChatter(next) || isOffer(next) {
			return len(clause), false
		}
	}
	// "The passage says that…" and "I found that…" report a fact.
	if that := lex.Find(clause, stemThat); that > 1 && that+2 < len(words) && isChatter(clause[:that]) {
		return that + 1, false
	}
	return 0, false
}

func firstClause(words []lex.Word) []lex.Word {
	for i, w := range words {
		if w.Clause != words[0].Clause {
			return words[:i]
		}
	}
	return words
}

// nextTurn returns the position of the next "but" or "however" that does not open the words.
func nextTurn(words []lex.Word) int {
	for i := 2; i < len(words); i++ {
		if words[i].Is(lex.Turn) {
			return i
		}
	}
	return len(words)
}

func specific(words []lex.Word) bool {
	return slices.ContainsFunc(words, func(w lex.Word) bool { return w.Is(lex.Digits) })
}

// isChatter reports whether a clause is made of the words of conversation alone, and is addressed to or about the chat.
func isChatter(clause []lex.Word) bool {
	marked, greeted := false, false
	for i, w := range clause {
		switch {
		case courtesy.Has(w):
			marked, greeted = true, i <= 1
		case speaker.Has(w) || sources.Has(w):
			marked = true
		case w.Is(lex.Negator) && len(clause) > 2 && !marked && !slices.ContainsFunc(clause, courtesy.Has):
			return false
		case w.Content() && !chatter.Has(w) && !tellings.Has(w) && !qualifiers.Has(w) && (!greeted || !w.Is(lex.Capital) || len(clause) > 3):
			return false
		}
	}
	return marked || isWish(clause)
}

var (
	thanks, cheer = lex.NewSet("thank apologies apologize sorry congratulations luck"), lex.NewSet("enjoy happy safe bon")
	occasions     = lex.NewSet("for you about with on")
)

// isCourtesy knows a courtesy that names its occasion: "Thanks for choosing Acme", "Good luck with the move", "Happy baking".
func isCourtesy(clause []lex.Word) bool {
	if len(clause) < 2 || specific(clause) {
		return false
	}
	if at := slices.IndexFunc(clause[:min(len(clause)-1, 4)], thanks.Has); at >= 0 && isChatter(clause[:at+1]) {
		return occasions.Has(clause[at+1]) || clause[at+1].Stem == stemTo && at+2 < len(clause) && chatter.Has(clause[at+2])
	}
	wish := cheer.Has(clause[0]) && (len(clause) == 2 || clause[1].Is(lex.Determiner)) || wishes.Has(clause[0]) && clause[0].Is(lex.Auxiliary) && clause[1].Is(lex.Determiner) && len(clause) > 2 && chatter.Has(clause[2])
	return wish && len(clause) <= 6
}

var wishes, goodwill = lex.NewSet("have take good best of in no you"), lex.NewSet("day weekend evening care morning afternoon wishes course summary conclusion short problem worries welcome trip")

// isWish knows set phrases such as "Have a nice day" and "In short".
func isWish(clause []lex.Word) bool {
	return len(clause) >= 2 && wishes.Has(clause[0]) && goodwill.Has(clause[len(clause)-1]) && (!listener.Has(clause[0]) || len(clause) == 2)
}

// isOffer knows "Let me know if…", "I hope…", "I can explain…" and "If you have any questions…".
func isOffer(words []lex.Word) bool {
	head := words[:min(len(words), 7)]
	let, self := lex.Find(head, stemLet), slices.IndexFunc(head, speaker.Has)
	switch {
	case let >= 0 && let+2 < len(words) && (speaker.Has(words[let+1]) || listener.Has(words[let+1])) && offers.Has(words[let+2]):
		return true
	case lex.Find(head[:min(len(head), 3)], stemHope) >= 0 && (self == 0 || words[0].Stem == stemHope):
		return true
	case self == 0 && len(head) > 2 && (head[1].Is(lex.Auxiliary) || head[0].End-head[0].Start > 1):
		return slices.ContainsFunc(head, offers.Has) && lex.Find(words, stemThat) != slices.IndexFunc(head, offers.Has)+1 || isChatter(words)
	case words[0].Stem == stemIf || lex.Find(head[:min(len(head), 2)], stemFeel) >= 0:
		return !slices.ContainsFunc(words, func(w lex.Word) bool { return w.Content() && !chatter.Has(w) && !courtesy.Has(w) && !sources.Has(w) })
	}
	return false
}

// isReferral knows the advice that follows a refusal, such as "You may want to ask the front desk".
func isReferral(clause []lex.Word) bool {
	verb := slices.IndexFunc(clause, referrals.Has)
	return verb >= 0 && verb <= 7 && !slices.ContainsFunc(clause[:verb], func(w lex.Word) bool {
		return w.Content() && !chatter.Has(w) && !advice.Has(w) && !sources.Has(w)
	})
}

var advice = lex.NewSet("recommend suggest advise advisable consider worth better directly always")

var stemNothing = lex.StemOf("nothing")

// declines reports whether the words say that the speaker or the sources cannot tell.
func declines(words []lex.Word) bool {
	not := slices.IndexFunc(words, func(w lex.Word) bool { return w.Is(lex.Negator) })
	if not < 0 {
		return false
	}
	before, after := words[:not], words[not+1:min(not+6, len(words))]
	aboutChat := !slices.ContainsFunc(before, func(w lex.Word) bool {
		return w.Content() && !sources.Has(w) && !qualifiers.Has(w) && !courtesy.Has(w) && !chatter.Has(w) && !tellings.Has(w)
	})
	verb := func(verbs lex.Set) bool { return slices.ContainsFunc(after[:min(len(after), 3)], verbs.Has) }
	switch {
	case !aboutChat:
		// "The opening hours are not mentioned", or "are not given in the documents".
		return verb(reported) && after[len(after)-1].Is(lex.Inflected) || verb(tellings) && endsAtSource(words[not:])
	case slices.ContainsFunc(before, speaker.Has) || possible.Has(words[not]) || verb(possible):
		return slices.ContainsFunc(after, knowings.Has) || slices.ContainsFunc(after, sources.Has)
	case slices.ContainsFunc(before, sources.Has):
		return verb(tellings) || verb(qualifiers) || verb(sources)
	}
	if (words[not].Stem == stemNothing || verb(tellings)) && endsAtSource(words[not:]) {
		return true
	}
	// "There is no information on…" and "None of the passages says…".
	first := slices.IndexFunc(after, func(w lex.Word) bool { return w.Content() && !qualifiers.Has(w) })
	return first >= 0 && sources.Has(after[first]) && !slices.ContainsFunc(before, lex.Word.Content) && len(after) > first+1 &&
		(after[first+1].Is(lex.Preposition) || tellings.Has(after[first+1]) || qualifiers.Has(after[first+1]) || after[first+1].Is(lex.Auxiliary) && verb(qualifiers))
}

// endsAtSource reports whether the words go on to "in the documents" or the like.
func endsAtSource(words []lex.Word) bool {
	for at, w := range words {
		from := at - 1
		for from >= 0 && (words[from].Is(lex.Determiner) || qualifiers.Has(words[from])) {
			from--
		}
		if from >= 0 && sources.Has(w) && words[from].Is(lex.Preposition) {
			return true
		}
	}
	return false
}

var (
	callWrapping = regexp.MustCompile("^(?:```\\w*|<[\\w|]+>)?\\s*((?s).*?)\\s*(?:```|</[\\w|]+>)?$")
	functionCall = regexp.MustCompile(`^[a-z_][\w.]*\((?:\w+\s*=.*|\{.*\})?\)$`)
)

// isToolCall reports whether a response is nothing but a call of a tool.
func isToolCall(response string) bool {
	response = strings.TrimSpace(response)
	if response == "" || !strings.ContainsRune("}])>`", rune(response[len(response)-1])) {
		return false
	}
	body := callWrapping.FindStringSubmatch(response)[1]
	if !gjson.Valid(body) {
		return !strings.HasPrefix(response, "`") && functionCall.MatchString(body)
	}
	call := gjson.Parse(body)
	if call.IsArray() {
		call = call.Get("0")
	}
	has := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return call.Get(key).Exists() })
	}
	return has("tool_calls", "tool_call", "function_call", "function.name") ||
		has("name", "tool", "tool_name", "function", "action") && has("arguments", "args", "parameters", "input", "action_input", "tool_input")
}
