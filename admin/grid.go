package admin

import "strconv"

var (
	gridHealthy = gauge("grid_healthy", "Whether every partition can be written.")
	gridMoving  = gauge("grid_moving", "Replicas and leaderships that are not yet where they belong.")
	memberInfo  = gauge("member_info", "Always 1; the labels describe a member.", "member", "address", "state")

	partitionLeader   = gauge("partition_leader", "The id of the member that leads the partition, or 0.", "partition")
	partitionTerm     = gauge("partition_term", "The Raft term, which rises with each election.", "partition")
	partitionReplicas = gauge("partition_replicas", "Members that hold the partition.", "partition")
	partitionMoving   = gauge("partition_moving", "The partition's part of gridis_grid_moving.", "partition")
	partitionStuck    = gauge("partition_stuck", "Whether the partition has a leader that answers nothing.", "partition")
	partitionKeys     = gauge("partition_keys", "Keys of all tenants in the partition.", "partition")
	partitionCommit   = gauge("partition_commit_index", "The last entry that is committed.", "partition")
	partitionApplied  = gauge("partition_applied_index", "The last entry that is applied.", "partition")
)

func (s *Server) measureGrid(out samples) {
	status := s.sessions.Engine.Cluster.Status()
	if status.Standalone {
		return
	}
	out.flag(gridHealthy, status.Healthy)
	out.add(gridMoving, int64(status.Moving))
	for _, m := range status.Members {
		out.add(memberInfo, 1, strconv.FormatUint(m.ID, 10), m.Address, m.State)
	}
	for i, p := range status.Partitions {
		partition := strconv.Itoa(i)
		out.add(partitionLeader, int64(p.Leader), partition)
		out.add(partitionTerm, int64(p.Term), partition)
		out.add(partitionReplicas, int64(len(p.Replicas)), partition)
		out.add(partitionMoving, int64(p.Moving), partition)
		out.flag(partitionStuck, p.Stuck, partition)
		out.add(partitionKeys, p.Keys, partition)
		out.add(partitionCommit, int64(p.Commit), partition)
		out.add(partitionApplied, int64(p.Applied), partition)
	}
}
