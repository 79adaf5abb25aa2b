package schedule

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// This file is Quartz's L, W and #, which name a day by its place in the month. The library has no way to say that.

// A dayRule is an item of a day field that the library cannot read.
type dayRule func(day time.Time) bool

var (
	lastDay        = regexp.MustCompile(`^l(?:-(\d{1,2}))?$`)
	nearestWeekday = regexp.MustCompile(`^(l|\d{1,2})w$`)
	lastOfWeekday  = regexp.MustCompile(`^([0-7]|sun|mon|tue|wed|thu|fri|sat)l$`)
	nthOfWeekday   = regexp.MustCompile(`^([0-7]|sun|mon|tue|wed|thu|fri|sat)#([1-5])$`)
)

func daysIn(day time.Time) int {
	return time.Date(day.Year(), day.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// monthRule returns nil for an item that is none of L, L-n, LW and nW.
func monthRule(item string) dayRule {
	if match := lastDay.FindStringSubmatch(item); match != nil {
		before, _ := strconv.Atoi(match[1]) // 0 if there is none
		return func(day time.Time) bool { return day.Day() == daysIn(day)-before }
	}
	match := nearestWeekday.FindStringSubmatch(item)
	if match == nil {
		return nil
	}
	return func(day time.Time) bool {
		target, err := strconv.Atoi(match[1])
		if err != nil {
			target = daysIn(day)
		}
		return 1 <= target && target <= daysIn(day) && day.Day() == workingDayNear(day.AddDate(0, 0, target-day.Day()))
	}
}

// workingDayNear never leaves the month.
func workingDayNear(day time.Time) int {
	switch n := day.Day(); {
	case day.Weekday() == time.Saturday && n == 1:
		return 3
	case day.Weekday() == time.Saturday:
		return n - 1
	case day.Weekday() == time.Sunday && n == daysIn(day):
		return n - 2
	case day.Weekday() == time.Sunday:
		return n + 1
	default:
		return n
	}
}

// weekRule returns nil for an item that is neither dL nor d#n.
func weekRule(item string) dayRule {
	if match := lastOfWeekday.FindStringSubmatch(item); match != nil {
		return func(day time.Time) bool {
			return int(day.Weekday()) == weekday(match[1])%7 && day.Day()+7 > daysIn(day)
		}
	}
	if match := nthOfWeekday.FindStringSubmatch(item); match != nil {
		return func(day time.Time) bool {
			return int(day.Weekday()) == weekday(match[1])%7 && strconv.Itoa((day.Day()+6)/7) == match[2]
		}
	}
	return nil
}

// A dayField is the day of the month or of the week, taken apart.
type dayField struct {
	rules []dayRule
	plain string // the other items, for the library. It is "" if there are none
}

func readDayField(field string, ruleOf func(item string) dayRule) (f dayField) {
	var plain []string
	for item := range strings.SplitSeq(field, ",") {
		if rule := ruleOf(item); rule != nil {
			f.rules = append(f.rules, rule)
		} else {
			plain = append(plain, item)
		}
	}
	f.plain = strings.Join(plain, ",")
	return f
}

// holds is given whether the library has the day among the plain items.
func (f dayField) holds(day time.Time, listed bool) bool {
	return f.plain != "" && listed || slices.ContainsFunc(f.rules, func(rule dayRule) bool { return rule(day) })
}

var errWeekdayNumbers = errors.New("'?' suggests Quartz, which numbers weekdays differently: name them, as in MON-FRI or FRI#3")

// checkWeekdayNumbers refuses an expression that would run a day later here than it did where it came from.
func checkWeekdayNumbers(ofMonth, ofWeek string) error {
	for item := range strings.SplitSeq(ofWeek, ",") {
		if days, _, _ := strings.Cut(item, "#"); strings.Contains(ofMonth+ofWeek, "?") && strings.ContainsAny(days, "0123456789") {
			return errWeekdayNumbers
		}
	}
	return nil
}
