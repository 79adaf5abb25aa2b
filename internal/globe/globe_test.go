package globe

import (
	"math"
	"math/rand/v2"
	"testing"
)

// anywhere favours the edges of the map, and includes them.
func anywhere(r *rand.Rand) Point {
	within := func(limit float64) float64 {
		fromEdge := []float64{r.Float64(), r.Float64(), math.Pow(10, -8*r.Float64()), 0}[r.IntN(4)]
		return math.Copysign(limit*(1-fromEdge), r.Float64()-0.5)
	}
	return Point{within(maxLongitude), within(maxLatitude)}
}

func TestAScoreKeepsAPointToHalfAMetre(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		p := anywhere(r)
		if back := At(p.Score()); !back.OnMap() || Distance(p, back) > 0.5 {
			t.Fatalf("%v came back as %v", p, back)
		}
	}
}

func TestAnyScoreIsOnTheMap(t *testing.T) {
	for _, score := range []float64{math.Inf(-1), -1e30, -1, 0.5, 1 << 53, 1 << 63, 1 << 64, math.Inf(1)} {
		if p := At(score); !p.OnMap() {
			t.Errorf("%v is at %v", score, p)
		}
	}
}

func TestACoverHoldsEachPointOfItsAreaOnce(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 100_000 {
		centre, other, share := anywhere(r), anywhere(r), min(math.Pow(10, 2-9*r.Float64()), 1)
		eastward := math.Remainder(other.Longitude-centre.Longitude, 360) * share
		score := Point{math.Remainder(centre.Longitude+eastward, 360), centre.Latitude*(1-share) + other.Latitude*share}.Score()

		// The point is only just inside, where it is most easily missed.
		p, slack := At(score), 1+1e-6
		corner := Point{centre.Longitude, p.Latitude}
		area := Area{Centre: centre, IsBox: r.IntN(2) == 0, Radius: slack * Distance(centre, p),
			Width: 2 * slack * Distance(p, corner), Height: 2 * slack * Distance(centre, corner)}
		found := 0
		for _, scores := range area.Cover() {
			if scores.Low <= score && score < scores.High {
				found++
			}
		}
		if _, inside := area.Holds(p); !inside || found != 1 {
			t.Fatalf("%+v holds %v: %v, and covers it %d times", area, p, inside, found)
		}
	}
}

func TestASmallAreaHasASmallCover(t *testing.T) {
	area, cells := Area{Centre: Point{24.5, 60}, Radius: 1000}, 0.0
	for _, scores := range area.Cover() {
		cells += scores.High - scores.Low
	}
	const squareMetresPerCell = 0.3 * 0.28
	if ratio := cells * squareMetresPerCell / (math.Pi * area.Radius * area.Radius); ratio < 1 || ratio > 10 {
		t.Errorf("the cover is %.1f times the area", ratio)
	}
}
