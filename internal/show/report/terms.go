package report

import (
	"github.com/ringfence/ringfence"
	"github.com/ringfence/ringfence/internal/base/lists"
)

// A term is a word of the ranking.
type term struct{ Word, Meaning string }

var verdicts = map[ringfence.Verdict]string{
	ringfence.Exact:        "proved equal to the world wherever any actions can lead",
	ringfence.Gauge:        "wrong, but proved right wherever any actions can lead",
	ringfence.Unrefuted:    "no error was found, and no proof",
	ringfence.Tolerable:    "wrong within reach, at a loss under the limit",
	ringfence.Inconclusive: "its loss could not be placed on either side of the limit",
	ringfence.Costly:       "planning with it loses more than the limit",
	ringfence.Crashes:      "it raises, or gives an unusable result, where the world does not",
}

var statuses = map[ringfence.Status]string{
	ringfence.Unreachable: "no actions lead from the start to an error, by a proof",
	ringfence.Reached:     "a route from the start to an error was found",
	ringfence.Unknown:     "neither a route to an error nor a proof was found",
}

// rankingTerms explains the words that a ranking uses, in the order of its columns.
func rankingTerms(audits []*ringfence.AuditResult) (terms []term) {
	add := func(word, meaning string) { terms = append(terms, term{word, meaning}) }
	add("rank", "by verdict, then by loss, then by rarity")
	for _, a := range audits {
		add(string(a.Verdict), verdicts[a.Verdict])
	}
	add("loss", "how much of what planning gains is lost: 0 is as good as planning on the truth, and 1 no better than "+
		"play with no model. It is undefined if planning gains nothing. The bounds are those that the verdict used")
	add("rarity", "the share of random rollouts that meet an error")
	for _, a := range audits {
		add(string(a.Reach.Status), statuses[a.Reach.Status])
	}
	for _, a := range audits {
		add(string(a.Class), "a class: "+a.Class.Describe())
	}
	return lists.Keep(lists.Distinct(terms), func(t term) bool { return t.Word != "" })
}
