package replica

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"gridis/replication/remote"
	"gridis/resp"
	"gridis/store"
)

// A master is one server to follow: the source itself, or one of the masters of its Redis Cluster.
type master struct {
	address string
	// ranges is its slots as CLUSTER NODES lists them, or "" outside a cluster.
	ranges string
	slots  []slotRange
}

type slotRange struct{ first, last int }

func (m *master) owns(key []byte) bool {
	if m.ranges == "" {
		return true
	}
	_, found := slices.BinarySearchFunc(m.slots, store.Slot(key), func(r slotRange, slot int) int {
		return cmp.Compare(min(max(slot, r.first), r.last), slot)
	})
	return found
}

// layout is a source's masters, in the order of their slots.
type layout struct {
	masters []master
	// nodes has the address of every node of a cluster.
	nodes []string
	// moving says that the node which was asked is sending or receiving a slot.
	moving bool
}

func (l *layout) ranges() (all []string) {
	for _, m := range l.masters {
		all = append(all, m.ranges)
	}
	return all
}

// errResharding needs a full sync. A key that moves is added in one master's stream and deleted in another's, and those have no order between them.
var errResharding = errors.New("slots are moving in the source, which will be copied again once they have")

// layoutAt asks the server at the other end of a connection.
func layoutAt(conn *remote.Conn, address string) (layout, error) {
	alone := layout{masters: []master{{address: address}}}
	hello, err := conn.Do("HELLO", "2") // unlike CLUSTER, any user may send it
	if _, refused := errors.AsType[resp.Error](err); err != nil && !refused {
		return layout{}, err
	}
	mode := slices.IndexFunc(hello.Items, func(v resp.Value) bool { return string(v.Text) == "mode" }) + 1
	isKnown := 0 < mode && mode < len(hello.Items)
	switch {
	case isKnown && string(hello.Items[mode].Text) == "sentinel":
		return layout{}, errors.New("it is a Sentinel: name the master instead")
	case isKnown && string(hello.Items[mode].Text) != "cluster":
		return alone, nil
	}
	nodes, err := conn.Do("CLUSTER", "NODES")
	refusal, refused := errors.AsType[resp.Error](err)
	switch {
	case refused && !isKnown && refusal.Code() == "ERR": // Redis 5 has no HELLO
		return alone, nil
	case err != nil:
		return layout{}, err
	}
	return parseNodes(string(nodes.Text), address)
}

func parseNodes(text, asked string) (l layout, err error) {
	const addressField, flagsField, firstSlotField = 1, 2, 8
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if len(fields) < firstSlotField {
			return l, fmt.Errorf("CLUSTER NODES has the line %.100q", line)
		}
		m := master{address: addressIn(fields[addressField], asked)}
		if !strings.Contains(fields[flagsField], "noaddr") {
			l.nodes = append(l.nodes, m.address)
		}
		for _, field := range fields[firstSlotField:] {
			if strings.HasPrefix(field, "[") {
				l.moving = true
				continue
			}
			low, high, _ := strings.Cut(field, "-")
			first, badFirst := strconv.Atoi(low)
			last, badLast := strconv.Atoi(cmp.Or(high, low))
			if badFirst != nil || badLast != nil {
				return l, fmt.Errorf("CLUSTER NODES has the slots %.40q", field)
			}
			m.slots, m.ranges = append(m.slots, slotRange{first, last}), m.ranges+field+" "
		}
		if len(m.slots) > 0 {
			l.masters = append(l.masters, m)
		}
	}
	if len(l.masters) == 0 {
		return l, errors.New("it is in a cluster that has no slots assigned")
	}
	slices.SortFunc(l.masters, func(a, b master) int { return a.slots[0].first - b.slots[0].first })
	slices.Sort(l.nodes)
	return l, nil
}

// addressIn reads ip:port@bus-port[,hostname]. A node that has met no other does not know its own IP.
func addressIn(field, asked string) string {
	field, more, _ := strings.Cut(field, ",")
	hostname, _, _ := strings.Cut(more, ",")
	field, _, _ = strings.Cut(field, "@")
	colon := strings.LastIndexByte(field, ':')
	askedHost, _, _ := net.SplitHostPort(asked)
	return net.JoinHostPort(cmp.Or(hostname, field[:max(colon, 0)], askedHost), field[colon+1:])
}
