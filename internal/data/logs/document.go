package logs

import (
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/data/table"
)

// episodeLists are the keys under which a document may list its records.
var episodeLists = []string{"episodes", "trajectories", "rollouts"}

// unwrap visits the records of a document, and reports whether every visit succeeded.
func (j *jsonLines) unwrap(document string, visit func(name, record string) bool) bool {
	if j.episodes == "" {
		return visit("", document)
	}
	isListed := false
	return holdsObjects(document) && members(document, func(name, list string) bool {
		if name != j.episodes {
			return true
		}
		isListed = list[0] == '['
		return isListed && members(list, visit)
	}) && isListed
}

// episodeList returns the key under which the first document of a chunk lists episodes, or "".
func episodeList(chunk table.Chunk) (key string) {
	for text := range strings.Lines(string(chunk.Text)) {
		if text = strings.TrimSpace(text); isRemark(text) {
			continue
		}
		members(text, func(name, value string) bool {
			if slices.Contains(episodeLists, name) && value[0] == '[' && holdsObjects(trimSpace(value[1:])) {
				key = name
			}
			return key == ""
		})
		break
	}
	return key
}
