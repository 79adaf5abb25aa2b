package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"strconv"
	"strings"

	"gridis/cluster"
	"gridis/cluster/topology"
	"gridis/command/sentinel"
	"gridis/conf"
	"gridis/engine"
	"gridis/server"
	"gridis/tenant"
)

// Members talk to each other on their main port plus this, unless told otherwise.
const peerPortOffset = 10000

// assembleMember finds out who this member is, which for a new one means joining, and makes the engine's options a member's.
func (p *parts) assembleMember(ctx context.Context, engineOptions *engine.Options) error {
	options, err := memberOptions(p.settings)
	if err != nil {
		return err
	}
	if options.Addresses, err = p.listenAsMember(); err != nil {
		return err
	}
	if err := p.takeDir(); err != nil {
		return err
	}
	options.Dir, options.Listeners, options.Logger = p.dir, p.peerListeners, p.log
	options.NewAddress, options.Waiting = p.freePeerPort, p.standBy
	scratch := *engineOptions
	options.ScratchEngine = func() (*engine.Engine, error) { return engine.New(scratch) }
	if p.member, err = cluster.New(ctx, options); err != nil {
		return err
	}
	*engineOptions = p.member.Serve(*engineOptions)
	return nil
}

// loadMember serves last, since logins need the cluster's definitions.
func (p *parts) loadMember(ctx context.Context) error {
	if err := p.member.Start(ctx, p.engine, func() error { return p.importDumps(ctx) }); err != nil {
		return err
	}
	p.engine.Go(func(ctx context.Context) { sentinel.Announce(ctx, p.engine.Instance) })
	return p.serve()
}

// listenAsMember opens the ports that only a member has, and returns the addresses that it announces.
func (p *parts) listenAsMember() (a topology.Addresses, err error) {
	s := p.settings
	hosts, port, peerPort := strings.Fields(s.Bind), cmp.Or(s.Port, s.TLSPort), 0
	if !p.freePeerPort {
		peerPort = cmp.Or(s.PeerPort, port+peerPortOffset)
	}
	if port == 0 && s.PeerPort == 0 || peerPort > math.MaxUint16 {
		return a, fmt.Errorf("port %d plus %d is no port for the other members: give --cluster-port", port, peerPortOffset)
	}
	if p.peerListeners, peerPort, err = server.Listen(server.Endpoints{Hosts: hosts, Port: peerPort}); err != nil {
		return a, fmt.Errorf("cluster-port: %w", err)
	}
	if s.ClusterClientPort != 0 {
		direct, _, err := server.Listen(server.Endpoints{Hosts: hosts, Port: s.ClusterClientPort})
		if err != nil {
			return a, fmt.Errorf("cluster-client-port: %w", err)
		}
		p.listeners = append(p.listeners, direct...)
	}
	a, err = announced(s, p.peerListeners[0].Addr().(*net.TCPAddr).IP, port, peerPort)
	p.joinAddr = a.Main + "@" + strconv.Itoa(cmp.Or(s.AnnouncePeerPort, peerPort))
	return a, err
}

// memberOptions is those that follow from the settings alone.
func memberOptions(s *conf.Settings) (o cluster.Options, err error) {
	switch {
	case !s.AppendOnly:
		return o, errors.New("a member of a cluster needs its log, so --appendonly no cannot be given")
	case s.ClusterInit && s.ClusterJoin != "":
		return o, errors.New("--cluster-init and --cluster-join cannot both be given: only the first member founds the cluster")
	case s.ClusterExpect != 0 && s.ClusterJoin == "":
		return o, errors.New("--cluster-expect needs --cluster-join, with the addresses of all the servers that are to found the cluster")
	case len(s.Import) > 0 && !s.ClusterInit:
		return o, errors.New("in a cluster, --import goes only with --cluster-init")
	}
	o = cluster.Options{
		Bootstrap: s.ClusterInit, Recover: s.ClusterRecover, Import: len(s.Import) > 0, Dial: new(net.Dialer).DialContext,
		AcceptLogLoss: s.AcceptLogLoss, Placement: tenant.Placement(s.Placement), NearCacheBytes: int64(s.NearCacheBytes),
		Expect: s.ClusterExpect, Resolve: net.DefaultResolver.LookupHost, Traits: topology.Traits{Zone: s.Zone, Version: version},
	}
	if o.Secret, err = readSecret(s.ClusterSecret, "GRIDIS_CLUSTER_SECRET", s.ClusterSecretFile); err != nil {
		return o, fmt.Errorf("cluster-secret-file: %w", err)
	}
	if o.Secret == "" {
		return o, errors.New("a cluster needs a secret: give --cluster-secret, --cluster-secret-file or GRIDIS_CLUSTER_SECRET")
	}
	if o.PreviousSecret, err = readSecret(s.PreviousSecret, "GRIDIS_CLUSTER_PREVIOUS_SECRET", s.PreviousSecretFile); err != nil {
		return o, fmt.Errorf("cluster-previous-secret-file: %w", err)
	}
	for seed := range strings.FieldsFuncSeq(s.ClusterJoin, func(r rune) bool { return r == ' ' || r == ',' }) {
		address, err := peerAddress(seed)
		if err != nil {
			return o, fmt.Errorf("cluster-join: %w", err)
		}
		o.Seeds = append(o.Seeds, address)
	}
	return o, nil
}

// readSecret takes it from the file if one is named, or else from the setting, or else from the environment.
func readSecret(setting, variable, file string) (string, error) {
	if file == "" {
		return cmp.Or(setting, os.Getenv(variable)), nil
	}
	text, err := os.ReadFile(file)
	return strings.TrimSpace(strings.TrimPrefix(string(text), "\ufeff")), err
}

// peerAddress is where the member that an item of cluster-join names listens for other members.
func peerAddress(seed string) (string, error) {
	address, peerPort, hasPeerPort := strings.Cut(seed, "@")
	host, text, err := net.SplitHostPort(address)
	if hasPeerPort {
		text = peerPort
	}
	port, badPort := strconv.ParseUint(text, 10, 16)
	if err != nil || badPort != nil || port == 0 {
		return "", fmt.Errorf("%q is not host:port, or host:port@cluster-port", seed)
	}
	if !hasPeerPort {
		port += peerPortOffset
	}
	if port > math.MaxUint16 {
		return "", fmt.Errorf("the port of %q plus %d is no port: write host:port@cluster-port", seed, peerPortOffset)
	}
	return net.JoinHostPort(host, strconv.FormatUint(port, 10)), nil
}

func announced(s *conf.Settings, bound net.IP, port, peerPort int) (a topology.Addresses, err error) {
	host := s.AnnounceHost
	if host == "" && bound.IsUnspecified() {
		host, err = os.Hostname()
	}
	address := func(announced, actual int) string {
		return net.JoinHostPort(cmp.Or(host, bound.String()), strconv.Itoa(cmp.Or(announced, actual)))
	}
	a.Main, a.Peer = address(s.AnnouncePort, port), address(s.AnnouncePeerPort, peerPort)
	if s.Port == 0 && s.TLSPort != 0 {
		a.TLS = a.Main
	} else if s.TLSPort != 0 {
		a.TLS = address(0, s.TLSPort)
	}
	if s.ClusterClientPort != 0 {
		a.Client = address(s.AnnounceClientPort, s.ClusterClientPort)
	}
	return a, err
}
