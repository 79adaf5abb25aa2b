package schedule

import (
	"archive/zip"
	_ "embed"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"time"
)

// zoneArchive is the IANA time zone database, which is in the public domain, as Go distributes it.
//
// Every member must compute the same due times, so zones come from here alone.
// time.LoadLocation would prefer the host's files, even with time/tzdata linked in.
//
//go:generate cp $GOROOT/lib/time/zoneinfo.zip .
//go:embed zoneinfo.zip
var zoneArchive string

var (
	zoneFiles = sync.OnceValues(func() (*zip.Reader, error) {
		return zip.NewReader(strings.NewReader(zoneArchive), int64(len(zoneArchive)))
	})
	loadedZones sync.Map // by name
)

func loadZone(name string) (*time.Location, error) {
	if zone, loaded := loadedZones.Load(name); loaded {
		return zone.(*time.Location), nil
	}
	files, err := zoneFiles()
	if err != nil {
		return nil, err
	}
	rules, err := fs.ReadFile(files, name)
	if err != nil {
		return nil, fmt.Errorf("unknown time zone '%.128s': use a name such as Europe/Oslo", name)
	}
	zone, err := time.LoadLocationFromTZData(name, rules)
	if err == nil {
		loadedZones.Store(name, zone)
	}
	return zone, err
}
