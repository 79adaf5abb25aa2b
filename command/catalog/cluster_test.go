package catalog_test

import (
	"flag"
	"log/slog"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"gridis/cluster/clustertest"
	"gridis/command/commandtest"
	"gridis/store"
)

var allInCluster = flag.Bool("cluster", false, "run every transcript in a cluster, not only those of the families that routing concerns most")

// TestTranscriptsThroughAnotherMember talks to a member that does not lead the default tenant.
func TestTranscriptsThroughAnotherMember(t *testing.T) { transcriptsInCluster(t, "whole") }

func TestTranscriptsOnASpreadTenant(t *testing.T) { transcriptsInCluster(t, "spread") }

func transcriptsInCluster(t *testing.T, placement string) {
	defer slog.SetLogLoggerLevel(slog.SetLogLoggerLevel(slog.LevelError))
	eachFile(t, "testdata", "*/*.txt", func(t *testing.T, path, text string) {
		if !*allInCluster && !slices.Contains([]string{"testdata/multi/multi.txt", "testdata/pubsub/pubsub.txt", "testdata/list/blocking.txt"}, path) {
			t.Skip("needs -cluster")
		}
		for _, tr := range commandtest.ParseTranscripts(t, text)[1:] {
			if tr.SingleNode || tr.RealTime || tr.OnePartition && placement == "spread" {
				continue
			}
			t.Run(tr.Title, func(t *testing.T) {
				t.Parallel()
				synctest.Test(t, func(t *testing.T) {
					time.Sleep(time.Until(commandtest.Epoch) - 5*time.Second)
					entry := clustertest.StartIn(t, commandtest.QuickDir(t), 2, append(slices.Clip(tr.Flags), "--placement", placement)...).Member(2)
					led := entry.Engine.Tenants.Default().Store.Led()
					if time.Now().After(commandtest.Epoch) || led == store.AllShards || (led == 0) != (placement == "whole") {
						t.Fatal("the cluster is not as the transcript needs it")
					}
					time.Sleep(time.Until(commandtest.Epoch))
					tr.Check(entry.Server)
				})
			})
		}
	})
}
