package sim

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A Layout says how a flat vector looks in Python. It is a tree, whose leaves hold the components in order.
type Layout struct {
	Form  Form
	Kinds []Kind // one per component
	Shape []int  // of an Array, in row-major order

	// Parts are the values of a Dict, or the items of a Tuple or List that holds more than bare numbers.
	// Only the number of their Kinds counts, so that the root alone says what each component is.
	Parts   []Layout `json:",omitempty"`
	Keys    []string `json:",omitempty"` // of a Dict, one per part
	IntKeys bool     `json:",omitempty"` // the keys are ints, written in decimal

	// A leaf of a game may hold more than numbers; see [Literal] for what a symbol can be.
	Coding  Coding `json:",omitempty"`
	Symbols []any  `json:",omitempty"`
}

// A Form is a Python container.
type Form int

// The forms.
const (
	List   Form = iota
	Scalar      // a bare float or int
	Array       // a NumPy array: int64 when every component is an Integer, or else float64
	Tuple
	Dict
)

// A Kind is the number type of one component.
type Kind int

// The kinds.
const (
	Float64 Kind = iota
	Float32      // the truth rounds it to float32; a model still receives a float64
	Integer
)

// Join returns the List, Tuple or Dict of these parts. Only a Dict has keys.
func Join(form Form, keys []string, parts ...Layout) Layout {
	l := Layout{Form: form, Keys: keys}
	for _, part := range parts {
		l.Kinds = append(l.Kinds, part.Kinds...)
	}
	if form == Dict || slices.ContainsFunc(parts, func(part Layout) bool { return part.Form != Scalar }) {
		l.Parts = parts
	}
	return l
}

// Size returns the number of components.
func (l Layout) Size() int { return len(l.Kinds) }

// IsLeaf reports whether the layout is a number, an array, or a flat list or tuple.
func (l Layout) IsLeaf() bool { return l.Form != Dict && len(l.Parts) == 0 }

// Fold makes something of each leaf from its share of the components, and joins those up to the root.
func Fold[C, T any](l Layout, components []C, leaf func(Layout, []C) T, join func(Layout, []T) T) T {
	if l.IsLeaf() {
		return leaf(l, components)
	}
	parts, start := make([]T, len(l.Parts)), 0
	for i, part := range l.Parts {
		end := start + part.Size()
		part.Kinds = l.Kinds[start:end]
		parts[i] = Fold(part, components[start:end], leaf, join)
		start = end
	}
	return join(l, parts)
}

// Key returns the Python for the key of part i, or for its index.
func (l Layout) Key(i int) string {
	switch {
	case l.Form != Dict:
		return strconv.Itoa(i)
	case l.IntKeys:
		return l.Keys[i]
	}
	return strconv.Quote(l.Keys[i])
}

// Value returns a flat vector as JSON should show it: a bare number for a Scalar, an object for a
// Dict, or else a list. An array is flat.
func (l Layout) Value(x []float64) any {
	leaf := func(l Layout, x []float64) any {
		switch {
		case l.Form == Scalar:
			return l.Decode(x[0])
		case l.Coding == Plain:
			return x
		}
		values := make([]any, len(x))
		for j, v := range x {
			values[j] = l.Decode(v)
		}
		return values
	}
	return Fold(l, x, leaf, func(l Layout, parts []any) any {
		if l.Form != Dict {
			return parts
		}
		object := map[string]any{}
		for i, key := range l.Keys {
			object[key] = parts[i]
		}
		return object
	})
}

// Display returns the Python that holds an expression for each component. An array is written as lists.
func (l Layout) Display(components []string) string { return Fold(l, components, display, display) }

func display(l Layout, items []string) string {
	switch {
	case l.Form == Scalar:
		return items[0]
	case l.Form == Tuple && len(items) == 1:
		return "(" + items[0] + ",)"
	case l.Form == Tuple:
		return "(" + strings.Join(items, ", ") + ")"
	case l.Form == Dict:
		for i := range items {
			items[i] = l.Key(i) + ": " + items[i]
		}
		return "{" + strings.Join(items, ", ") + "}"
	case len(l.Shape) > 1 && len(items) > 0:
		var rows []string
		for row := range slices.Chunk(items, len(items)/l.Shape[0]) {
			rows = append(rows, display(Layout{Shape: l.Shape[1:]}, row))
		}
		items = rows
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// Format writes a vector with every digit: as the Python for its tree, or else as one list.
func (l Layout) Format(x []float64) string {
	words := make([]string, len(x))
	for j, v := range x {
		words[j] = strconv.FormatFloat(v, 'g', -1, 64)
		if j < l.Size() && l.Kinds[j] == Integer && math.Abs(v) < 1<<53 {
			words[j] = strconv.FormatFloat(v, 'f', -1, 64)
		}
	}
	if l.IsLeaf() && l.Coding == Plain || len(x) != l.Size() {
		return display(Layout{}, words)
	}
	leaf := func(l Layout, words []string) string {
		for j := 0; l.Coding != Plain && j < len(words); j++ {
			words[j] = Literal(l.Decode(x[j]))
		}
		x = x[len(words):]
		return display(l, words)
	}
	return Fold(l, words, leaf, display)
}

// Subscripts returns the Python that picks each component out of a value, such as `["pos"][0]`.
func (l Layout) Subscripts() []string {
	return l.paths(func(l Layout, i int) string { return "[" + l.Key(i) + "]" })
}

// Names returns a distinct identifier for each component: its keys and indices, such as pos_0, or
// else s0, s1 and so on.
func (l Layout) Names() []string {
	names := l.paths(func(l Layout, i int) string {
		if l.Form == Dict {
			return "_" + strings.Map(wordCharacter, l.Keys[i])
		}
		return "_" + strconv.Itoa(i)
	})
	taken := map[string]bool{}
	for j, name := range names {
		name = strings.TrimPrefix(name, "_")
		if l.IsLeaf() || name == "" {
			name = strconv.Itoa(j)
		}
		if unicode.IsDigit([]rune(name)[0]) {
			name = "s" + name
		}
		for taken[name] {
			name += "_"
		}
		names[j], taken[name] = name, true
	}
	return names
}

func wordCharacter(r rune) rune {
	if unicode.IsLetter(r) || unicode.IsDigit(r) {
		return r
	}
	return '_'
}

// paths joins, for each component, the steps that lead to it from the root.
func (l Layout) paths(step func(container Layout, i int) string) []string {
	leaf := func(l Layout, paths []string) []string {
		shape := l.Shape
		if shape == nil && l.Form != Scalar {
			shape = []int{l.Size()}
		}
		for j := range paths {
			rest := j
			for _, length := range slices.Backward(shape) {
				paths[j] = step(l, rest%length) + paths[j]
				rest /= length
			}
		}
		return paths
	}
	return Fold(l, make([]string, l.Size()), leaf, func(l Layout, parts [][]string) (paths []string) {
		for i, part := range parts {
			for _, path := range part {
				paths = append(paths, step(l, i)+path)
			}
		}
		return paths
	})
}

// check reports a tree whose parts do not add up.
func (l Layout) check() error {
	size := 0
	for _, part := range l.Parts {
		if err := part.check(); err != nil {
			return err
		}
		size += part.Size()
	}
	switch {
	case l.Form == Dict && len(l.Keys) != len(l.Parts):
		return fmt.Errorf("a layout has %d keys and %d parts", len(l.Keys), len(l.Parts))
	case !l.IsLeaf() && size != l.Size():
		return fmt.Errorf("a layout has %d components, and its parts have %d", l.Size(), size)
	}
	return nil
}
