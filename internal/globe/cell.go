package globe

const finestLevel = 26

// cell is a square of a grid that cuts the map in half, both ways, level times.
// Its number interleaves the bits of x and y, so the cells within a larger one
// are one run of numbers.
type cell struct {
	x, y  uint32
	level int
}

// cellAt is at the finest level. A point on the map's very east or north edge is in a cell just beyond it.
func cellAt(p Point, topLatitude float64) cell {
	index := func(degrees, limit float64) uint32 {
		return uint32((degrees + limit) / (2 * limit) * (1 << finestLevel))
	}
	return cell{index(p.Longitude, maxLongitude), index(p.Latitude, topLatitude), finestLevel}
}

func cellOf(number uint64) cell { return cell{gather(number >> 1), gather(number), finestLevel} }

func (c cell) number() uint64 { return spread(c.x)<<1 | spread(c.y) }

// last is the highest x or y on the cell's level.
func (c cell) last() uint32 { return 1<<c.level - 1 }

// within returns the cell of a coarser level that holds c.
func (c cell) within(level int) cell {
	shift := c.level - level
	return cell{min(c.x, c.last()) >> shift, min(c.y, c.last()) >> shift, level}
}

func (c cell) corners() (southWest, northEast Point) {
	edge := func(index uint32, limit float64) float64 {
		return float64(float64(index)/float64(c.last()+1)*(2*limit)) - limit
	}
	return Point{edge(c.x, maxLongitude), edge(c.y, maxLatitude)}, Point{edge(c.x+1, maxLongitude), edge(c.y+1, maxLatitude)}
}

func (c cell) scores() Scores {
	shift := 2 * (finestLevel - c.level)
	return Scores{float64(c.number() << shift), float64((c.number() + 1) << shift)}
}

// runs[i] has alternate runs of 2^i ones and zeros.
var runs = [...]uint64{1 << 64 / 3, 1 << 64 / 5, 1 << 64 / 17, 1 << 64 / 257, 1 << 64 / 65537, 1<<32 - 1}

// spread moves bit i to bit 2i.
func spread(n uint32) uint64 {
	bits := uint64(n)
	for i := len(runs) - 2; i >= 0; i-- {
		bits = (bits | bits<<(1<<i)) & runs[i]
	}
	return bits
}

// gather is the reverse of spread, and ignores the odd bits.
func gather(bits uint64) uint32 {
	for i := range len(runs) - 1 {
		bits &= runs[i]
		bits |= bits >> (1 << i)
	}
	return uint32(bits)
}
