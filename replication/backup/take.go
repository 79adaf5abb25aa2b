package backup

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"gridis/engine"
	"gridis/persist/frame"
	"gridis/replication/agent"
	"gridis/replication/primary"
	"gridis/store"
	"gridis/tenant"
	"gridis/tenant/export"
)

// Take gives send the pieces of a backup, which it must not keep. Each tenant is as it was at one moment. They share nothing, so those moments differ.
func Take(e *engine.Engine, tenants []*tenant.Tenant, send func([]byte) error) error {
	w := writer{send: send, piece: frame.Head()}
	c := contents{Version: e.Version, Taken: time.Now().UTC()}
	for _, t := range tenants {
		l := listing{Name: t.Name, Profile: t.Profile()}
		l.Profile.Policy = t.Store.Policy().String()
		if !t.IsDefault() {
			l.Login = []byte(strings.Join(t.DefaultUser().Rights().Rules(), "\n"))
		}
		c.Tenants = append(c.Tenants, l)
	}
	if err := w.addJSON(frame.Contents, c); err != nil {
		return err
	}
	for _, t := range tenants {
		if err := agent.With(context.Background(), e, t, func(a *agent.Agent) error { return w.addTenant(a, t.Name) }); err != nil {
			return fmt.Errorf("tenant '%s': %v", t.Name, err) //nolint:errorlint // a reply that is wrapped would be sent without the name
		}
	}
	return w.add(frame.Record{Kind: frame.End})
}

type writer struct {
	send    func([]byte) error
	piece   []byte
	records uint64
}

func (w *writer) add(r frame.Record) error {
	w.records++
	r.Index = w.records
	w.piece = frame.Append(w.piece, r)
	err := w.send(w.piece)
	w.piece = w.piece[:0]
	return err
}

func (w *writer) addJSON(kind frame.Kind, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return w.add(frame.Record{Kind: kind, Data: data})
}

func (w *writer) addTenant(a *agent.Agent, name string) error {
	const maxPieceBytes = 256 << 10
	cp, err := primary.Begin(a, primary.Order{Options: export.Options{Definitions: true}, Shards: store.AllShards})
	if err != nil {
		return err
	}
	defer cp.End()
	if err := w.addJSON(frame.Tenant, tenantHead{name, cp.Keys}); err != nil {
		return err
	}
	if err := cp.Definitions(func(batch []byte) error { return w.add(frame.Record{Kind: frame.Changes, Data: batch}) }); err != nil {
		return err
	}
	return cp.File(func(bytes []byte, keys int) error {
		for piece := range slices.Chunk(bytes, maxPieceBytes) {
			if err := w.add(frame.Record{Kind: frame.Keys, Term: uint64(keys), Data: piece}); err != nil {
				return err
			}
			keys = 0
		}
		return nil
	})
}
