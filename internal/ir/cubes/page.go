package cubes

import (
	"encoding/binary"
	"maps"
	"slices"
)

// A block is a bit for each of as many cubes as are tested in one pass over the inputs.
type block [4]uint64

// A page gives a bit to each cube that matters while the pivot is in one class.
type page struct {
	blocks  [][]block // the cubes that are left possible, by the place of an input and then its class
	derived []derived
	serving []uint64 // the cubes that are part of a condition
	serves  []uint32 // which one, by cube
}

// A derived variable holds where one of its members does.
type derived struct {
	members []uint64
	allowed [2][]uint64 // the cubes that are left possible where it fails, and where it holds
}

func (d *derived) apply(live []uint64) {
	var found uint64
	for w, members := range d.members {
		found |= live[w] & members
	}
	for w, allowed := range d.allowed[min(found, 1)] {
		live[w] &= allowed
	}
}

// A numbering gives out the bits of a page.
type numbering struct {
	*formulas
	pivot   literal
	cubes   []cube
	bits    map[string]int
	members map[int][]int // by derived variable
}

// number returns the bits of those cubes that the pivot leaves possible. Alike ones share a bit if they may.
func (n *numbering) number(u union, mayShare bool) (bits []int) {
	for _, c := range u {
		if _, isPossible := intersect(c, cube{n.pivot}); !isPossible {
			continue
		}
		var key []byte
		for _, l := range c {
			if l.variable != n.pivot.variable {
				key = binary.AppendUvarint(binary.AppendUvarint(key, uint64(l.variable)), l.classes)
			}
		}
		bit, known := n.bits[string(key)]
		if !known || !mayShare {
			bit = len(n.cubes)
			n.cubes, n.bits[string(key)] = append(n.cubes, c), bit
		}
		bits = append(bits, bit)
	}
	return bits
}

// newPage returns nil if one evaluation would read more words than the budget.
func newPage(f *formulas, inputs []int, class, budget int) *page {
	n := &numbering{formulas: f, pivot: literal{inputs[0], 1 << class}, bits: map[string]int{}, members: map[int][]int{}}
	p := new(page)
	var serving []int
	for cond, u := range f.conds {
		for _, bit := range n.number(u, false) {
			serving, p.serves = append(serving, bit), append(p.serves, uint32(cond))
		}
	}
	for i := 0; i < len(n.cubes); i++ {
		for _, l := range n.cubes[i] {
			if _, known := n.members[l.variable]; !known && l.variable >= firstDerived {
				n.members[l.variable] = n.number(f.derived[l.variable-firstDerived], true)
			}
		}
	}
	if n.words()*(len(inputs)+2*len(n.members)) > budget {
		return nil
	}
	p.serving = n.mask(serving)
	p.blocks = make([][]block, n.words()/len(block{}))
	for _, input := range inputs {
		for _, mask := range n.allowed(input, f.classes) {
			for i := range p.blocks {
				p.blocks[i] = append(p.blocks[i], block(mask[i*len(block{}):]))
			}
		}
	}
	for _, variable := range slices.Sorted(maps.Keys(n.members)) {
		p.derived = append(p.derived, derived{n.mask(n.members[variable]), [2][]uint64(n.allowed(variable, 2))})
	}
	return p
}

// words returns the length of a mask, in whole blocks.
func (n *numbering) words() int {
	const perBlock = 64 * len(block{})
	return (len(n.cubes) + perBlock - 1) / perBlock * len(block{})
}

func (n *numbering) mask(bits []int) []uint64 {
	mask := make([]uint64, n.words())
	for _, bit := range bits {
		mask[bit/64] |= 1 << (bit % 64)
	}
	return mask
}

// allowed returns, for each class of a variable, the cubes that it leaves possible.
func (n *numbering) allowed(variable, classes int) [][]uint64 {
	masks := make([][]uint64, classes)
	for class := range masks {
		masks[class] = slices.Repeat([]uint64{^uint64(0)}, n.words())
	}
	for bit, c := range n.cubes {
		i := slices.IndexFunc(c, func(l literal) bool { return l.variable == variable })
		for class := 0; i >= 0 && class < classes; class++ {
			masks[class][bit/64] &^= (^c[i].classes >> class & 1) << (bit % 64)
		}
	}
	return masks
}
