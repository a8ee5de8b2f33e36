package logs

import (
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/data/table"
)

// episodeLists are the keys under which a document may list its records.
var episodeLists = []string{"episodes", "trajectories", "rollouts"}

// appendRecords appends the episodes that a document lists, or else the document itself.
func (j *jsonLines) appendRecords(records []string, document string) []string {
	listed := records
	add := func(_, record string) bool {
		listed = append(listed, record)
		return true
	}
	isWellFormed := j.episodes != "" && members(document, func(name, list string) bool {
		return name != j.episodes || list[0] == '[' && members(list, add)
	})
	if !isWellFormed || len(listed) == len(records) {
		return append(records, document)
	}
	return listed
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
