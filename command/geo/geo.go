// Package geo is the commands on places, which are kept in sorted sets.
package geo

import (
	"gridis/command"
	"gridis/store/zset"
)

const (
	read  = command.ReadOnly
	write = command.Write | command.DenyOOM

	unitSyntax   = " (M|KM|FT|MI)"
	pointSyntax  = "key longitude latitude radius" + unitSyntax
	memberSyntax = "key member radius" + unitSyntax
	areaSyntax   = " (FROMMEMBER member|FROMLONLAT longitude latitude) (BYRADIUS radius" + unitSyntax + "|BYBOX width height" + unitSyntax + ")"
	orderSyntax  = " [ASC|DESC] [COUNT count [ANY]]"
	detailSyntax = " [WITHCOORD] [WITHDIST] [WITHHASH]"
	storeSyntax  = " [STORE destination|STOREDIST destination]"

	eventRadius = "georadiusstore"
)

// Family declares the commands.
var Family = command.Family{Name: "geo", Category: "geo", Commands: []command.Spec{
	{Name: "GEOADD", Syntax: "key [NX|XX] [CH] (longitude latitude member)...", Run: add, Event: "zadd",
		Flags: write, Keys: command.Key(command.Changes),
		Summary: "Puts members at places, and counts the new ones."},
	{Name: "GEOPOS", Syntax: "key [member...]", Run: positions,
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "Gives the longitudes and latitudes of members."},
	{Name: "GEOHASH", Syntax: "key [member...]", Run: geohashes,
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "Gives the places of members as standard geohashes."},
	{Name: "GEODIST", Syntax: "key member member [M|KM|FT|MI]", Run: distance,
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "Measures the way from one member to another."},

	{Name: "GEOSEARCH", Syntax: "key" + areaSyntax + orderSyntax + detailSyntax, Run: search(form{}),
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "Lists the members within a circle or a box."},
	{Name: "GEOSEARCHSTORE", Syntax: "destination source" + areaSyntax + orderSyntax + " [STOREDIST]", Run: search(form{stores: true}),
		Flags: write, Keys: []command.Keys{command.KeyAt(0, command.Overwrites), command.KeyAt(1, command.Reads)},
		Summary: "Makes a key the members that GEOSEARCH would give, with their places or their distances."},
	{Name: "GEORADIUS", Syntax: pointSyntax + detailSyntax + orderSyntax + storeSyntax,
		Run: search(form{circle: aroundPoint, stores: true}), Event: eventRadius,
		Flags: write, Keys: radiusKeys(aroundPoint),
		Summary: "The older form of GEOSEARCH and GEOSEARCHSTORE, for a circle around a place."},
	{Name: "GEORADIUS_RO", Syntax: pointSyntax + detailSyntax + orderSyntax, Run: search(form{circle: aroundPoint}),
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "GEORADIUS, which cannot store."},
	{Name: "GEORADIUSBYMEMBER", Syntax: memberSyntax + detailSyntax + orderSyntax + storeSyntax,
		Run: search(form{circle: aroundMember, stores: true}), Event: eventRadius,
		Flags: write, Keys: radiusKeys(aroundMember),
		Summary: "The older form of GEOSEARCH and GEOSEARCHSTORE, for a circle around a member."},
	{Name: "GEORADIUSBYMEMBER_RO", Syntax: memberSyntax + detailSyntax + orderSyntax, Run: search(form{circle: aroundMember}),
		Flags: read, Keys: command.Key(command.Reads),
		Summary: "GEORADIUSBYMEMBER, which cannot store."},
}}

// radiusKeys declares the source, and the last destination that the options name.
func radiusKeys(circle circle) []command.Keys {
	destination := func(args [][]byte) (first, end int) {
		for i := 1 + circle.words(); i < len(args)-1; i++ {
			if command.Is(args[i], "STORE") || command.Is(args[i], "STOREDIST") {
				i++
				first, end = i, i+1
			}
		}
		return first, end
	}
	return []command.Keys{command.KeyAt(0, command.Reads), {Access: command.Overwrites, Find: destination}}
}

// open looks up the first argument.
func open(c *command.Call) (zset.SortedSet, error) { return zset.Open(c.Tx, c.Args[0]) }
