package cpython

import (
	"context"
	"fmt"
	"strconv"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/internal/base/source"
	"github.com/ringfence/ringfence/internal/python/worldspec"
)

// Constants runs f, and returns those of the named globals that exist, each as an int64, a
// float64, a bool, a string, nil, or a []any, [worldspec.Tuple] or [worldspec.Dict] of such values.
func Constants(ctx context.Context, f source.File, o Options, names ...string) (map[string]any, error) {
	var reply struct{ Constants map[string]any }
	pool, err := open(ctx, f, o, map[string]any{"op": "constants", "names": append([]string{}, names...)}, &reply)
	if err != nil {
		return nil, err
	}
	return unboxAll(reply.Constants), pool.Close()
}

func unboxAll(constants map[string]any) map[string]any {
	for name, c := range constants {
		constants[name] = unbox(c)
	}
	return constants
}

// unbox reads a constant's JSON. A number is {"int": text} or {"float": text}, so that it keeps its
// type; a tuple is {"tuple": items}, and a dictionary {"keys": keys, "values": values}.
func unbox(c any) any {
	switch c := c.(type) {
	case []any:
		return lists.Map(c, unbox)
	case map[string]any:
		if items, ok := unbox(c["tuple"]).([]any); ok {
			return worldspec.Tuple(items)
		}
		if keys, ok := unbox(c["keys"]).([]any); ok {
			values, _ := unbox(c["values"]).([]any)
			return worldspec.Dict{Keys: keys, Values: values}
		}
		if n, err := strconv.ParseInt(fmt.Sprint(c["int"]), 10, 64); err == nil {
			return n
		}
		x, _ := strconv.ParseFloat(fmt.Sprint(c["float"]), 64)
		return x
	}
	return c
}
