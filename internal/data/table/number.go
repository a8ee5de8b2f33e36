package table

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// A Notation says how the numbers of a file are written.
type Notation struct {
	DecimalComma bool
}

// ErrEmpty is the error for a cell that holds no value.
var ErrEmpty = errors.New("the value is missing")

var errAmbiguous = errors.New("could hold a decimal mark or a thousands separator; " +
	"save the file without digit grouping, with decimal points")

// Numbers appends the values of a cell to dst. A cell holds a number, a truth value, or a
// bracketed list of them as JSON, Python, NumPy or PyTorch prints it.
func (n Notation) Numbers(dst []float64, cell string) ([]float64, error) {
	if cell == "" {
		return dst, ErrEmpty
	}
	if n.parenthesised(cell) {
		return dst, fmt.Errorf("%.40q could be a negative number or a list; write it with a minus sign, or in [ ]", cell)
	}
	if last := cell[len(cell)-1]; last == ']' || last == ')' {
		return list(dst, cell)
	}
	v, ok := plain(cell)
	if ok && (!n.DecimalComma || !grouped(cell, '.')) {
		return append(dst, v), nil
	}
	if ok || !n.DecimalComma && grouped(cell, ',') {
		return dst, fmt.Errorf("%q %w", cell, errAmbiguous)
	}
	if v, ok = plain(delocalise(cell)); !ok {
		return dst, notNumber(cell)
	}
	return append(dst, v), nil
}

// parenthesised reports whether a cell is one number as accountants write a negative one.
func (n Notation) parenthesised(cell string) bool {
	if cell[0] != '(' || cell[len(cell)-1] != ')' || strings.HasSuffix(cell, ",)") {
		return false
	}
	inside := cell[1 : len(cell)-1]
	_, number := plain(delocalise(inside))
	return number && (n.DecimalComma || !strings.Contains(inside, ",") || strings.Contains(inside, "."))
}

func notNumber(cell string) error { return fmt.Errorf("%.40q is not a number", cell) }

func plain(word string) (float64, bool) {
	switch word {
	case "false", "False", "FALSE", "np.False_":
		return 0, true
	case "true", "True", "TRUE", "np.True_":
		return 1, true
	}
	if strings.IndexByte(word, ',') >= 0 { // spares strconv the making of an error
		return 0, false
	}
	v, err := strconv.ParseFloat(word, 64)
	return v, err == nil
}

// grouped reports whether a cell, such as 1,234, reads as a whole number of thousands too.
func grouped(cell string, mark byte) bool {
	cell = strings.TrimLeft(cell, "+-−")
	at := len(cell) - 4
	return at >= 1 && at <= 3 && cell[at] == mark && cell[0] != '0' &&
		strings.Trim(cell[:at], digits) == "" && strings.Trim(cell[at+1:], digits) == ""
}

const digits = "0123456789"

var thousands = sync.OnceValue(func() *regexp.Regexp {
	const commas, points, spaces = `((?:,\d{3})+)\.\d+`, `((?:\.\d{3})+),\d+`, `((?:[ '’\x{a0}\x{202f}]\d{3})+)(?:[.,]\d+)?`
	return regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(?:` + commas + "|" + points + "|" + spaces + ")$")
})

// delocalise rewrites a number with a typographic minus, a decimal comma or grouped digits.
func delocalise(cell string) string {
	cell = strings.ReplaceAll(cell, "−", "-")
	if strings.ContainsAny(cell, ". '’\u00a0\u202f") {
		if groups := thousands().FindStringSubmatch(cell); groups != nil {
			group := groups[1] + groups[2] + groups[3]
			cell = strings.Replace(cell, group, strings.ReplaceAll(group, string([]rune(group)[0]), ""), 1)
		}
	}
	return strings.Replace(cell, ",", ".", 1)
}

// list reads the likes of [1, 2], [1. 2.], (1, 2) and array([1., 2.], dtype=float32).
func list(dst []float64, cell string) ([]float64, error) {
	depth, before := 0, len(dst)
	for i := 0; i < len(cell); i++ {
		start := i
		for i < len(cell)-1 && !punctuation[cell[i]] {
			i++
		}
		word := cell[start:i]
		switch {
		case word == "" || cell[i] == '(' && wrapper(word):
		case word == "...":
			return dst, errors.New("the array was printed with its middle left out (...); write it with tolist()")
		case depth == 0:
			return dst, notNumber(cell)
		default:
			if v, ok := plain(unquote(word)); ok {
				dst = append(dst, v)
			} else if !strings.Contains(word, "=") { // as in dtype=float32
				return dst, notNumber(word)
			}
		}
		switch cell[i] {
		case '[', '(':
			depth++
		case ']', ')':
			depth--
		}
	}
	if depth != 0 {
		return dst, fmt.Errorf("the brackets of %.40q do not match", cell)
	}
	if len(dst) == before {
		return dst, ErrEmpty
	}
	return dst, nil
}

// unquote drops the quotes around a number, as in ["1.5", "2"].
func unquote(word string) string {
	if last := len(word) - 1; last > 0 && word[0] == word[last] && (word[0] == '"' || word[0] == '\'') {
		return word[1:last]
	}
	return word
}

var punctuation = [256]bool{'[': true, ']': true, '(': true, ')': true, ',': true, ';': true,
	' ': true, '\t': true, '\n': true, '\r': true}

func wrapper(word string) bool {
	return strings.EqualFold(word, "array") || word == "tensor" || strings.HasPrefix(word, "np.")
}

// Shape returns the dimensions of a cell that holds so many numbers: none for a bare number.
func Shape(cell string, size int) []int {
	var opened []int // lists at each depth
	depth := 0
	for _, c := range []byte(cell) {
		if c == '[' {
			if depth == len(opened) {
				opened = append(opened, 0)
			}
			opened[depth]++
			depth++
		} else if c == ']' && depth > 0 {
			depth--
		}
	}
	if len(opened) == 0 && size == 1 && !strings.HasPrefix(cell, "(") {
		return nil
	}
	if len(opened) == 0 || opened[0] != 1 {
		return []int{size}
	}
	opened = append(opened, size)
	shape := make([]int, len(opened)-1)
	for d := range shape {
		if opened[d+1]%opened[d] != 0 { // ragged
			return []int{size}
		}
		shape[d] = opened[d+1] / opened[d]
	}
	return shape
}
