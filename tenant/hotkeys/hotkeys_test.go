package hotkeys

import (
	"bytes"
	"fmt"
	"testing"
	"testing/synctest"
	"time"
)

func started(t *testing.T, options Options) *Tracker {
	t.Helper()
	tracker := new(Tracker)
	if err := tracker.Start(options); err != nil {
		t.Fatal(err)
	}
	return tracker
}

func use(key string, bytes int) Use { return Use{Keys: [][]byte{[]byte(key)}, Bytes: bytes} }

func TestFindsKeysThatGrowHotAmongManyInBoundedMemory(t *testing.T) {
	tracker := started(t, Options{ByBytes: true, Count: 2, SampleRatio: 1})
	padding := bytes.Repeat([]byte("x"), 1000)
	for i := range 100_000 {
		tracker.Note(use(fmt.Sprintf("%d%s", i, padding), 10))
		if i >= 50_000 && i%100 == 0 {
			tracker.Note(use("warm", 10))
			tracker.Note(use("hot", 30))
		}
	}
	r, _ := tracker.Report()
	if got, want := fmt.Sprint(r.TopByBytes), "[{hot 15000} {warm 5000}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if held := tracker.Bytes(); held != maxCandidates*(candidateBytes+maxNameBytes)-2*maxNameBytes+int64(len("warm"+"hot")) {
		t.Errorf("holds %d bytes", held)
	}
}

func TestSamplesKeysButTotalsEverything(t *testing.T) {
	tracker := started(t, Options{ByBytes: true, Count: 1, SampleRatio: 10})
	for range 10_000 {
		tracker.Note(use("k", 1))
	}
	r, _ := tracker.Report()
	if got := r.TopByBytes[0].Weight; r.Bytes != 10_000 || got != r.SampledBytes || got < 700 || got > 1300 {
		t.Errorf("got %+v", r)
	}
}

func TestEndsAfterItsDuration(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		tracker := started(t, Options{ByBytes: true, Count: 1, SampleRatio: 1, Duration: time.Second})
		tracker.Note(use("early", 1))
		time.Sleep(time.Minute)
		tracker.Note(use("late", 2))
		if r, _ := tracker.Report(); r.Active || r.Lasted != time.Second || r.TopByBytes[0].Name != "early" || tracker.Stop() {
			t.Errorf("got %+v", r)
		}
	})
}
