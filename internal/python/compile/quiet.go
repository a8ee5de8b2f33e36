package compile

import (
	"slices"
	"strings"

	"github.com/ringfence/ringfence/internal/python/compile/number"
)

// logger stands for any "logging.Logger".
const logger = "logging.Logger()"

// stream stands for the standard output and error.
const stream = module("sys.stdout")

// A quietContext is a context manager that changes nothing that a graph can see.
type quietContext struct{}

// defineQuiet defines the functions that only print, or say how to print. Here they do nothing.
func defineQuiet() {
	quiet := func(name, params string) { define(name, params, (*machine).mention) }
	library["sys.stdout"], library["sys.stderr"] = stream, stream
	define("print", "* sep= end= flush= file=", func(m *machine, a []value) value {
		if given(a[4]) && !same(a[4], stream) {
			m.Refuse("printing to a file")
		}
		return m.mention(a)
	})
	define("warnings.warn", "message category? stacklevel=", func(m *machine, a []value) value {
		if c, _ := a[1].(*class); given(a[1]) && !c.inherits(exceptions["Warning"]) {
			m.Refuse("a category that is not a warning")
		}
		return m.mention(a)
	})
	quiet("numpy.set_printoptions", "precision= suppress= linewidth=")
	quiet("logging.basicConfig", "level= format= datefmt=")
	quiet(logger+".setLevel", "level")
	quiet(logger+".addHandler", "_")
	quiet("logging.NullHandler", "")
	for name := range strings.FieldsSeq("debug info warning error critical exception") {
		quiet("logging."+name, "_ * exc_info=")
		quiet(logger+"."+name, "_ * exc_info=")
	}
	for i, name := range strings.Fields("NOTSET DEBUG INFO WARNING ERROR CRITICAL") {
		library["logging."+name] = constant{number.Int, float64(10 * i)}
	}
	define("logging.getLogger", "name?", func(*machine, []value) value { return module(logger) })

	ignoring := func(name, params string, modes int, result value) {
		define(name, params, func(m *machine, a []value) value {
			if slices.ContainsFunc(a[:modes], func(v value) bool { return v != nil && !same(v, "ignore") }) {
				m.Refuse("%s that does not ignore", name)
			}
			return result
		})
	}
	const faults = "all= divide= over= under= invalid="
	ignoring("warnings.simplefilter", "action category?", 1, none{})
	ignoring("warnings.filterwarnings", "action category=", 1, none{})
	ignoring("numpy.errstate", faults, len(strings.Fields(faults)), quietContext{})
}

// mention makes sure that printing these arguments would run none of the model's code.
func (m *machine) mention(args []value) value {
	for _, v := range args {
		if rest, ok := v.(tuple); ok {
			for _, item := range rest {
				m.str(item)
			}
		} else {
			m.str(v)
		}
	}
	return none{}
}
