package campaign

import (
	"bytes"
	"encoding/json"
	"iter"
	"strconv"
	"strings"
)

// decoded returns a record's result as maps, lists and scalars; it is nil for a failure.
func (r *Record) decoded() (result any) {
	decoder := json.NewDecoder(bytes.NewReader(r.Result))
	decoder.UseNumber()
	_ = decoder.Decode(&result) // it was valid when the record was read
	return result
}

// lookup follows a dotted path of keys and indices, such as "turns.0.failures".
func lookup(value any, path string) (any, bool) {
	for key := range strings.SplitSeq(path, ".") {
		object, _ := value.(map[string]any)
		list, _ := value.([]any)
		if member, found := object[key]; found {
			value = member
		} else if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(list) {
			value = list[i]
		} else {
			return nil, false
		}
	}
	return value, true
}

func asNumber(value any) (float64, bool) {
	text, _ := value.(json.Number)
	number, err := text.Float64()
	return number, err == nil
}

// members yields those of a JSON object in the order written, which a map would lose.
func members(object json.RawMessage) iter.Seq2[string, json.RawMessage] {
	return func(yield func(string, json.RawMessage) bool) {
		decoder := json.NewDecoder(bytes.NewReader(object))
		if opening, _ := decoder.Token(); opening != json.Delim('{') {
			return
		}
		for decoder.More() {
			var value json.RawMessage
			key, err := decoder.Token()
			if err != nil || decoder.Decode(&value) != nil || !yield(key.(string), value) {
				return
			}
		}
	}
}
