package sentinel

import (
	"context"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"gridis/instance"
	"gridis/pubsub"
	"gridis/session"
	"gridis/tenant"
)

const switchChannel = "+switch-master"

// knownNames is the master names that a tenant's clients may be using.
func knownNames(in *instance.Instance, t *tenant.Tenant) []string {
	names := slices.Concat(strings.Fields(in.Settings().MasterNames), []string{t.Name}, t.MasterNames.All())
	slices.Sort(names)
	return slices.Compact(names)
}

// subjectOf is the tenant that a name stands for: the asker's own, unless an operator has named another.
func subjectOf(in *instance.Instance, asker *tenant.Tenant, name string) *tenant.Tenant {
	if named := in.Tenants.Find(name); named != nil && asker.IsDefault() {
		return named
	}
	return asker
}

// leaderOf goes by the first shard, so that all members agree on a tenant that has several leaders.
func leaderOf(in *instance.Instance, t *tenant.Tenant) uint64 { return in.Cluster.Leader(t, 0) }

// Announce publishes on +switch-master whenever a tenant gets another leader, until ctx ends.
// Each member tells only its own clients, since only it knows the names that they use.
func Announce(ctx context.Context, in *instance.Instance) {
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	var before map[*tenant.Tenant]uint64
	for {
		tenants := in.Tenants.All()
		now, switched := make(map[*tenant.Tenant]uint64, len(tenants)), false
		for _, t := range tenants {
			now[t] = leaderOf(in, t)
			if now[t] == 0 {
				now[t] = before[t]
			}
			switched = switched || now[t] != before[t]
		}
		for i := 0; switched && i < len(tenants); i++ {
			announceIn(in, tenants[i], before, now)
		}
		before = now
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

func announceIn(in *instance.Instance, t *tenant.Tenant, before, now map[*tenant.Tenant]uint64) {
	members, tlsPort := in.Cluster.Status().Members, strconv.Itoa(in.Settings().TLSPort)
	for _, name := range knownNames(in, t) {
		subject := subjectOf(in, t, name)
		if before[subject] == now[subject] {
			continue
		}
		for _, secure := range []bool{false, true} {
			from, to := spell(members, before[subject], secure), spell(members, now[subject], secure)
			if to == "" {
				continue
			}
			if from == "" { // it has been removed, or there has been no leader yet
				from = to
			}
			t.Channels.PublishTo(switchChannel, name+" "+from+" "+to, func(subscriber pubsub.Subscriber) bool {
				s, isOwn := subscriber.(*session.Session)
				return isOwn && strings.HasSuffix(s.Local.String(), ":"+tlsPort) == secure
			})
		}
	}
}

// spell gives a member's host and port with a space between, or "".
func spell(members []instance.MemberStatus, id uint64, secure bool) string {
	for _, m := range members {
		if host, port, err := net.SplitHostPort(addressOf(m, secure)); m.ID == id && err == nil {
			return host + " " + port
		}
	}
	return ""
}
