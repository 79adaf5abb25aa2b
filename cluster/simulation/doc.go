// Package simulation has only tests. They run whole members in one process, on simulated disks, links and clocks, under
// load and through faults, and check what docs/cluster.md promises.
//
// A seed fixes the settings, the workloads and the faults. It does not fix Go's scheduler, so a failure may take several
// runs to show again, and its history and logs are kept.
//
// Time is that of testing/synctest, which passes only while every goroutine waits. It does not pass while one
// waits for a sync.Mutex: a lock that is held across a wait for a disk or a member must be of package longlock.
//
// A workload is one file of package workload. A family of faults is one file here, named in families.
package simulation
