package query

import (
	"gridis/query/schema"
	"gridis/store"
)

// IndexStatus describes an index over the shards that a transaction holds, in every database.
type IndexStatus struct {
	Attribute string
	Ready     bool
	// Progress is how much of the build is done, from 0 to 1.
	Progress float64
	Items    int
	Bytes    int64
}

// Merge adds the status of the same index in other shards.
func (s *IndexStatus) Merge(other IndexStatus) {
	s.Ready, s.Progress = s.Ready && other.Ready, min(s.Progress, other.Progress)
	s.Items, s.Bytes = s.Items+other.Items, s.Bytes+other.Bytes
}

// Status describes each of the keyset's indexes but that of its members.
func (k *Keyset) Status(tx *store.Tx) (statuses []IndexStatus) {
	for _, x := range k.indexes[1:] {
		statuses = append(statuses, x.status(tx))
	}
	return statuses
}

func (x *index) status(tx *store.Tx) IndexStatus {
	observerOf(tx).updateIndexes()
	status := IndexStatus{Attribute: string(x.name), Ready: x.ready()}
	var keys, keysLeft float64
	for part := range tx.DBSlices() {
		keys += float64(part.Len())
		if sh := shelvesOf(part)[x]; sh != nil {
			items, bytes := sh.size()
			status.Items, status.Bytes = status.Items+items, status.Bytes+bytes
			if sh.building {
				keysLeft += float64(part.Len()) * (1 - float64(sh.position)/(1<<32))
			}
		}
	}
	status.Progress = 1 - keysLeft/max(keys, 1)
	return status
}

// Summary describes a search index over the shards that a transaction holds.
type Summary struct {
	// Documents and Failures are those in the selected database that the build has come to.
	Documents, Failures int
	// These are each the sum of some indexes.
	Members, Vectors, Others IndexStatus
}

// Merge adds the summary of other shards.
func (s *Summary) Merge(other Summary) {
	s.Documents, s.Failures = s.Documents+other.Documents, s.Failures+other.Failures
	s.Members.Merge(other.Members)
	s.Vectors.Merge(other.Vectors)
	s.Others.Merge(other.Others)
}

// Summarize is Status for a search index.
func (k *Keyset) Summarize(tx *store.Tx) Summary {
	none := IndexStatus{Ready: true, Progress: 1}
	s := Summary{Members: none, Vectors: none, Others: none}
	for _, x := range k.indexes {
		switch status := x.status(tx); {
		case x.vectors != nil:
			s.Vectors.Merge(status)
		case x.reading != nil:
			s.Others.Merge(status)
		case x.holds == schema.Failed:
			s.Members.Merge(status)
			s.Failures = x.selectedItems(tx)
		default:
			s.Members.Merge(status)
			s.Documents = x.selectedItems(tx)
		}
	}
	return s
}

func (x *index) selectedItems(tx *store.Tx) (n int) {
	for part := range tx.DBSlices() {
		if sh := shelvesOf(part)[x]; sh != nil && part.DB == tx.DB() {
			n += sh.Len()
		}
	}
	return n
}
