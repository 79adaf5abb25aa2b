package schedule

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

const maxExpressionBytes = 1024

var (
	parser = cron.NewParser(cron.SecondOptional | cron.Minute | cron.Hour | cron.Dom | cron.Month | cron.Dow | cron.Descriptor)

	plainItem  = regexp.MustCompile(`^(\*|\?|\w+(-\w+)?)(/\d{1,4})?$`)
	quartzLast = regexp.MustCompile(`^(\d*|sun|mon|tue|wed|thu|fri|sat)l(w|-\d+)?$`)
	quartzNear = regexp.MustCompile(`^\d*w$`)
	year       = regexp.MustCompile(`^\d{4}`)
	weekdays   = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}
)

// ParseCron reads five fields, or six with seconds first, or a word such as @daily.
func ParseCron(expression, zone string) (*Cron, error) {
	location, err := loadZone(zone)
	if err != nil {
		return nil, err
	}
	fields, err := parseFields(expression)
	if err != nil {
		return nil, fmt.Errorf("invalid cron expression '%.128s': %w", expression, err)
	}
	return &Cron{fields, location}, nil
}

// parseFields keeps from the library whatever it would panic on, spin on or misread.
func parseFields(expression string) (*cron.SpecSchedule, error) {
	if len(expression) > maxExpressionBytes {
		return nil, fmt.Errorf("it is longer than %d bytes", maxExpressionBytes)
	}
	lower := strings.ToLower(expression)
	fields := strings.Fields(lower)
	switch n := len(fields); {
	case strings.Contains(lower, "tz="):
		return nil, errors.New("give the zone with the TZ option")
	case n > 0 && fields[0] == "@every":
		return nil, errors.New("for @every, use the EVERY option")
	case n == 1 && fields[0][0] == '@':
	case n == 7 || n == 6 && year.MatchString(fields[5]):
		return nil, errors.New("a year field is a Quartz form, which is not supported")
	case n != 5 && n != 6:
		return nil, fmt.Errorf("it needs 5 fields, or 6 with seconds first, and has %d", n)
	default:
		if err := checkFields(fields); err != nil {
			return nil, err
		}
		fields[n-1] = withSundayAsZero(fields[n-1])
	}
	parsed, err := parser.Parse(strings.Join(fields, " "))
	if err != nil {
		return nil, err
	}
	spec := parsed.(*cron.SpecSchedule)
	spec.Location = time.UTC
	if n := len(fields); n > 1 {
		spec.Dom, spec.Dow = markWildcard(spec.Dom, fields[n-3]), markWildcard(spec.Dow, fields[n-1])
	}
	return spec, nil
}

// markWildcard applies crontab's rule: if either day field starts with a star, a day must match both, and otherwise either.
// The library decides that by a bit, which it leaves out of */2 and sets in 1,*.
func markWildcard(days uint64, field string) uint64 {
	const starBit = 1 << 63
	if field[0] == '*' || field[0] == '?' {
		return days | starBit
	}
	return days &^ starBit
}

func checkFields(fields []string) error {
	const quartz = "%s is a Quartz form, which is not supported"
	dayOfMonth, dayOfWeek := len(fields)-3, len(fields)-1
	for i, field := range fields {
		for item := range strings.SplitSeq(field, ",") {
			switch {
			case strings.Contains(item, "#"):
				return fmt.Errorf(quartz, "'#' (the nth weekday)")
			case quartzLast.MatchString(item):
				return fmt.Errorf(quartz, "'L' (the last day)")
			case quartzNear.MatchString(item):
				return fmt.Errorf(quartz, "'W' (the nearest weekday)")
			case !plainItem.MatchString(item):
				return fmt.Errorf("field %d is not a list of values, ranges and steps", i+1)
			case item[0] == '?' && i != dayOfMonth && i != dayOfWeek:
				return errors.New("'?' stands only for a day of the month or of the week")
			}
		}
	}
	if strings.Contains(fields[dayOfMonth]+fields[dayOfWeek], "?") && strings.ContainsAny(fields[dayOfWeek], "0123456789") {
		return errors.New("'?' suggests Quartz, which numbers weekdays differently: name them, as in MON-FRI")
	}
	return nil
}

// withSundayAsZero spells out the items in which Sunday ends the week, which the library refuses.
func withSundayAsZero(field string) string {
	var items []string
	for item := range strings.SplitSeq(field, ",") {
		span, stepText, stepped := strings.Cut(item, "/")
		lowText, highText, ranged := strings.Cut(span, "-")
		low, step := weekday(lowText), 1
		if stepped {
			step, _ = strconv.Atoi(stepText)
		}
		toSunday := weekday(highText) == 7 || highText == "sun" && low > 0 || !ranged && low == 7
		if !toSunday || low < 0 || low > 7 || step == 0 {
			items = append(items, item)
			continue
		}
		for day := low; day <= 7; day += step {
			items = append(items, weekdays[day%7])
		}
	}
	return strings.Join(items, ",")
}

// weekday is negative for what is neither a name nor a number.
func weekday(text string) int {
	if n, err := strconv.Atoi(text); err == nil {
		return n
	}
	return slices.Index(weekdays, text)
}
