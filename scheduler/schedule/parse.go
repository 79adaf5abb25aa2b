package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"math"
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

	plainItem = regexp.MustCompile(`^(\*|\?|\w+(-\w+)?)(/\d{1,4})?$`)
	year      = regexp.MustCompile(`^\d{4}`)
	weekdays  = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}
)

// ParseCron reads five fields, or six with seconds first, or a word such as @daily.
func ParseCron(expression, zone string) (*Cron, error) {
	location, err := loadZone(zone)
	if err != nil {
		return nil, err
	}
	c := &Cron{zone: location}
	if err := c.parseFields(expression); err != nil {
		return nil, fmt.Errorf("invalid cron expression '%.128s': %w", expression, err)
	}
	return c, nil
}

// parseFields keeps from the library whatever it would panic on, spin on or misread.
func (c *Cron) parseFields(expression string) error {
	if len(expression) > maxExpressionBytes {
		return fmt.Errorf("it is longer than %d bytes", maxExpressionBytes)
	}
	lower := strings.ToLower(expression)
	fields := strings.Fields(lower)
	switch n := len(fields); {
	case strings.Contains(lower, "tz="):
		return errors.New("give the zone with the TZ option")
	case n > 0 && fields[0] == "@every":
		return errors.New("for @every, use the EVERY option")
	case n == 1 && fields[0][0] == '@':
	case n == 7 || n == 6 && year.MatchString(fields[5]):
		return errors.New("a year field is a Quartz form, which is not supported")
	case n != 5 && n != 6:
		return fmt.Errorf("it needs 5 fields, or 6 with seconds first, and has %d", n)
	default:
		return c.parseList(fields)
	}
	return c.parsePlain(fields)
}

// parseList reads five or six fields.
func (c *Cron) parseList(fields []string) error {
	n := len(fields)
	if err := checkWeekdayNumbers(fields[n-3], fields[n-1]); err != nil {
		return err
	}
	month, week := readDayField(fields[n-3], monthRule), readDayField(fields[n-1], weekRule)
	written := slices.Clone(fields)
	fields[n-3], fields[n-1] = cmp.Or(month.plain, "*"), cmp.Or(week.plain, "*")
	if err := checkFields(fields); err != nil {
		return err
	}
	fields[n-1] = withSundayAsZero(fields[n-1])
	if err := c.parsePlain(fields); err != nil {
		return err
	}
	dom, dow := markWildcard(c.fields.Dom, written[n-3]), markWildcard(c.fields.Dow, written[n-1])
	c.fields.Dom, c.fields.Dow = dom, dow
	if len(month.rules)+len(week.rules) == 0 {
		return nil
	}
	c.fields.Dom, c.fields.Dow = math.MaxUint64, math.MaxUint64
	c.day = func(day time.Time) bool {
		inMonth, inWeek := month.holds(day, dom>>day.Day()&1 != 0), week.holds(day, dow>>day.Weekday()&1 != 0)
		return inMonth && inWeek || (dom|dow)&starBit == 0 && (inMonth || inWeek)
	}
	return nil
}

func (c *Cron) parsePlain(fields []string) error {
	parsed, err := parser.Parse(strings.Join(fields, " "))
	if err != nil {
		return err
	}
	c.fields = parsed.(*cron.SpecSchedule)
	c.fields.Location = time.UTC
	return nil
}

const starBit = 1 << 63

// markWildcard applies crontab's rule: if either day field starts with a star, a day must match both, and otherwise either.
// The library decides that by a bit, which it leaves out of */2 and sets in 1,*.
func markWildcard(days uint64, field string) uint64 {
	if field[0] == '*' || field[0] == '?' {
		return days | starBit
	}
	return days &^ starBit
}

func checkFields(fields []string) error {
	dayOfMonth, dayOfWeek := len(fields)-3, len(fields)-1
	for i, field := range fields {
		for item := range strings.SplitSeq(field, ",") {
			switch {
			case strings.Contains(item, "#") || item == "l":
				return errors.New("use L, L-3, LW and 15W for days of the month, and FRIL and FRI#3 for days of the week")
			case !plainItem.MatchString(item):
				return fmt.Errorf("field %d is not a list of values, ranges and steps", i+1)
			case item[0] == '?' && i != dayOfMonth && i != dayOfWeek:
				return errors.New("'?' stands only for a day of the month or of the week")
			}
		}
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
