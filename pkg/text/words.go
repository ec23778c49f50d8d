package text

var (
	// titles stand before a name, so their dot ends no sentence.
	titles = newWordSet(`mr mrs ms mx dr prof st mt ft gen col lt sgt capt cpl maj adm cmdr gov sen rep rev hon
		pres supt det insp fr messrs mme mlle sr sra`)
	// plainWords are the titles that are also words or units when written in lower case.
	plainWords = newWordSet(`ms ft gen rep rev col`)
	// leadIns never end a sentence.
	leadIns = newWordSet(`vs v cf viz approx ca eg ie incl excl esp bzw ggf vgl`)
	// abbreviations may end a sentence.
	abbreviations = newWordSet(`etc inc ltd co corp llc plc bros jr esq al dept univ assn ave blvd rd st hwy apt ste
		jan feb apr jun jul aug sep sept oct nov dec mon tue tues thu thur thurs fri
		oz lb lbs ft yd mi sq tsp tbsp pt qt gal min mins hr hrs sec secs mo yr yrs wk
		est avg max misc govt intl natl ed eds pp vol vols fig figs eq ch tel ext ref nr usw`)
	// joinsNames are the abbreviations that a name often carries on after.
	joinsNames = newWordSet(`inc ltd co corp bros jr dept univ assn st al ave blvd rd fig eq vol mon tue tues thu thur thurs fri`)
	// numberedBy are words that are abbreviations only before a number.
	numberedBy = newWordSet(`no nos art para sect chap mar sat sun wed rs op tab ver`)
	// labels name a thing by the number after them.
	labels = newWordSet(`step steps item option part page section chapter figure table level phase stage version
		number passage source document tier type grade room gate line route day week platform zone floor`)
	// starters, when capitalised, almost always open a sentence.
	starters = newWordSet(`a an the this that these those there here it its he she they we you i his her their our your my
		how what when where which who why however but and so yet also then thus therefore meanwhile moreover
		additionally furthermore otherwise instead finally overall if in on at for as after before although while
		because since with without by from to some many most all each every both one no not please is are was were do
		does did can could would should let according during despite once now today other another such unfortunately`)
	// openWords need another word after them.
	openWords = newWordSet(`a an the of to in at by for from with into and or but nor than as is are was were be been
		has have had its their his our your whose which that on within between per about until after before`)
)
