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

// importTyping is "from typing import *".
func (f *frame) importTyping() {
	for name := range strings.FieldsSeq(`AbstractSet Annotated Any AnyStr AsyncContextManager AsyncGenerator AsyncIterable AsyncIterator
		Awaitable BinaryIO ByteString Callable ChainMap ClassVar Collection Concatenate Container ContextManager Coroutine Counter
		DefaultDict Deque Dict Final ForwardRef FrozenSet Generator Generic Hashable IO ItemsView Iterable Iterator KeysView List Literal
		LiteralString Mapping MappingView Match MutableMapping MutableSequence MutableSet NamedTuple Never NewType NoReturn NotRequired
		Optional OrderedDict ParamSpec ParamSpecArgs ParamSpecKwargs Pattern Protocol Required Reversible Self Sequence Set Sized
		SupportsAbs SupportsBytes SupportsComplex SupportsFloat SupportsIndex SupportsInt SupportsRound TYPE_CHECKING Text TextIO Tuple
		Type TypeAlias TypeAliasType TypeGuard TypeVar TypeVarTuple TypedDict Union Unpack ValuesView assert_never assert_type cast
		clear_overloads dataclass_transform final get_args get_origin get_overloads get_type_hints is_typeddict no_type_check
		no_type_check_decorator overload override reveal_type runtime_checkable`) {
		f.store(name, orElse(f.builtinNamed("typing."+name), opaque("typing."+name)))
	}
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
