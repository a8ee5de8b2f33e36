package syntax

import (
	"bytes"
	"slices"
	"sort"
	"sync"
)

// One file is read many times over: for its knobs and its program, with a knob changed, and with
// each edit that a diagnosis or a repair tries. The grammar takes nearly all the time of a parse,
// so it is shown only the statements that differ from a recent text.

const (
	maxRecent     = 8
	maxRecentSize = 64 << 10 // of a text that is remembered beside others
)

// A recent holds the last few items, and is safe for concurrent use.
type recent[T any] struct {
	mu    sync.Mutex
	items []T
}

// put adds an item, which came from a text of some size.
func (r *recent[T]) put(item T, size int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if size > maxRecentSize {
		r.items = nil
	}
	r.items = slices.Insert(r.items, 0, item)
	r.items = slices.Delete(r.items, min(len(r.items), maxRecent), len(r.items))
}

// take removes the newest item that suits.
func (r *recent[T]) take(suits func(T) bool) (item T, found bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.items, suits)
	if i >= 0 {
		item = r.items[i]
		r.items = slices.Delete(r.items, i, i+1)
	}
	return item, i >= 0
}

// A reading is the grammar's tree of a plain text.
type reading struct {
	lines  [][]byte // logical ones
	starts []int    // of each
	root   *node
}

var readings recent[*reading]

func newReading(plain []byte) *reading {
	r := &reading{lines: bytes.Split(plain, []byte("\n"))}
	start := 0
	for _, line := range r.lines {
		r.starts = append(r.starts, start)
		start += len(line) + 1
	}
	return r
}

// read returns the tree of the whole text. It is the caller's until that puts it among the readings.
func (s *scanner) read() *reading {
	now := newReading(s.plain)
	if old, found := readings.take(now.resembles); found && s.newUpdate(old, now).move(old.root, 0) {
		now.root = old.root
	} else {
		now.root = s.parse(0, len(s.plain), 0)
	}
	return now
}

// resembles reports whether only a few lines differ, and those keep their place in the layout.
func (r *reading) resembles(other *reading) bool {
	changes := 0
	return slices.EqualFunc(r.lines, other.lines, func(a, b []byte) bool {
		if bytes.Equal(a, b) {
			return true
		}
		changes++
		return changes <= 8 && indentOf(a) == indentOf(b) && indentOf(a) < min(len(a), len(b))
	})
}

func indentOf(line []byte) int { return len(line) - len(bytes.TrimLeft(line, " ")) }

// An update turns the tree of an old text into that of one which resembles it.
type update struct {
	*scanner
	old, now *reading
	changed  []bool // by line, since one line may hold a table of many thousands of tokens
}

func (s *scanner) newUpdate(old, now *reading) update {
	u := update{scanner: s, old: old, now: now}
	for i, line := range now.lines {
		u.changed = append(u.changed, !bytes.Equal(old.lines[i], line))
	}
	return u
}

// place returns where an offset has moved to, and whether its line has changed. On such a line
// only the offsets at its two ends mean anything.
func (u update) place(offset int) (moved int, changed bool) {
	i := sort.SearchInts(u.old.starts, offset+1) - 1
	was, is, column := u.old.lines[i], u.now.lines[i], offset-u.old.starts[i]
	if len(is) != len(was) && column > indentOf(was) {
		column += len(is) - len(was)
	}
	return u.now.starts[i] + column, u.changed[i]
}

// move gives a node its new place, and reports whether it is still right. It is not if it has a
// token on a changed line, unless that is within a statement that could be parsed again by itself.
func (u update) move(n *node, depth int) bool {
	var changed bool
	n.start, changed = u.place(n.start)
	n.end, _ = u.place(n.end)
	if len(n.all) == 0 {
		return !changed || n.kind == ";" // each line of simple statements has one, whatever it says
	}
	hasStatements := n.kind == "block" || n.kind == "module"
	for _, kid := range n.all {
		if isRight := u.move(kid, depth+1) || hasStatements && u.parseAgain(kid, depth); !isRight {
			return false
		}
	}
	return true
}

// parseAgain replaces a statement that has its lines to itself, and reports whether it still fills them.
func (u update) parseAgain(n *node, depth int) bool {
	if n.end < n.start || n.end > len(u.plain) {
		return false
	}
	from := bytes.LastIndexByte(u.plain[:n.start], '\n') + 1
	rest, _, _ := bytes.Cut(u.plain[n.end:], []byte("\n"))
	if indentOf(u.plain[from:]) != n.start-from || indentOf(rest) != len(rest) {
		return false
	}
	var statements []*node
	err := Catch[*Error](func() { statements = u.parse(from, n.end+len(rest), depth).kids })
	if err != nil || len(statements) != 1 { // a parse of the whole text will say what is wrong
		return false
	}
	was := *n
	*n = *statements[0]
	return n.kind == was.kind && n.start == was.start && n.end == was.end
}
