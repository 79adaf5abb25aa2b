package globe

import (
	"math"
	"slices"
)

// Area is a circle or a box around a point on the map. Its sizes are in metres.
type Area struct {
	Centre        Point
	IsBox         bool
	Radius        float64
	Width, Height float64
}

// Holds reports whether a point is in the area, and if so how far it is from the centre.
func (a *Area) Holds(p Point) (distance float64, inside bool) {
	if !a.IsBox {
		distance = Distance(a.Centre, p)
		return distance, distance <= a.Radius
	}
	corner := Point{a.Centre.Longitude, p.Latitude}
	if Distance(a.Centre, corner) > a.Height/2 || Distance(p, corner) > a.Width/2 {
		return 0, false
	}
	return Distance(a.Centre, p), true
}

// Scores is those from Low up to but not including High.
type Scores struct{ Low, High float64 }

// beyondEdges is the scores of the points on the map's very east and north edges.
var beyondEdges = Scores{1 << (2 * finestLevel), 4 << (2 * finestLevel)}

// The size and the order of the cells that are searched are Redis's, wherever
// that misses nothing, because an unsorted reply shows them.
var neighbourhood = [...]struct{ east, north int }{{0, 0}, {0, 1}, {0, -1}, {1, 0}, {-1, 0}, {1, 1}, {-1, 1}, {1, -1}, {-1, -1}}

// Cover returns at most ten separate runs of scores, among which are those of all the points in the area.
func (a *Area) Cover() []Scores {
	needed := a.bounds()
	middle := a.middleCell(needed)
	cover := make([]Scores, 0, len(neighbourhood)+1)
	for _, step := range neighbourhood {
		x, y := int(middle.x)+step.east, int(middle.y)+step.north
		scores := cell{uint32(x) & middle.last(), uint32(y) & middle.last(), middle.level}.scores()
		if (middle.level == 1 || needed.passes(middle, step.east, step.north)) && !slices.Contains(cover, scores) {
			cover = append(cover, scores)
		}
	}
	if needed.west <= -maxLongitude || needed.east >= maxLongitude || needed.north >= maxLatitude {
		cover = append(cover, beyondEdges)
	}
	return cover
}

// middleCell holds the centre, and with its neighbours all that is needed.
func (a *Area) middleCell(needed bounds) cell {
	const halfEquator = 20037726.37
	reach, level := a.Radius, -1
	if a.IsBox {
		reach = math.Hypot(a.Width/2, a.Height/2)
	}
	for ; reach < halfEquator && level < finestLevel+2; reach *= 2 {
		level++
	}
	for _, narrowing := range [...]float64{66, 80} {
		if math.Abs(a.Centre.Latitude) > narrowing {
			level--
		}
	}
	c := cellAt(a.Centre, maxLatitude).within(min(max(level, 1), finestLevel))
	tooFine := min(c.x, c.y) == 0 || max(c.x, c.y) == c.last()
	for c.level > 1 && (tooFine || !needed.fitAround(c)) {
		c, tooFine = c.within(c.level-1), false
	}
	return c
}

// bounds are in degrees, and may pass the edges of the map.
type bounds struct{ west, east, south, north float64 }

// bounds holds the whole area.
func (a *Area) bounds() bounds {
	up, across := a.Radius/earthRadius, math.Inf(1)
	if a.IsBox {
		up = a.Height / 2 / earthRadius
	}
	// Meridians are closest together on the parallel that is nearest to a pole.
	narrowest := math.Cos(min(math.Abs(radians(a.Centre.Latitude))+up, math.Pi/2))
	if !a.IsBox {
		across = up / narrowest
	} else if sine := math.Sin(min(a.Width/4/earthRadius, math.Pi/2)) / narrowest; sine < 1 {
		across = 2 * math.Asin(sine)
	}
	up, across = up/radian, across/radian
	return bounds{a.Centre.Longitude - across, a.Centre.Longitude + across, a.Centre.Latitude - up, a.Centre.Latitude + up}
}

// fitAround reports whether the bounds are within c and its neighbours.
func (b bounds) fitAround(c cell) bool {
	low, high := c.corners()
	width, height := high.Longitude-low.Longitude, high.Latitude-low.Latitude
	return low.Longitude-width <= b.west && b.east <= high.Longitude+width &&
		low.Latitude-height <= b.south && b.north <= high.Latitude+height
}

// passes reports whether the bounds reach from c into a neighbour.
func (b bounds) passes(c cell, east, north int) bool {
	low, high := c.corners()
	return (east >= 0 || b.west <= low.Longitude) && (east <= 0 || b.east >= high.Longitude) &&
		(north >= 0 || b.south <= low.Latitude) && (north <= 0 || b.north >= high.Latitude)
}
