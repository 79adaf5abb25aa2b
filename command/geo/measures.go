package geo

import (
	"fmt"
	"math"
	"strconv"

	"gridis/command"
	"gridis/internal/globe"
	"gridis/resp"
)

// unit is a length in metres.
type unit float64

func readUnit(o *command.Options) unit {
	switch {
	case o.Accept("M"):
	case o.Accept("KM"):
		return 1000
	case o.Accept("FT"):
		return 0.3048
	case o.Accept("MI"):
		return 1609.34
	default:
		o.Fail(resp.Error("ERR unsupported unit provided. please use M, KM, FT, MI"))
	}
	return 1
}

func readLength(o *command.Options, name string) float64 {
	length, ok := resp.ParseFloat(o.Next())
	if !ok {
		o.Fail(resp.Error("ERR need numeric " + name))
	}
	return length
}

func readPoint(o *command.Options) globe.Point {
	p := globe.Point{Longitude: o.Float(), Latitude: o.Float()}
	if !p.OnMap() {
		o.Fail(fmt.Errorf("invalid longitude,latitude pair %s,%s", spellDegrees(p.Longitude), spellDegrees(p.Latitude)))
	}
	return p
}

func spellDegrees(degrees float64) []byte {
	if math.IsInf(degrees, 0) {
		return resp.AppendFloat(nil, degrees)
	}
	return strconv.AppendFloat(nil, degrees, 'f', 6, 64)
}

func replyPoint(c *command.Call, p globe.Point) {
	c.Reply.Array(2)
	c.Reply.Double(p.Longitude)
	c.Reply.Double(p.Latitude)
}

// replyDistance writes a string with four decimals, even in RESP3.
func replyDistance(c *command.Call, metres float64, in unit) {
	rounded := math.RoundToEven(metres/float64(in)*1e4) / 1e4
	c.Reply.Bulk(strconv.AppendFloat(c.Scratch(), rounded, 'f', 4, 64))
}
