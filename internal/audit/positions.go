package audit

import (
	"math/bits"
	"strconv"
	"strings"
)

// positions is a set of positions in the log, at one bit each.
type positions []uint64

func (p *positions) add(index int64) {
	if missing := int(index/64) + 1 - len(*p); missing > 0 {
		*p = append(*p, make(positions, missing)...)
	}
	(*p)[index/64] |= 1 << (index % 64)
}

// without counts the positions that the others lack, and returns the first of them.
func (p positions) without(others ...positions) (first, count int64) {
	for i, word := range p {
		for _, other := range others {
			if i < len(other) {
				word &^= other[i]
			}
		}
		if count == 0 {
			first = int64(i*64 + bits.TrailingZeros64(word))
		}
		count += int64(bits.OnesCount64(word))
	}
	return first, count
}

// addRanges reads what [ranges] writes. Every position must be before limit.
func (p *positions) addRanges(text string, limit int64) bool {
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' }) {
		low, high, isRange := strings.Cut(run, "-")
		if !isRange {
			high = low
		}
		first, badFirst := strconv.ParseInt(low, 10, 64)
		last, badLast := strconv.ParseInt(high, 10, 64)
		if badFirst != nil || badLast != nil || last >= limit {
			return false
		}
		for index := first; index <= last; index++ {
			p.add(index)
		}
	}
	return true
}

// ranges writes rising positions as "3-7,12".
func ranges(indexes []int64) string {
	var text []byte
	for i, index := range indexes {
		switch continues := i > 0 && indexes[i-1] == index-1; {
		case !continues && i > 0:
			text = append(text, ',')
		case !continues:
		case i+1 < len(indexes) && indexes[i+1] == index+1:
			continue
		default:
			text = append(text, '-')
		}
		text = strconv.AppendInt(text, index, 10)
	}
	return string(text)
}
