package statement

import (
	"slices"
	"strings"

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
	asserts := specific(words)
	if asserts && statesFigure(line, words) {
		return false
	}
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

// mostTalk is how many clauses of talk may open a sentence. The rest of it is checked.
const mostTalk = 12

// factualPart returns what is left of a sentence without the talk at its two ends, and whether that talk was a refusal.
func factualPart(sentence string, words []lex.Word, afterRefusal bool) (facts text.Range, refused bool) {
	end, whole := len(sentence), len(words)
	if isQuestion(sentence) {
		if words = assertedInQuestion(sentence, words); len(words) == 0 {
			return facts, false
		}
		end = int(words[len(words)-1].End)
	}
	for range mostTalk {
		if len(words) == 0 {
			break
		}
		n, refusal := leadingTalk(sentence, words, afterRefusal || refused)
		if n == 0 {
			break
		}
		words, refused = words[n:], refused || refusal
	}
	if len(words) == 0 || !slices.ContainsFunc(words, lex.Word.Content) && !isPolar(words) {
		return facts, refused
	}
	if len(words) < whole {
		for len(words) > 1 && (words[0].Is(lex.Turn|lex.Conjunction) || refused && words[0].Stem == stemSo) {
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
func leadingTalk(sentence string, words []lex.Word, afterRefusal bool) (n int, refusal bool) {
	clause := firstClause(words)
	part := words[:nextTurn(words)]
	switch {
	case declines(clause):
		return untilFact(sentence, part, false), true
	case isOffer(words) || afterRefusal && isReferral(clause):
		if n := untilFact(sentence, part, true); !specific(part[:n]) {
			return n, false
		}
	}
	if isChatter(clause) || isCourtesy(clause) {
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
		return lex.Find(words, stemThat) != let+3 || len(words) < let+7
	case lex.Find(head[:min(len(head), 3)], stemHope) >= 0 && (self == 0 || words[0].Stem == stemHope):
		return true
	case self == 0 && len(head) > 2 && (head[1].Is(lex.Auxiliary) || head[0].End-head[0].Start > 1):
		return slices.ContainsFunc(head, offers.Has) && lex.Find(words, stemThat) != slices.IndexFunc(head, offers.Has)+1 || isChatter(words)
	case words[0].Stem == stemIf || lex.Find(head[:min(len(head), 2)], stemFeel) >= 0:
		return !slices.ContainsFunc(words, func(w lex.Word) bool { return w.Content() && !chatter.Has(w) && !courtesy.Has(w) && !sources.Has(w) })
	}
	return false
}
