package logs

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/data/table"
)

// jsonLines reads JSON records as a table. Its columns are the keys that the first chunk uses, with
// nested ones joined by dots. A record is one row or, if batched, a list of steps.
type jsonLines struct {
	textReader
	path     string
	root     key
	keys     []string
	optional []bool // by column: the first record, or its first step, lacks it
	batched  bool
	// episodes is the key under which a document lists its records, beside remarks on them all; or "".
	episodes string
	// firstRecords counts the records of the first chunk.
	firstRecords int
}

// A key is a place in a record.
type key struct {
	name, path string
	depth      int
	column     int // or −1
	children   []*key
	byName     map[string]int
}

// stepLists are the keys under which a record may list its steps as objects.
var stepLists = []string{"steps", "transitions", "trajectory", "rollout", "frames", "data"}

// child returns the key below k, and its index if it is known. Keys nearly always come in one
// order, so trying the guess spares the map.
func (k *key) child(name string, guess int, learn bool) (*key, int) {
	if guess < len(k.children) && k.children[guess].name == name {
		return k.children[guess], guess
	}
	if i, known := k.byName[name]; known {
		return k.children[i], i
	}
	c := &key{name: name, path: name, depth: k.depth + 1, column: -1}
	if k.depth > 0 {
		c.path = k.path + "." + name
	}
	if !learn {
		return c, guess - 1
	}
	if k.byName == nil {
		k.byName = map[string]int{}
	}
	k.byName[name] = len(k.children)
	k.children = append(k.children, c)
	return c, len(k.children) - 1
}

// A walker visits the values of a record that are not null. step is the index in the list of
// objects that holds a value, or −1.
type walker struct {
	learn bool
	visit func(k *key, value string, step int)
}

// walk reports whether the value is well formed.
func (w *walker) walk(k *key, value string, step int) bool {
	const deepest = 16
	switch {
	case value == "null":
	case value[0] == '"':
		w.visit(k, strings.TrimSpace(unquote(value)), step)
	case value[0] == '{' && k.depth < deepest:
		at := -1
		return members(value, func(name, inner string) bool {
			var c *key
			c, at = k.child(name, at+1, w.learn)
			return w.walk(c, inner, step)
		})
	case value[0] == '[' && step < 0 && holdsObjects(value):
		return members(value, func(_, inner string) bool {
			step++
			return w.walk(k, inner, step)
		})
	default:
		w.visit(k, value, step)
	}
	return true
}

// holdsObjects reports whether a value is an object, or a list of them.
func holdsObjects(value string) bool {
	return strings.HasPrefix(trimSpace(strings.TrimPrefix(value, "[")), "{")
}

// records walks each record of a chunk, and then calls done with its line.
func (j *jsonLines) records(chunk table.Chunk, w *walker, done func(line int) error) error {
	line := chunk.Line - 1
	var records []string
	for text := range strings.Lines(string(chunk.Text)) {
		line++
		if text = strings.TrimSpace(text); isRemark(text) {
			continue
		}
		records = j.appendRecords(records[:0], text)
		for _, record := range records {
			var err error
			if holdsObjects(record) && w.walk(&j.root, record, -1) {
				err = done(line)
			} else {
				err = explain(record)
			}
			if err != nil {
				return fmt.Errorf("%s:%d: %w", j.path, line, err)
			}
		}
	}
	return nil
}

func openJSON(path string, r *bufio.Reader, start int) (format, error) {
	chunks := table.NewChunker(path, recordLines(r, start), maxJSONRecord)
	j := &jsonLines{path: path, root: key{column: -1}, textReader: textReader{next: chunks.Next}}
	var err error
	if j.chunks[0], err = chunks.Next(nil); err != nil {
		return nil, err
	}
	j.episodes = episodeList(j.chunks[0])
	learn := func(k *key, _ string, step int) {
		if k.column < 0 {
			k.column = len(j.keys)
			j.keys = append(j.keys, columnName(k, step))
			j.optional = append(j.optional, j.firstRecords > 0 || step > 0)
		}
	}
	return j, j.records(j.chunks[0], &walker{true, learn}, func(int) error {
		j.firstRecords++
		return nil
	})
}

func columnName(k *key, step int) string {
	if list, inner, ok := strings.Cut(k.path, "."); ok && step >= 0 && slices.Contains(stepLists, list) {
		return inner
	}
	return k.path
}

func (j *jsonLines) columns() []string { return j.keys }

// A record holds, for each column, its one value or its value at each step.
type record struct {
	cells   []string
	steps   [][]string
	unknown error // about a key that the first chunk lacks
}

// eachRecord gathers the records of a chunk.
func (j *jsonLines) eachRecord(chunk table.Chunk, use func(line int, r *record) error) error {
	r := &record{cells: make([]string, len(j.keys)), steps: make([][]string, len(j.keys))}
	checked := map[string]bool{}
	gather := func(k *key, value string, step int) {
		switch {
		case k.column >= 0 && step < 0:
			r.cells[k.column] = value
		case k.column >= 0:
			r.steps[k.column] = append(padded(r.steps[k.column], step), value)
		case !checked[k.path] && r.unknown == nil:
			checked[k.path] = true
			r.unknown = j.checkLate(columnName(k, step))
		}
	}
	return j.records(chunk, &walker{visit: gather}, func(line int) error {
		if r.unknown != nil {
			return r.unknown
		}
		err := use(line, r)
		for i := range r.cells {
			r.cells[i], r.steps[i] = "", r.steps[i][:0]
		}
		return err
	})
}

// padded returns a list of n cells, adding empty ones.
func padded(cells []string, n int) []string {
	for len(cells) < n {
		cells = append(cells, "")
	}
	return cells[:n]
}

func (j *jsonLines) checkLate(text string) error {
	if j.checkUnread(parseName(0, text), text) == nil {
		return nil
	}
	return fmt.Errorf("%.40q looks like a reward or an ending, and the first rows lack it; "+
		"add it there, or give --columns ignore=%.40[1]s", text)
}

// list returns the steps of a column, and whether it is a list at all.
func (r *record) list(column int) ([]string, bool) {
	cell := r.cells[column]
	if len(r.steps[column]) > 0 || !strings.HasPrefix(cell, "[") {
		return r.steps[column], len(r.steps[column]) > 0
	}
	var steps []string
	add := func(_, value string) bool {
		steps = append(steps, unquote(value))
		return true
	}
	if !members(cell, add) {
		return nil, false
	}
	return steps, true
}

// holdsSteps reports whether a record is a list of steps. A value that a step has only one of
// shows that. Failing those, the signs are states that are a list of vectors, each following from
// the last, and a record that is alone in its chunk.
func (j *jsonLines) holdsSteps(r *record) bool {
	columns, alone := j.schema.columns, j.firstRecords == 1
	if len(r.steps[columns[action][0]]) > 0 && len(r.steps[columns[state][0]]) > 0 {
		return true
	}
	states, _ := r.list(columns[state][0])
	actions, _ := r.list(columns[action][0])
	if len(actions) == 0 || len(states) != len(actions) && len(states) != len(actions)+1 {
		return false
	}
	vectors := strings.HasPrefix(states[0], "[")
	if scalars := slices.Concat(columns[reward : truncated+1]...); len(scalars) > 0 {
		values, _ := r.list(scalars[0])
		return len(values) > 1 || len(values) == 1 && len(actions) == 1 && vectors
	}
	if len(actions) == 1 || columns[next] == nil {
		return len(actions) > 1 && (vectors || alone)
	}
	nexts, _ := r.list(columns[next][0])
	chained := len(nexts) > 0 && nexts[0] == states[1]
	return vectors && (alone || chained) || alone && chained && len(actions) > 2
}

func (j *jsonLines) start(s *schema) (traits, error) {
	j.schema = s
	if s.layout.replayBuffer && slices.Contains(j.keys, "pos") {
		return traits{}, fmt.Errorf("%s: a ring buffer, with pos and full, is read only from arrays; save it with numpy.savez",
			j.path)
	}
	err := j.eachRecord(j.chunks[0], func(_ int, r *record) error {
		j.batched = j.batched || j.holdsSteps(r)
		return nil
	})
	if err == nil {
		err = j.eachRecord(j.chunks[0], j.measureRecord)
	}
	j.parse = func(chunk table.Chunk, p *page) error {
		return j.eachRecord(chunk, func(line int, r *record) error {
			if j.batched {
				return j.addBatch(p, line, r)
			}
			return j.addRow(p, line, j.row(r.cells))
		})
	}
	return traits{text: true, shaped: true}, err
}

// measureRecord takes the shapes from the first step of the first record.
func (j *jsonLines) measureRecord(_ int, r *record) error {
	if j.fields != nil {
		return nil
	}
	for column := 0; j.batched && column < len(r.cells); column++ {
		if steps, isList := r.list(column); isList {
			r.cells[column] = padded(steps, 1)[0]
		}
	}
	err := j.measureRow(j.row(r.cells))
	// An axis of one environment stands before every value, so even the reward has it.
	for _, r := range []role{state, action} {
		if j.batched && len(j.shape[reward]) > 0 && len(j.shape[r]) > 1 && j.shape[r][0] == 1 {
			j.shape[r] = j.shape[r][1:]
			j.unsure[r] = slices.Equal(j.shape[r], []int{1})
		}
	}
	return err
}

// row fills in the flags that are written only where they are set.
func (j *jsonLines) row(cells []string) []string {
	for _, columns := range j.schema.columns[done : first+1] {
		if columns != nil && cells[columns[0]] == "" && j.optional[columns[0]] {
			cells[columns[0]] = "0"
		}
	}
	return cells
}

func (j *jsonLines) addBatch(p *page, line int, r *record) (err error) {
	values, isList := make([][]float64, len(j.fields)), make([]bool, len(j.fields))
	actions := 0
	for k, f := range j.fields {
		var cells []string
		cells, isList[k] = r.list(f.column)
		if !isList[k] {
			cells = []string{r.cells[f.column]}
		}
		if f.role == action {
			actions = len(cells)
		}
		optional := f.role.isFlag() && j.optional[f.column]
		if optional && isList[k] {
			cells = padded(cells, max(actions, len(cells)))
		}
		for _, cell := range cells {
			if optional && cell == "" {
				cell = "0"
			}
			if values[k], err = j.appendCell(values[k], f, cell); err != nil {
				return err
			}
		}
	}
	return j.addSteps(p, line, values, isList)
}
