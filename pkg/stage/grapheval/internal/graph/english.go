package graph

var (
	// verbs are common in answers, and the tagger often takes them for nouns.
	verbs = newSet(`accept allow apply arrive boil carry cause charge close contain cost cover create deliver depart employ end enter
		expire feature finish get give handle help hold host house include increase involve last lead leave live make mean measure need
		offer open operate own pay produce provide range reach receive reduce remain require return run seat sell serve ship show sleep
		span stand start stay store support take travel use weigh work`)
	copulas     = newSet("is are was were am be been being")
	auxiliaries = newSet("is are was were am be been being has have had do does did ca wo can cannot could will would shall should may might must")
	negators    = newSet("not n't no never nor neither none nothing nobody without cannot")
	// hedges weaken all that follows them in a predicate.
	hedges = newSet(`allegedly reportedly supposedly apparently possibly probably perhaps maybe likely unlikely usually often sometimes
		typically generally rarely seldom hardly barely almost nearly formerly`)
	modals = newSet("ca can could may might must should would")
	// conditions may govern any part of their sentence.
	conditions = newSet("if unless whether provided assuming according either neither only except until respectively")
	// subordinators open a clause that an "and" further on may belong to.
	subordinators = newSet("that which who whom whose where when while because since as how why what after before although though once")
	// reporting verbs do not assert the clause that follows them.
	reporting = newSet(`say says said tell tells told claim claims claimed believe believes believed think thinks thought
		report reports reported state states stated suggest suggests suggested argue argues argued allege alleges alleged
		deny denies denied doubt doubts doubted warn warns warned fear fears feared hope hopes hoped expect expects expected
		insist insists insisted admit admits admitted announce announces announced estimate estimates estimated predict predicts
		predicted recommend recommends recommended mention mentions mentioned note notes noted feel feels felt explain explains
		explained accuse accuses accused suspect suspects suspected seem seems seemed appear appears appeared`)
	// quantifiers make a subject mean other things beside each predicate.
	quantifiers = newSet("no none few some many most several only every each any all nobody nothing % percent half")
	// comparisons lose their sense when the phrase that follows is left off.
	comparisons = newSet("first second third last only than more less most least best worst largest highest average per total between")

	commas, semicolons = newSet(","), newSet(";")
	contrasts          = newSet("but yet whereas although though")
	relatives          = newSet("who which")
	// circumstances open a phrase of time, place or agent.
	circumstances = newSet("in on at by since during")
	// approximators are prepositions that belong to the number after them.
	approximators = newSet("about over under around up")
	// intransitives never take the "was" of the predicate before them.
	intransitives = newSet("died lived moved grew worked arrived returned served studied remained retired graduated travelled traveled")

	// places stand before a name that is seldom a person's.
	places   = newSet("in at on from near into across throughout")
	calendar = newSet(`monday tuesday wednesday thursday friday saturday sunday january february march april may june july august
		september october november december`)
	people = newSet(`man woman boy girl child baby mother father wife husband son daughter brother sister king queen president
		judge officer doctor teacher author writer singer actor actress player manager director coach driver student patient
		victim suspect owner founder leader minister ceo chef scientist artist engineer architect customer user teenager spokesman
		spokeswoman lawyer striker midfielder defender captain star boss pilot soldier nurse reviewer guest employee`)
	// deeds are verbs whose subject, if a bare name, is a person.
	deeds = newSet("born died married wrote writes discovered invented painted composed studied graduated directed designed")
)
