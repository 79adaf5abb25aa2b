package geo

import (
	"fmt"

	"gridis/command"
	"gridis/internal/globe"
	"gridis/resp"
	"gridis/store/zset"
)

// circle is what the older commands take after the key, in place of options for the area.
type circle uint8

const (
	noCircle circle = iota
	aroundPoint
	aroundMember
)

func (c circle) words() int { return [...]int{aroundPoint: 4, aroundMember: 3}[c] }

// form tells the searching commands apart.
type form struct {
	circle circle
	stores bool // always, or if it has a circle when an option says so
}

// query is a search as its arguments give it.
type query struct {
	form
	source zset.SortedSet
	area   globe.Area
	unit   unit

	direction int // 1 for the nearest first, -1 for the farthest, 0 for any order
	count     int64
	anyWillDo bool

	withDistance, withScore, withPoint bool

	destination            []byte
	storing, storeDistance bool

	fromMember, fromPoint, byRadius bool
}

func (q *query) read(c *command.Call) (err error) {
	o := command.ReadOptions(c.Args)
	if q.stores && q.circle == noCircle {
		q.destination, q.storing = o.Next(), true
	}
	if q.source, err = zset.Open(c.Tx, o.Next()); err != nil {
		return err
	}
	switch {
	case q.circle == aroundPoint:
		q.area.Centre = readPoint(&o)
		q.readRadius(&o)
	case q.circle == aroundMember && q.source.Exists():
		q.readMember(&o)
		q.readRadius(&o)
	case q.circle == aroundMember: // Redis does not check a circle that has no centre
		o.Take(int64(q.circle.words()))
	}
	for o.More() {
		if !q.acceptListing(&o) && !q.acceptArea(&o) && !q.acceptStoring(&o) {
			o.Fail(command.ErrSyntax)
		}
	}
	o.Fail(q.check(c))
	return o.Err()
}

func (q *query) check(c *command.Call) error {
	const noDetails = " is not compatible with WITHDIST, WITHHASH and WITHCOORD options"
	switch older := q.circle != noCircle; {
	case q.storing && q.details() > 0 && older:
		return resp.Error("ERR STORE option in GEORADIUS" + noDetails)
	case q.storing && q.details() > 0:
		return resp.Error("ERR GEOSEARCHSTORE" + noDetails)
	case !older && !q.fromMember && !q.fromPoint:
		return fmt.Errorf("exactly one of FROMMEMBER or FROMLONLAT can be specified for %s", c.Words[0])
	case !older && !q.byRadius && !q.area.IsBox:
		return fmt.Errorf("exactly one of BYRADIUS and BYBOX can be specified for %s", c.Words[0])
	case q.anyWillDo && q.count == 0:
		return resp.Error("ERR the ANY argument requires COUNT argument")
	}
	return nil
}

func (q *query) acceptListing(o *command.Options) bool {
	switch {
	case o.Accept("WITHDIST"):
		q.withDistance = true
	case o.Accept("WITHHASH"):
		q.withScore = true
	case o.Accept("WITHCOORD"):
		q.withPoint = true
	case o.Accept("ASC"):
		q.direction = 1
	case o.Accept("DESC"):
		q.direction = -1
	case o.Accept("ANY"):
		q.anyWillDo = true
	case o.Accept("COUNT"):
		if q.count = o.Int(); q.count <= 0 {
			o.Fail(resp.Error("ERR COUNT must be > 0"))
		}
	default:
		return false
	}
	return true
}

func (q *query) acceptArea(o *command.Options) bool {
	switch {
	case q.circle != noCircle:
		return false
	case !q.fromPoint && o.AcceptBefore("FROMMEMBER", 1):
		q.readMember(o)
	case !q.fromMember && o.AcceptBefore("FROMLONLAT", 2):
		q.area.Centre, q.fromPoint = readPoint(o), true
	case !q.area.IsBox && o.AcceptBefore("BYRADIUS", 2):
		q.readRadius(o)
	case !q.byRadius && o.AcceptBefore("BYBOX", 3):
		q.readBox(o)
	default:
		return false
	}
	return true
}

func (q *query) acceptStoring(o *command.Options) bool {
	switch {
	case !q.stores:
		return false
	case q.circle == noCircle && o.Accept("STOREDIST"):
		q.storeDistance = true
	case q.circle != noCircle && o.Accept("STOREDIST"):
		q.destination, q.storing, q.storeDistance = o.Next(), true, true
	case q.circle != noCircle && o.Accept("STORE"):
		q.destination, q.storing, q.storeDistance = o.Next(), true, false
	default:
		return false
	}
	return true
}

func (q *query) readMember(o *command.Options) {
	centre, found := locate(&q.source, o.Next())
	if !found && q.source.Exists() {
		o.Fail(resp.Error("ERR could not decode requested zset member"))
	}
	q.area.Centre, q.fromMember = centre, true
}

func (q *query) readRadius(o *command.Options) {
	radius := readLength(o, "radius")
	if radius < 0 {
		o.Fail(resp.Error("ERR radius cannot be negative"))
	}
	q.unit = readUnit(o)
	q.area.Radius, q.byRadius = radius*float64(q.unit), true
}

func (q *query) readBox(o *command.Options) {
	width, height := readLength(o, "width"), readLength(o, "height")
	if width < 0 || height < 0 {
		o.Fail(resp.Error("ERR height or width cannot be negative"))
	}
	q.unit = readUnit(o)
	q.area.Width, q.area.Height, q.area.IsBox = width*float64(q.unit), height*float64(q.unit), true
}
