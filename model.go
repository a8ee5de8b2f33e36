package ringfence

import (
	"context"
	"io"
	"time"

	"github.com/ringfence/ringfence/internal/engine/load"
	"github.com/ringfence/ringfence/internal/python/cpython"
	"github.com/ringfence/ringfence/results"
	"github.com/ringfence/ringfence/sim"
)

// Source is a file's text, with the name that messages call it by.
type Source = results.Source

// An Engine runs a model or a world.
type Engine string

// The engines.
const (
	Native   Engine = "native"   // compiled, to machine code
	Portable Engine = "portable" // compiled, and evaluated in Go with the same bits
	CPython  Engine = "cpython"
	Go       Engine = "go" // dynamics written in Go
)

// LoadOptions say how Python is run.
type LoadOptions struct {
	// Engine forces an engine on a model. By default it is compiled if it can be, and otherwise
	// runs confined in CPython.
	Engine  Engine
	Python  string        // the interpreter; by default, that of the active environment
	Trust   bool          // run models in CPython without confinement
	Timeout time.Duration // how long CPython may take to answer
	Memory  int64         // the bytes that one CPython process may use
	// Read lists files and folders that a confined model may read, beyond its modules and weights.
	Read []string
}

func (o LoadOptions) internal() load.Options {
	return load.Options{
		Engine: string(o.Engine),
		Python: cpython.Options{Python: o.Python, Trust: o.Trust, Timeout: o.Timeout, Memory: o.Memory, Read: o.Read},
	}
}

// A Model is dynamics under test, ready to run. It is safe for concurrent use.
type Model struct {
	Name   string
	Source Source // empty for dynamics written in Go, and for a simulator
	Engine Engine
	// Note names the line that kept it off the fast path or that keeps state, or says how a simulator is restored.
	Note string
	Sim  sim.Model

	dir    string // the folder that it may read and import from, if any
	owned  bool
	isMode bool // it is the world's own text, with the knob MODE changed
}

// NewModel wraps dynamics written in Go.
func NewModel(name string, dynamics sim.Model) *Model {
	return &Model{Name: name, Engine: Go, Sim: dynamics}
}

// Close ends any CPython processes that the model started.
func (m *Model) Close() error {
	if closer, ok := m.Sim.(io.Closer); ok && m.owned {
		return closer.Close()
	}
	return nil
}

func loadedModel(name string, s load.Script, l load.Loaded) *Model {
	engine := Engine(sim.TraitsOf(l.Model).Engine)
	return &Model{Name: name, Source: s.File, Engine: engine, Note: l.Note, Sim: l.Model, dir: s.Dir, owned: true}
}

func openScript(ctx context.Context, name string, s load.Script, sig sim.Signature, o load.Options) (*Model, error) {
	loaded, err := load.Model(ctx, s, sig, o)
	if err != nil {
		return nil, err
	}
	return loadedModel(name, s, loaded), nil
}

// Subject says what was measured, and on which engine.
type Subject struct {
	Model      string `json:"model"`
	World      string `json:"world"`
	Engine     Engine `json:"engine"`
	EngineNote string `json:"engine_note,omitempty"` // see [Model.Note]
	// WorldEngine is empty where there is no world, as for a log.
	WorldEngine Engine `json:"world_engine,omitempty"`
	WorldNote   string `json:"world_note,omitempty"`
}

func subject(w *World, m *Model) Subject {
	return Subject{m.Name, w.Name, m.Engine, m.Note, w.Engine, w.Note}
}

func (m *Model) hash() string {
	if m.Source.Text == "" {
		return ""
	}
	return m.Source.Hash()
}
