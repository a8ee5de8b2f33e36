package linear

import "math"

// Order returns the indices of some values, by rising value and then by index. It is a radix sort, since
// a diagnosis would otherwise spend much of its time comparing.
func Order(values []float64) []int {
	const digits = 8
	var starts [digits][256]int32
	keys := make([]uint64, len(values))
	order, next := make([]int, len(values)), make([]int, len(values))
	for i, v := range values {
		key := math.Float64bits(v + 0)        // so that the two zeros are one
		key ^= uint64(int64(key)>>63) | 1<<63 // which rises with the value
		keys[i], order[i] = key, i
		for d := range digits {
			starts[d][byte(key>>(8*d))]++
		}
	}
	for d := range digits {
		start, sum := &starts[d], int32(0)
		for digit, count := range start {
			start[digit] = sum
			sum += count
		}
		for _, i := range order {
			at := &start[byte(keys[i]>>(8*d))]
			next[*at] = i
			*at++
		}
		order, next = next, order
	}
	return order
}
