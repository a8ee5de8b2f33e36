package worker

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/ringfence/ringfence/internal/base/lists"
	"github.com/ringfence/ringfence/sim"
)

// A Request is one message to a worker. On the wire, it and its reply are two 32-bit lengths, a
// JSON header and a binary body. A reply without a header is a sign of life.
type Request struct {
	Header  any
	Body    []byte
	Units   int           // the most signs of life that may come before the reply
	Limit   int           // the most bytes in the reply, beyond a small header
	Timeout time.Duration // if not the pool's
	// Answer, if set, answers the worker's questions: replies with a body and no header. The time
	// that it takes is not counted against the worker. A nil header is left out.
	Answer func(question []byte) (header any, body []byte, err error)
}

const (
	maxHeader  = 16 << 20
	maxMessage = 400 // characters
	// FaultSize is the most bytes that one fault adds to a reply.
	FaultSize = 12 * maxMessage
)

var errGarbled = errors.New("the Python worker's reply is garbled; did the code write to a descriptor that it had not opened?")

func writeFrame(w io.Writer, header any, body []byte) (err error) {
	var head []byte
	if header != nil {
		if head, err = json.Marshal(header); err != nil {
			return err
		}
	}
	lengths := binary.NativeEndian.AppendUint32(nil, uint32(len(head)))
	lengths = binary.NativeEndian.AppendUint32(lengths, uint32(len(body)))
	_, err = w.Write(slices.Concat(lengths, head, body))
	return err
}

func readFrame(r io.Reader, limit int) (head, body []byte, err error) {
	var lengths [8]byte
	if _, err := io.ReadFull(r, lengths[:]); err != nil {
		return nil, nil, err
	}
	headSize, bodySize := int64(binary.NativeEndian.Uint32(lengths[:])), int64(binary.NativeEndian.Uint32(lengths[4:]))
	if headSize+bodySize > int64(limit) {
		return nil, nil, errGarbled
	}
	frame := make([]byte, headSize+bodySize)
	_, err = io.ReadFull(r, frame)
	return frame[:headSize], frame[headSize:], err
}

// Clean makes a worker's text fit to print: one line, of bounded length, without control characters.
func Clean(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
	line := []rune(strings.Join(words, " "))
	if len(line) > maxMessage {
		line = append(line[:maxMessage-1], '…')
	}
	return string(line)
}

// AppendFloats appends values to a body.
func AppendFloats(body []byte, values ...float64) []byte {
	for _, v := range values {
		body = binary.NativeEndian.AppendUint64(body, math.Float64bits(v))
	}
	return body
}

// Key returns a step's noise as a worker takes it.
func Key(noise sim.Noise) float64 { return float64(noise.Bits(0) >> 11) }

// Keys returns the [Key] of each of so many steps.
func Keys(noise sim.Noise, steps int) []float64 {
	keys := make([]float64, steps)
	for t := range keys {
		keys[t] = Key(noise.After(t))
	}
	return keys
}

// AppendLane appends one lane's vector to a body.
func AppendLane(body []byte, c sim.Columns, lane int) []byte {
	for _, column := range c {
		body = AppendFloats(body, column[lane])
	}
	return body
}

// Float returns number i of a body.
func Float(body []byte, i int) float64 {
	return math.Float64frombits(binary.NativeEndian.Uint64(body[8*i:]))
}

// Floats returns n numbers of a body, from number first on.
func Floats(body []byte, first, n int) []float64 {
	return lists.Map(lists.Range(first, n), func(i int) float64 { return Float(body, i) })
}

// OutcomeSize returns the bytes of one transition in a reply: the next state, the reward, and a
// status, which is 0, or 1 for termination, or 2 plus the index of a fault.
func OutcomeSize(stateSize int) int { return 8 * (stateSize + 2) }

// SetOutcome writes a transition from a reply into a lane, and reports whether it made sense.
func SetOutcome(b *sim.Batch, lane int, outcome []byte, faults []string) bool {
	for j, column := range b.Next {
		column[lane] = Float(outcome, j)
	}
	status := Float(outcome, len(b.Next)+1)
	if !(status >= 0 && status < float64(2+len(faults))) {
		return false
	}
	b.Reward[lane], b.Done[lane], b.Fault[lane] = Float(outcome, len(b.Next)), status == 1, nil
	if status >= 2 {
		b.Fault[lane] = errors.New(Clean(faults[int(status)-2]))
	}
	return true
}

// Units returns the most signs of life for n items, which a worker repeats to check them.
func Units(n int) int { return 20 * (n + 1) }
