// Code generated from package maths by ./translate. DO NOT EDIT.

package vector

import "math"

func (vec *builder) mathsAtan2(y, x Value) Value {
	vec.bailOut(vec.or(vec.mathsExtreme(y), vec.mathsExtreme(x)))
	return vec.copysign(vec.mathsAngle(vec.abs(y), vec.number(0), x, vec.number(0)), y)
}

func (vec *builder) mathsAtan(x Value) Value {
	return vec.copysign(vec.mathsAngle(vec.mathsAtMost(vec.abs(x), vec.number(1.2676506002282294e+30)), vec.number(0), vec.number(1), vec.number(0)), x)
}

func (vec *builder) mathsAsin(x Value) Value {
	side, sideLo := vec.mathsOtherSide(x)
	return vec.copysign(vec.mathsAngle(vec.abs(x), vec.number(0), side, sideLo), x)
}

func (vec *builder) mathsAcos(x Value) Value {
	side, sideLo := vec.mathsOtherSide(x)
	return vec.mathsAngle(side, sideLo, x, vec.number(0))
}

func (vec *builder) mathsExtreme(x Value) Value {
	return vec.or(vec.not(vec.lessEq(vec.abs(x), vec.number(2.5822498780869086e+120))), vec.and(vec.less(vec.abs(x), vec.number(3.8725919148493183e-121)), vec.not(vec.equal(x, vec.number(0)))))
}

func (vec *builder) mathsOtherSide(x Value) (hi, lo Value) {
	z, zLo := vec.mathsTwoProduct(x, x)
	hi, lo = vec.mathsFastTwoSum(vec.number(1), vec.neg(z))
	hi, lo = vec.mathsFastTwoSum(hi, vec.sub(lo, zLo))
	return vec.mathsRoot(hi, lo)
}

func (vec *builder) mathsAngle(y, yLo, x, xLo Value) Value {
	steep := vec.less(vec.abs(x), y)
	rise, riseLo := vec.pick(steep, vec.abs(x), y), vec.pick(steep, xLo, yLo)
	run, runLo := vec.pick(steep, y, vec.abs(x)), vec.pick(steep, yLo, xLo)
	eighths := vec.pick(vec.less(vec.mul(run, vec.number(0.41421356237309503)), rise), vec.number(1), vec.number(0))
	n, nLo := vec.mathsFastTwoSum(vec.mul(vec.neg(eighths), run), rise)
	d, dLo := vec.mathsFastTwoSum(run, vec.mul(eighths, rise))
	t, tLo := vec.mathsQuotient(n, vec.add(nLo, vec.fma(vec.neg(eighths), runLo, riseLo)), vec.pick(vec.equal(d, vec.number(0)), vec.number(1), d), vec.add(dLo, vec.fma(eighths, riseLo, runLo)))
	a, aLo := vec.mathsOddSeries(t, vec.number(-0.3333333333333333), vec.number(-1.850371707708594e-17), []Value{vec.number(0.01543935148112773), vec.number(-0.03373292222653864), vec.number(0.04515560291887136), vec.number(-0.05221624174636992), vec.number(0.05877571926496033), vec.number(-0.06666289220229078), vec.number(0.07692287525135862), vec.number(-0.0909090838615437), vec.number(0.11111111096028439), vec.number(-0.14285714285540344), vec.number(0.19999999999999207)})
	z := vec.mul(t, t)
	aLo = vec.fma(tLo, vec.fma(vec.sub(z, vec.number(1)), z, vec.number(1)), aLo)
	east := vec.copysign(vec.number(1), x)
	sign := vec.pick(steep, vec.neg(east), east)
	eighths = vec.fma(sign, eighths, vec.pick(steep, vec.number(2), vec.fma(east, vec.number(-2), vec.number(2))))
	hi, lo := vec.mathsFastTwoSum(vec.mul(eighths, vec.number(0.7853981633974483)), vec.mul(sign, a))
	return vec.add(hi, vec.fma(sign, aLo, vec.fma(eighths, vec.number(3.061616997868383e-17), lo)))
}

func (vec *builder) mathsExp(x Value) Value {
	vec.bailOut(vec.not(vec.lessEq(x, vec.number(660))))
	x = vec.mathsAtLeast(x, vec.number(-746))
	shifted := vec.fma(x, vec.number(1.4426950408889634), vec.number(6.755399441055804e+15))
	k := vec.sub(shifted, vec.number(6.755399441055804e+15))
	r := vec.fma(k, vec.number(-2.3190468138462996e-17), vec.fma(k, vec.number(-0.6931471805599453), x))
	p := vec.fma(vec.fma(vec.mathsPoly(r, []Value{vec.number(2.500633127667908e-08), vec.number(2.763030791814688e-07), vec.number(2.755756348451484e-06), vec.number(2.4801492861551368e-05), vec.number(0.00019841269537152736), vec.number(0.0013888888943973873), vec.number(0.00833333333347684), vec.number(0.041666666666528025), vec.number(0.1666666666666645), vec.number(0.5000000000000011)}), r, vec.number(1)), r, vec.number(1))
	return vec.mul(vec.intAdd(p, vec.shiftLeft(shifted, 52)), vec.number(8.673617379884035e-19))
}

func (vec *builder) mathsExpm1(x Value) Value {
	vec.bailOut(vec.not(vec.lessEq(x, vec.number(700))))
	e, _ := vec.mathsExpm1Pair(vec.mathsAtLeast(x, vec.number(-40)))
	return vec.copysign(e, x)
}

func (vec *builder) mathsSinh(x Value) Value {
	vec.bailOut(vec.not(vec.lessEq(vec.abs(x), vec.number(700))))
	e, eLo := vec.mathsExpm1Pair(vec.abs(x))
	w, wLo := vec.mathsTwoSum(e, vec.number(1))
	q, qLo := vec.mathsQuotient(e, eLo, w, vec.add(wLo, eLo))
	hi, lo := vec.mathsFastTwoSum(e, q)
	return vec.copysign(vec.mul(vec.add(hi, vec.add(lo, vec.add(eLo, qLo))), vec.number(0.5)), x)
}

func (vec *builder) mathsCosh(x Value) Value {
	vec.bailOut(vec.not(vec.lessEq(vec.abs(x), vec.number(700))))
	e, eLo := vec.mathsExpm1Pair(vec.abs(x))
	w, wLo := vec.mathsTwoSum(e, vec.number(1))
	q, qLo := vec.mathsQuotient(vec.number(1), vec.number(0), w, vec.add(wLo, eLo))
	hi, lo := vec.mathsFastTwoSum(w, q)
	return vec.mul(vec.add(hi, vec.add(lo, vec.add(vec.add(wLo, eLo), qLo))), vec.number(0.5))
}

func (vec *builder) mathsTanh(x Value) Value {
	e, eLo := vec.mathsExpm1Pair(vec.mul(vec.mathsAtMost(vec.abs(x), vec.number(20)), vec.number(2)))
	w, wLo := vec.mathsTwoSum(e, vec.number(2))
	hi, lo := vec.mathsQuotient(e, eLo, w, vec.add(wLo, eLo))
	return vec.copysign(vec.add(hi, lo), x)
}

func (vec *builder) mathsExpSplit(x, xLo Value) (k, hi, lo Value) {
	k = vec.sub(vec.fma(x, vec.number(1.4426950408889634), vec.number(6.755399441055744e+15)), vec.number(6.755399441055744e+15))
	r, rLo := vec.mathsTwoSum(vec.fma(k, vec.number(-0.6931471805599453), x), vec.fma(k, vec.number(-2.3190468138462996e-17), xLo))
	z, zLo := vec.mathsTwoProduct(r, vec.mul(r, vec.number(0.5)))
	hi, lo = vec.mathsFastTwoSum(r, z)
	small := vec.add(vec.add(lo, zLo), vec.fma(rLo, hi, rLo))
	hi, lo = vec.mathsFastTwoSum(hi, vec.fma(vec.mul(vec.mul(r, r), r), vec.mathsPoly(r, []Value{vec.number(1.711065817414963e-10), vec.number(2.0909707024864814e-09), vec.number(2.5048189897235804e-08), vec.number(2.755728756070782e-07), vec.number(2.755732474275808e-06), vec.number(2.4801587312313544e-05), vec.number(0.0001984126983771567), vec.number(0.0013888888888888614), vec.number(0.008333333333334338), vec.number(0.041666666666666664), vec.number(0.16666666666666666)}), small))
	return k, hi, lo
}

func (vec *builder) mathsExpm1Pair(x Value) (hi, lo Value) {
	k, e, eLo := vec.mathsExpSplit(x, vec.number(0))
	scale := vec.mathsTwoTo(k)
	base, baseLo := vec.mathsTwoSum(scale, vec.number(-1))
	hi, lo = vec.mathsFastTwoSum(base, vec.mul(scale, e))
	return vec.mathsFastTwoSum(hi, vec.fma(scale, eLo, vec.add(lo, baseLo)))
}

func (vec *builder) mathsExpOfPair(x, xLo Value) Value {
	k, e, eLo := vec.mathsExpSplit(vec.mathsAtLeast(vec.mathsAtMost(x, vec.number(750)), vec.number(-750)), vec.pick(vec.less(vec.abs(x), vec.number(750)), xLo, vec.number(0)))
	hi, lo := vec.mathsFastTwoSum(vec.number(1), e)
	half := vec.floor(vec.mul(k, vec.number(0.5)))
	return vec.mul(vec.mul(vec.add(hi, vec.add(lo, eLo)), vec.mathsTwoTo(half)), vec.mathsTwoTo(vec.sub(k, half)))
}

func (vec *builder) mathsTwoTo(k Value) Value {
	return vec.shiftLeft(vec.add(k, vec.number(6.755399441056767e+15)), 52)
}

func (vec *builder) mathsLog(x Value) Value {
	hi, _ := vec.mathsLogPair(x)
	return vec.mathsLogEdges(x, hi)
}

func (vec *builder) mathsLog2(x Value) Value {
	return vec.mathsScaledLog(x, vec.number(1.4426950408889634), vec.number(2.0355273740931033e-17))
}

func (vec *builder) mathsLog10(x Value) Value {
	return vec.mathsScaledLog(x, vec.number(0.4342944819032518), vec.number(1.098319650216765e-17))
}

func (vec *builder) mathsLog1p(x Value) Value {
	u, uLo := vec.mathsTwoSum(vec.number(1), x)
	d, dLo := vec.mathsQuotient(uLo, vec.number(0), u, vec.number(0))
	l, lLo := vec.mathsLogPair(u)
	hi, lo := vec.mathsFastTwoSum(l, d)
	return vec.mathsLogEdges(u, vec.copysign(vec.add(hi, vec.fma(vec.mul(d, vec.number(-0.5)), d, vec.add(vec.add(lo, lLo), dLo))), x))
}

func (vec *builder) mathsScaledLog(x, scale, scaleLo Value) Value {
	hi, lo := vec.mathsLogPair(x)
	hi, lo = vec.mathsProduct(hi, lo, scale, scaleLo)
	return vec.mathsLogEdges(x, vec.add(hi, lo))
}

func (vec *builder) mathsLogEdges(x, usual Value) Value {
	edge := vec.pick(vec.equal(x, vec.number(0)), vec.number(math.Inf(-1)), vec.pick(vec.less(x, vec.number(0)), vec.number(math.NaN()), x))
	return vec.pick(vec.and(vec.less(vec.number(0), x), vec.lessEq(x, vec.number(1.7976931348623157e+308))), usual, edge)
}

func (vec *builder) mathsLogPair(x Value) (hi, lo Value) {
	subnormal := vec.less(x, vec.number(2.2250738585072014e-308))
	bits := vec.intAdd(vec.pick(subnormal, vec.mul(x, vec.number(1.8014398509481984e+16)), x), vec.bits(0x95f619980c433))
	k := vec.sub(vec.or(vec.shiftRight(bits, 52), vec.number(6.755399441055744e+15)), vec.pick(subnormal, vec.number(6.755399441056821e+15), vec.number(6.755399441056767e+15)))
	f := vec.sub(vec.intAdd(vec.and(bits, vec.bits(0xfffffffffffff)), vec.bits(0x3fe6a09e667f3bcd)), vec.number(1))
	d, dLo := vec.mathsFastTwoSum(vec.number(2), f)
	u, uLo := vec.mathsQuotient(vec.add(f, f), vec.number(0), d, dLo)
	s, sLo := vec.mathsOddSeries(u, vec.number(0.08333333333333333), vec.number(4.625929269271485e-18), []Value{vec.number(1.0068051169887513e-06), vec.number(4.045657996954057e-06), vec.number(1.878266296768212e-05), vec.number(8.877824396895705e-05), vec.number(0.00043402778359246096), vec.number(0.0022321428570390295), vec.number(0.012500000000000705)})
	z := vec.mul(u, u)
	slope := vec.fma(vec.fma(z, vec.number(0.0625), vec.number(0.25)), z, vec.number(1))
	whole, wholeLo := vec.mathsTwoProduct(k, vec.number(0.6931471805599453))
	hi, lo = vec.mathsFastTwoSum(whole, s)
	return vec.mathsFastTwoSum(hi, vec.add(sLo, vec.fma(uLo, slope, vec.add(lo, vec.fma(k, vec.number(2.3190468138462996e-17), wholeLo)))))
}

func (vec *builder) mathsAtMost(x, limit Value) Value {
	return vec.pick(vec.less(limit, x), limit, x)
}

func (vec *builder) mathsAtLeast(x, limit Value) Value {
	return vec.pick(vec.less(x, limit), limit, x)
}

func (vec *builder) mathsFinite(x Value) Value {
	return vec.lessEq(vec.abs(x), vec.number(1.7976931348623157e+308))
}

func (vec *builder) mathsPoly(x Value, c []Value) Value {
	p := c[0]
	for _, next := range c[1:] {
		p = vec.fma(p, x, next)
	}
	return p
}

func (vec *builder) mathsTwoSum(a, b Value) (hi, lo Value) {
	hi = vec.add(a, b)
	part := vec.sub(hi, a)
	return hi, vec.add(vec.sub(a, vec.sub(hi, part)), vec.sub(b, part))
}

func (vec *builder) mathsFastTwoSum(a, b Value) (hi, lo Value) {
	hi = vec.add(a, b)
	return hi, vec.sub(b, vec.sub(hi, a))
}

func (vec *builder) mathsTwoProduct(a, b Value) (hi, lo Value) {
	hi = vec.mul(a, b)
	return hi, vec.fma(a, b, vec.neg(hi))
}

func (vec *builder) mathsProduct(a, aLo, b, bLo Value) (hi, lo Value) {
	hi, lo = vec.mathsTwoProduct(a, b)
	return hi, vec.fma(a, bLo, vec.fma(aLo, b, lo))
}

func (vec *builder) mathsQuotient(a, aLo, b, bLo Value) (hi, lo Value) {
	inverse := vec.div(vec.number(1), b)
	hi = vec.mul(a, inverse)
	return hi, vec.mul(vec.add(vec.fma(vec.neg(hi), b, a), vec.fma(vec.neg(hi), bLo, aLo)), inverse)
}

func (vec *builder) mathsRoot(a, aLo Value) (hi, lo Value) {
	hi = vec.sqrt(a)
	return hi, vec.div(vec.add(vec.fma(vec.neg(hi), hi, a), aLo), vec.fma(hi, vec.number(2), vec.number(9.332636185032189e-302)))
}

func (vec *builder) mathsOddSeries(x, c, cLo Value, tail []Value) (hi, lo Value) {
	z, zLo := vec.mathsTwoProduct(x, x)
	cube, cubeLo := vec.mathsTwoProduct(z, x)
	term, termLo := vec.mathsProduct(cube, vec.fma(zLo, x, cubeLo), c, cLo)
	hi, lo = vec.mathsFastTwoSum(x, term)
	return hi, vec.fma(vec.mul(cube, z), vec.mathsPoly(z, tail), vec.add(lo, termLo))
}

func (vec *builder) mathsPow(x, y Value) Value {
	return vec.branch(vec.equal(y, vec.number(2)), func() Value {
		return vec.mul(x, x)
	}, func() Value {
		return vec.branch(vec.equal(y, vec.number(0.5)), func() Value {
			return vec.pick(vec.less(x, vec.number(-1.7976931348623157e+308)), vec.neg(x), vec.sqrt(vec.add(x, vec.number(0))))
		}, func() Value {
			return vec.branch(vec.equal(y, vec.number(1)), func() Value {
				return x
			}, func() Value {
				return vec.branch(vec.equal(y, vec.number(-1)), func() Value {
					return vec.div(vec.number(1), x)
				}, func() Value {
					return vec.branch(vec.or(vec.equal(y, vec.number(3)), vec.equal(y, vec.number(4))), func() Value {
						return vec.mathsSmallPower(x, y)
					}, func() Value {
						return vec.mathsPower(x, y)
					})
				})
			})
		})
	})
}

func (vec *builder) mathsSmallPower(x, y Value) Value {
	vec.bailOut(vec.not(vec.lessEq(vec.abs(x), vec.number(1.8092513943330656e+75))))
	z, zLo := vec.mathsTwoProduct(x, x)
	return vec.pick(vec.equal(y, vec.number(3)), vec.copysign(vec.fma(z, x, vec.mul(zLo, x)), x), vec.fma(z, z, vec.mul(vec.add(z, z), zLo)))
}

func (vec *builder) mathsPower(x, y Value) Value {
	vec.bailOut(vec.or(vec.not(vec.mathsFinite(x)), vec.not(vec.mathsFinite(y))))
	return vec.mathsFinitePower(x, y)
}

func (vec *builder) mathsFinitePower(x, y Value) Value {
	l, lLo := vec.mathsLogPair(vec.abs(x))
	hi, lo := vec.mathsTwoProduct(l, y)
	ofZero := vec.pick(vec.less(vec.number(0), y), vec.number(0), vec.pick(vec.less(y, vec.number(0)), vec.number(math.Inf(1)), vec.number(1)))
	size := vec.pick(vec.equal(x, vec.number(0)), ofZero, vec.mathsExpOfPair(hi, vec.fma(lLo, y, lo)))
	whole := vec.equal(vec.floor(y), y)
	odd := vec.and(whole, vec.not(vec.equal(vec.floor(vec.mul(y, vec.number(0.5))), vec.mul(y, vec.number(0.5)))))
	return vec.pick(vec.and(vec.less(x, vec.number(0)), vec.not(whole)), vec.number(math.NaN()), vec.pick(odd, vec.copysign(size, x), size))
}

func (vec *builder) mathsNorm(x []Value) Value {
	sum, sumLo := vec.mathsSumOfSquares(x)
	bits := vec.bits(0x0)
	for _, v := range x {
		bits = vec.or(bits, v)
	}
	size := vec.mathsRoundedRoot(sum, sumLo)
	vec.bailOut(vec.or(vec.not(vec.mathsFinite(size)), vec.and(vec.less(sum, vec.number(1.1830521861667747e-271)), vec.not(vec.intEqual(vec.shiftLeft(bits, 1), vec.bits(0x0))))))
	return size
}

func (vec *builder) mathsSumOfSquares(x []Value) (hi, lo Value) {
	hi, lo = vec.mathsTwoProduct(x[0], x[0])
	for _, v := range x[1:] {
		hi, lo = vec.mathsAddSquare(hi, lo, v)
	}
	return hi, lo
}

func (vec *builder) mathsAddSquare(sum, sumLo, x Value) (hi, lo Value) {
	z, zLo := vec.mathsTwoProduct(x, x)
	hi, lo = vec.mathsTwoSum(sum, z)
	return hi, vec.add(lo, vec.add(sumLo, zLo))
}

func (vec *builder) mathsRoundedRoot(a, aLo Value) Value {
	h := vec.sqrt(a)
	guess := vec.intSub(vec.bits(0x7fd6420000000000), h)
	return vec.fma(vec.add(vec.fma(vec.neg(h), h, a), aLo), vec.mul(guess, vec.fma(vec.neg(h), guess, vec.number(1.4143))), h)
}

func (vec *builder) mathsFmod(a, b Value) Value {
	size := vec.abs(b)
	times := vec.floor(vec.div(vec.abs(a), size))
	vec.bailOut(vec.or(vec.not(vec.lessEq(times, vec.number(4.503599627370496e+15))), vec.not(vec.mathsFinite(b))))
	r := vec.fma(vec.neg(times), size, vec.abs(a))
	return vec.copysign(vec.add(r, vec.pick(vec.less(r, vec.number(0)), size, vec.number(0))), a)
}

func (vec *builder) mathsMod(a, b Value) Value {
	r := vec.mathsFmod(a, b)
	return vec.copysign(vec.add(r, vec.pick(vec.mathsOpposed(r, b), b, vec.number(0))), b)
}

func (vec *builder) mathsFloorDiv(a, b Value) Value {
	r := vec.mathsFmod(a, b)
	q := vec.sub(vec.div(vec.sub(a, r), b), vec.pick(vec.mathsOpposed(r, b), vec.number(1), vec.number(0)))
	whole := vec.floor(q)
	return vec.copysign(vec.add(whole, vec.pick(vec.less(vec.number(0.5), vec.sub(q, whole)), vec.number(1), vec.number(0))), vec.mul(a, vec.copysign(vec.number(1), b)))
}

func (vec *builder) mathsOpposed(a, b Value) Value {
	return vec.or(vec.and(vec.less(a, vec.number(0)), vec.less(vec.number(0), b)), vec.and(vec.less(vec.number(0), a), vec.less(b, vec.number(0))))
}

func (vec *builder) mathsSin(x Value) Value {
	vec.bailOut(vec.not(vec.lessEq(vec.abs(x), vec.number(1.073741824e+09))))
	quarter, r, rLo := vec.mathsReduce(x)
	return vec.pick(vec.equal(x, vec.number(0)), x, vec.mathsSine(quarter, r, rLo))
}

func (vec *builder) mathsCos(x Value) Value {
	vec.bailOut(vec.not(vec.lessEq(vec.abs(x), vec.number(1.073741824e+09))))
	quarter, r, rLo := vec.mathsReduce(x)
	return vec.mathsSine(vec.intAdd(quarter, vec.bits(0x1)), r, rLo)
}

func (vec *builder) mathsTan(x Value) Value {
	vec.bailOut(vec.not(vec.lessEq(vec.abs(x), vec.number(1.073741824e+09))))
	quarter, r, rLo := vec.mathsReduce(x)
	return vec.pick(vec.equal(x, vec.number(0)), x, vec.mathsTangent(quarter, r, rLo))
}

func (vec *builder) mathsReduce(x Value) (quarter Value, r, rLo Value) {
	shifted := vec.fma(x, vec.number(0.6366197723675814), vec.number(6.755399441055744e+15))
	k := vec.sub(shifted, vec.number(6.755399441055744e+15))
	t, tLo := vec.mathsTwoProduct(k, vec.number(-6.123233995736766e-17))
	r, rLo = vec.mathsTwoSum(vec.fma(k, vec.number(-1.5707963267948966), x), t)
	return shifted, r, vec.add(rLo, vec.fma(k, vec.number(1.4973849048591698e-33), tLo))
}

func (vec *builder) mathsSine(quarter Value, r, rLo Value) Value {
	s, sLo, c, cLo := vec.mathsSinCos(r, rLo)
	size := vec.pick(vec.intEqual(vec.and(quarter, vec.bits(0x1)), vec.bits(0x0)), vec.add(s, sLo), vec.add(c, cLo))
	return vec.xor(size, vec.and(vec.shiftLeft(quarter, 62), vec.bits(0x8000000000000000)))
}

func (vec *builder) mathsTangent(quarter Value, r, rLo Value) Value {
	s, sLo, c, cLo := vec.mathsSinCos(r, rLo)
	s, sLo = vec.mathsFastTwoSum(s, sLo)
	c, cLo = vec.mathsFastTwoSum(c, cLo)
	even := vec.intEqual(vec.and(quarter, vec.bits(0x1)), vec.bits(0x0))
	hi, lo := vec.mathsQuotient(vec.pick(even, s, c), vec.pick(even, sLo, cLo), vec.pick(even, c, s), vec.pick(even, cLo, sLo))
	return vec.pick(even, vec.add(hi, lo), vec.neg(vec.add(hi, lo)))
}

func (vec *builder) mathsSinCos(r, rLo Value) (s, sLo, c, cLo Value) {
	s, sLo = vec.mathsOddSeries(r, vec.number(-0.16666666666666666), vec.number(-9.25185853854297e-18), []Value{vec.number(-7.582125912148623e-13), vec.number(1.605844289913026e-10), vec.number(-2.5052105581238355e-08), vec.number(2.755731921711855e-06), vec.number(-0.00019841269841261653), vec.number(0.00833333333333333)})
	z, zLo := vec.mathsTwoProduct(r, r)
	c, cLo = vec.mathsFastTwoSum(vec.number(1), vec.mul(z, vec.number(-0.5)))
	cLo = vec.fma(zLo, vec.fma(z, vec.number(0.08333333333333333), vec.number(-0.5)), vec.fma(vec.neg(s), rLo, cLo))
	return s, vec.fma(c, rLo, sLo), c, vec.fma(vec.mul(z, z), vec.mathsPoly(z, []Value{vec.number(-1.1358749359855122e-11), vec.number(2.0875705397664017e-09), vec.number(-2.755731421704606e-07), vec.number(2.480158728900209e-05), vec.number(-0.0013888888888873342), vec.number(0.041666666666666595)}), cLo)
}
