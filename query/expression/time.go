package expression

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"
)

const (
	day = 24 * time.Hour

	maxSeconds       = 1 << 55 // about a billion years either way
	maxTimeTextBytes = 1023    // of a layout, and of a time that is formatted
)

// moment reads a value as seconds since 1970, in UTC.
func moment(v Value) (time.Time, bool) {
	seconds, ok := v.Number()
	if !ok || !(math.Abs(seconds) < maxSeconds) {
		return time.Time{}, false
	}
	return time.Unix(int64(seconds), 0).UTC(), true
}

// calendar makes a function of a time, which gives null before 1970 and for what is no time.
func calendar(f func(time.Time) int64) function {
	return function{1, 1, nil, func(_ *Evaluator, args []Value) (Value, error) {
		t, ok := moment(args[0])
		if seconds, _ := args[0].Number(); !ok || seconds < 0 {
			return NullValue(), nil
		}
		return NumberValue(float64(f(t))), nil
	}}
}

// formatTime is strftime. It gives null if it cannot.
func formatTime(ev *Evaluator, args []Value) (Value, error) {
	layout := "%FT%TZ"
	if len(args) > 1 {
		layout = args[1].text
	}
	t, ok := moment(args[0])
	if !ok || len(layout) > maxTimeTextBytes {
		return NullValue(), nil
	}
	text := timefmt.Format(t, layout)
	result := TextValue(text)
	if text == "" || len(text) > maxTimeTextBytes {
		result = NullValue()
	}
	return result, ev.handle(len(text))
}

// parseTime is strptime. It gives null if it cannot.
func parseTime(_ *Evaluator, args []Value) (Value, error) {
	text, layout := args[0].text, args[1].text
	text = text[:min(len(text), maxTimeTextBytes)]
	t, err := timefmt.ParseInLocation(text, layout, time.UTC)
	if rest := unparsed(err); rest != "" {
		t, err = timefmt.ParseInLocation(strings.TrimSuffix(text, rest), layout, time.UTC)
	}
	if err != nil {
		return NullValue(), nil
	}
	return NumberValue(float64(t.Unix())), nil
}

// unparsed finds in an error of the library the text that followed a time, which strptime ignores.
func unparsed(err error) (rest string) {
	if cause := errors.Unwrap(err); cause != nil {
		_, _ = fmt.Sscanf(cause.Error(), "unparsed string %q", &rest)
	}
	return rest
}
