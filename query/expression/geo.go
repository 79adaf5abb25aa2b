package expression

import (
	"math"
	"strings"

	"gridis/internal/globe"
)

// geodistance is the metres between two places, to the centimetre, or NaN. A
// place is two arguments, or one: text as "longitude,latitude", or a geo score.
func geodistance(_ *Evaluator, args []Value) (Value, error) {
	first := len(args) / 2
	if _, numeric := args[0].Number(); numeric && len(args) == 3 {
		first = 2
	}
	from, okFrom := place(args[:first])
	to, okTo := place(args[first:])
	if !okFrom || !okTo {
		return NumberValue(math.NaN()), nil
	}
	return NumberValue(math.Round(globe.Distance(from, to)*100) / 100), nil
}

func place(args []Value) (globe.Point, bool) {
	switch {
	case len(args) == 2:
		return point(args[0], args[1])
	case args[0].kind == Number:
		return globe.At(args[0].number), true
	}
	parts := strings.Fields(strings.Replace(args[0].text, ",", " ", 1))
	if len(parts) != 2 {
		return globe.Point{}, false
	}
	return point(TextValue(parts[0]), TextValue(parts[1]))
}

func point(longitude, latitude Value) (globe.Point, bool) {
	x, okX := longitude.Number()
	y, okY := latitude.Number()
	return globe.Point{Longitude: x, Latitude: y}, okX && okY
}
