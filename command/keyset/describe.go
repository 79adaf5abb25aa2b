package keyset

import (
	"bytes"

	"gridis/command"
	"gridis/command/wire"
	"gridis/query"
	"gridis/resp"
	"gridis/store"
)

func list(c *command.Call) error {
	all := c.Tenant.Keysets.All()
	c.Reply.Array(len(all))
	for _, k := range all {
		writeDefinition(c.Reply, k, 0)
	}
	return nil
}

var describeIndexes = command.NewPart("keyset.indexes", wire.Text, wire.Slice(command.IndexStatusFormat), func(c *command.Call, name string, shards store.Shards) (s []query.IndexStatus, err error) {
	err = c.Locked(shards, func() error {
		k, err := c.Tenant.Keysets.Named(name)
		if err == nil {
			s = k.Status(c.Tx)
		}
		return err
	})
	return s, err
})

var countClaims = command.NewPart("keyset.claims", wire.Text, claimCountsFormat, func(c *command.Call, name string, shards store.Shards) (query.ClaimCounts, error) {
	k, err := c.Tenant.Keysets.Named(name)
	if err != nil {
		return query.ClaimCounts{}, err
	}
	return c.NewSearch(k, nil, command.Reads).CountClaims(shards)
})

func info(c *command.Call) error {
	k, err := c.Tenant.Keysets.Named(string(c.Args[0]))
	if err != nil {
		return err
	}
	parts, err := describeIndexes.Gather(c, k.Name, store.AllShards)
	if err != nil {
		return err
	}
	claims, err := countClaims.Gather(c, k.Name, store.AllShards)
	if err != nil {
		return err
	}
	w, statuses := c.Reply, parts[0]
	for _, part := range parts[1:] {
		for i := range min(len(part), len(statuses)) {
			statuses[i].Merge(part[i])
		}
	}
	// The size of an index counts every entry, so it is only for a user who may read them all.
	readsAll := c.MayAccessKeysUnder(k.Pattern.Prefix(), command.Reads)
	writeDefinition(w, k, 2)
	writeClaimCounts(w.Field("claims"), claims)
	w.Field("index-status").Array(len(statuses))
	for _, status := range statuses {
		state, percent := "ready", 100
		if !status.Ready {
			state, percent = "building", min(int(100*status.Progress), 99)
		}
		w.Map(5)
		w.Field("attribute").String(status.Attribute)
		w.Field("state").String(state)
		w.Field("progress").Int(percent)
		if readsAll {
			w.Field("items").Int(status.Items)
			w.Field("memory").Int64(status.Bytes)
		} else {
			w.Field("items").Null()
			w.Field("memory").Null()
		}
	}
	return nil
}

func writeClaimCounts(w *resp.Writer, parts []query.ClaimCounts) {
	var sum query.ClaimCounts
	for _, part := range parts {
		sum.Merge(part)
	}
	w.Map(3)
	w.Field("held").Int(sum.Held)
	w.Field("delayed").Int(sum.Delayed)
	w.Field("returned").Int(sum.Returned)
}

// writeDefinition starts a map that has room for more fields.
func writeDefinition(w *resp.Writer, k *query.Keyset, more int) {
	if k.Schema != nil {
		more += 3
	}
	w.Map(8 + more)
	w.Field("name").String(k.Name)
	w.Field("pattern").String(k.Pattern.String())
	w.Field("indexes").Strings(k.Indexes...)
	w.Field("references").Array(len(k.References))
	for _, r := range k.References {
		writeReference(w, r)
	}
	w.Field("expiry")
	if k.Expiry.Milliseconds == 0 {
		w.Null()
	} else {
		w.Map(2)
		w.Field("policy").String(policyNames[k.Expiry.RenewedBy])
		w.Field("ms").Int64(k.Expiry.Milliseconds)
	}
	w.Field("journal").Int(k.JournalBytes)
	w.Field("compounds").Array(len(k.Compounds))
	for _, attributes := range k.Compounds {
		w.Strings(attributes...)
	}
	w.Field("unique").Strings(k.Unique...)
	if k.Schema == nil {
		return
	}
	w.Field("search-index").Flag(k.IsSearchIndex())
	w.Field("language").String(k.Schema.Text.Language.Name)
	w.Field("fields").Array(len(k.Schema.FieldWords))
	for _, words := range k.Schema.FieldWords {
		w.Bulk(bytes.Join(words, []byte(" ")))
	}
}

func writeReference(w *resp.Writer, r query.Reference) {
	if r.Constrains() {
		w.Map(4)
	} else {
		w.Map(2)
	}
	w.Field("attribute").String(r.Attribute)
	w.Field("keyset").String(r.Keyset)
	if r.Constrains() {
		w.Field("required").Flag(r.Required)
		w.Field("ondelete").String(onDeleteNames[r.OnDelete])
	}
}
