package topology

import "slices"

// This file is the zone rule: a group's replicas are in as many zones as the usable members allow.
// separateZones establishes it. Any later move keeps it, if its zoneGain is not negative.

// separateZones moves a group's replicas that share a zone, from the fullest members to the emptiest of other zones.
func (t *Topology) separateZones(g *Placement, usable []uint64, replicas load) {
	for _, to := range replicas.ascending(usable) {
		for _, from := range slices.Backward(replicas.ascending(g.Replicas)) {
			if !slices.Contains(g.Replicas, to) && t.zoneGain(g, from, to) > 0 {
				g.move(from, to, replicas)
			}
		}
	}
}

// zoneGain is how many fewer pairs of a group's replicas would share a zone, if one moved.
func (t *Topology) zoneGain(g *Placement, from, to uint64) (gain int) {
	for _, other := range g.Replicas {
		zone := t.Member(other).Zone
		if other == from || zone == "" {
			continue
		}
		if zone == t.Member(from).Zone {
			gain++
		}
		if zone == t.Member(to).Zone {
			gain--
		}
	}
	return gain
}
