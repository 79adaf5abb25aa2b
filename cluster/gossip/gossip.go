// Package gossip finds out which members are alive, with memberlist. It only
// suspects: what follows from that is decided in the log.
//
// Its packets and streams go over the members' own connections, so they need no
// port or key of their own. An address is thus only a member's number in disguise.
package gossip

import (
	"context"
	"encoding/binary"
	"io"
	"log"
	"log/slog"
	"net"
	"net/netip"
	"strconv"
	"sync"
	"time"

	"github.com/hashicorp/memberlist"
)

// Peers is the other members.
type Peers interface {
	// Send passes a packet to the member's Detector.Receive, or loses it.
	Send(member uint64, packet []byte)
	// Dial opens a connection that the member passes to its Detector.Serve.
	Dial(ctx context.Context, member uint64) (net.Conn, error)
}

// Detector is this member's failure detector.
type Detector struct {
	list      *memberlist.Memberlist
	transport *transport
	log       *log.Logger
	joining   sync.Map // of the members being joined
}

// Start starts a detector that knows only its own member.
func Start(self uint64, peers Peers, logger *slog.Logger) (*Detector, error) {
	t := &transport{self: self, peers: peers, packets: make(chan *memberlist.Packet, 256), streams: make(chan net.Conn), done: make(chan struct{})}
	config := memberlist.DefaultLANConfig()
	config.Name, config.Transport, config.EnableCompression = strconv.FormatUint(self, 10), t, false
	config.ProbeInterval, config.ProbeTimeout, config.TCPTimeout = 500*time.Millisecond, 300*time.Millisecond, 2*time.Second
	config.SuspicionMaxTimeoutMult, config.AwarenessMaxMultiplier = 2, 4
	config.Logger = slog.NewLogLogger(logger.Handler(), slog.LevelDebug)
	list, err := memberlist.Create(config)
	return &Detector{list: list, transport: t, log: config.Logger}, err
}

// Alive returns the members that memberlist has joined, and does not consider dead.
func (d *Detector) Alive() map[uint64]bool {
	alive := map[uint64]bool{}
	for _, node := range d.list.Members() {
		member, _ := strconv.ParseUint(node.Name, 10, 64) // Start made the name from a number
		alive[member] = true
	}
	return alive
}

// Join contacts a member in the background. It is needed again after a failure, since memberlist never probes a member
// that it has declared dead.
func (d *Detector) Join(member uint64) {
	if _, busy := d.joining.LoadOrStore(member, true); !busy {
		go func() {
			defer d.joining.Delete(member)
			_, _ = d.list.Join([]string{addressOf(member).String()}) // the caller tries again
		}()
	}
}

// Receive takes a packet.
func (d *Detector) Receive(member uint64, packet []byte) {
	select {
	case d.transport.packets <- &memberlist.Packet{Buf: packet, From: net.UDPAddrFromAddrPort(addressOf(member)), Timestamp: time.Now()}:
	default:
	}
}

// Serve takes a connection, and sees to closing it.
func (d *Detector) Serve(conn net.Conn) {
	select {
	case d.transport.streams <- conn:
	case <-d.transport.done:
		_ = conn.Close()
	}
}

// Close stops gossiping. memberlist cannot cancel a probe that waits for its
// answer, so that may last two seconds more, but it is kept from logging.
func (d *Detector) Close() error {
	d.log.SetOutput(io.Discard)
	return d.list.Shutdown()
}

func addressOf(member uint64) netip.AddrPort {
	var ip [4]byte
	binary.BigEndian.PutUint32(ip[:], 127<<24|uint32(member))
	return netip.AddrPortFrom(netip.AddrFrom4(ip), 1)
}

func memberAt(address string) (uint64, error) {
	parsed, err := netip.ParseAddrPort(address)
	if err != nil {
		return 0, err
	}
	ip := parsed.Addr().As4()
	return uint64(binary.BigEndian.Uint32(ip[:]) &^ (127 << 24)), nil
}

// transport implements memberlist.Transport.
type transport struct {
	self    uint64
	peers   Peers
	packets chan *memberlist.Packet
	streams chan net.Conn
	done    chan struct{}
}

func (t *transport) FinalAdvertiseAddr(string, int) (net.IP, int, error) {
	address := addressOf(t.self)
	return address.Addr().AsSlice(), int(address.Port()), nil
}

func (t *transport) WriteTo(packet []byte, address string) (time.Time, error) {
	member, err := memberAt(address)
	if err == nil {
		t.peers.Send(member, packet)
	}
	return time.Now(), err
}

func (t *transport) DialTimeout(address string, timeout time.Duration) (net.Conn, error) {
	member, err := memberAt(address)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return t.peers.Dial(ctx, member)
}

func (t *transport) PacketCh() <-chan *memberlist.Packet { return t.packets }
func (t *transport) StreamCh() <-chan net.Conn           { return t.streams }

func (t *transport) Shutdown() error {
	close(t.done)
	return nil
}
