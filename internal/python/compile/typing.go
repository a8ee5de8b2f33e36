package compile

import (
	"strings"

	"github.com/ringfence/ringfence/internal/python/syntax"
)

var (
	futureAnnotations = &hint{}
	typedDictClass    = &hint{}
	// containers lists, for an abstract container, which of the basic types and NumPy's are instances of it.
	containers = map[*hint]string{}
)

// typedDict returns the class that a "TypedDict" defines. It makes plain dicts.
func (f *frame) typedDict(c *class) value {
	f.declared(c, func(name string, s *syntax.Assign) {
		f.checkAnnotations(s.Annotations)
		if s.Value != nil {
			f.Refuse("a value for the key %s", name)
		}
	})
	made := *library["dict"].(*builtin)
	made.name = "TypedDict"
	return &made
}

func defineTyping() {
	const sequences = "str tuple list"
	for name, instances := range map[string]string{
		"Sequence": sequences, "Iterable": sequences + " numpy.ndarray", "Sized": sequences + " numpy.ndarray", "Mapping": "dict",
		"MutableSequence": "list",
		"Callable":        "", "Collection": "", "Generator": "", "Hashable": "", "Iterator": "", "MutableMapping": "",
	} {
		h := &hint{}
		library["collections.abc."+name], library["typing."+name], containers[h] = h, h, instances
	}
	for name := range strings.FieldsSeq(`Annotated Any ClassVar DefaultDict Deque Dict Final FrozenSet List Literal NoReturn Optional
		Self Set SupportsFloat SupportsIndex SupportsInt Tuple Type TypeAlias Union`) {
		library["typing."+name] = &hint{}
	}
	for name := range strings.FieldsSeq(`ArrayLike DTypeLike NDArray`) {
		library["numpy.typing."+name] = &hint{}
	}
	library["__future__.annotations"] = futureAnnotations
	library["typing.TYPE_CHECKING"] = constant{} // False
	for name := range strings.FieldsSeq(`division print_function absolute_import`) {
		library["__future__."+name] = &hint{}
	}
	define("typing.cast", "_ _", func(_ *machine, a []value) value { return a[1] })
	define("typing.final", "_", func(_ *machine, a []value) value { return a[0] })
	library["typing.TypedDict"] = typedDictClass
	define("typing.NewType", "_ _", func(*machine, []value) value {
		return &builtin{"NewType", "_", func(_ *machine, a []value) value { return a[0] }}
	})
	define("typing.TypeVar", "_ * bound=", func(*machine, []value) value { return &hint{} })
}
