package campaign

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ringfence/ringfence/internal/base/lists"
)

// lookup follows a dotted path of keys and indices, such as "turns.0.failures". No other sign has a meaning in it.
func lookup(result []byte, path string) gjson.Result {
	return gjson.GetBytes(result, strings.Join(lists.Map(strings.Split(path, "."), gjson.Escape), "."))
}

// spell returns a value as text: a number as it was written, and nothing for null.
func spell(value gjson.Result) string {
	if value.Type == gjson.Number {
		return value.Raw
	}
	return value.String()
}
