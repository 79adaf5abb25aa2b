// Package globe is the geometry of the geo commands. The Earth is a sphere, and
// a place is stored as a score, in the same way as Redis stores it.
//
// Products are converted to float64 before they are added, because some
// processors would fuse the two steps and round differently.
package globe

import "math"

const (
	maxLongitude = 180
	maxLatitude  = 85.05112878 // where a square Mercator map ends

	earthRadius = 6372797.560856 // metres
	radian      = math.Pi / 180
)

// Point is a place, in degrees.
type Point struct{ Longitude, Latitude float64 }

// OnMap reports whether the point can have a score.
func (p Point) OnMap() bool {
	return math.Abs(p.Longitude) <= maxLongitude && math.Abs(p.Latitude) <= maxLatitude
}

// Score names the smallest cell that holds a point on the map.
func (p Point) Score() float64 { return float64(cellAt(p, maxLatitude).number()) }

// At is the middle of the cell that a score names. Any score gives some point on the map.
func At(score float64) Point {
	var number uint64
	switch {
	case score < 0:
		number = uint64(int64(max(score, math.MinInt64)))
	case score < 1<<64:
		number = uint64(score)
	}
	low, high := cellOf(number).corners()
	return Point{
		min((low.Longitude+high.Longitude)/2, maxLongitude),
		min((low.Latitude+high.Latitude)/2, maxLatitude),
	}
}

// AppendGeohash adds the point's standard geohash, whose map goes up to the
// poles. It has 11 characters, of which the last is always 0.
func (p Point) AppendGeohash(dst []byte) []byte {
	const alphabet, bitsEach = "0123456789bcdefghjkmnpqrstuvwxyz", 5
	number := cellAt(p, 90).number()
	for shift := 2*finestLevel - bitsEach; shift >= 0; shift -= bitsEach {
		dst = append(dst, alphabet[number>>shift%uint64(len(alphabet))])
	}
	return append(dst, '0')
}

// Distance is the length in metres of the shortest way between two points.
func Distance(a, b Point) float64 {
	from, to := radians(a.Latitude), radians(b.Latitude)
	across := math.Sin((radians(b.Longitude) - radians(a.Longitude)) / 2)
	if across == 0 {
		return earthRadius * math.Abs(to-from)
	}
	up := math.Sin((to - from) / 2)
	haversine := float64(up*up) + float64(math.Cos(from)*math.Cos(to)*across*across)
	return 2 * earthRadius * math.Asin(math.Sqrt(min(haversine, 1)))
}

func radians(degrees float64) float64 { return float64(degrees * radian) }
