package conf

import (
	"cmp"
	"maps"
	"slices"
)

// ignoredDefaults are the Redis settings that tune a mechanism that Gridis
// lacks. They can be set and read back, and change nothing.
var ignoredDefaults = map[string]string{
	"activedefrag":                "no",
	"activerehashing":             "yes",
	"dynamic-hz":                  "yes",
	"hz":                          "10",
	"lazyfree-lazy-eviction":      "no",
	"lazyfree-lazy-expire":        "no",
	"lazyfree-lazy-server-del":    "no",
	"lazyfree-lazy-user-del":      "no",
	"lazyfree-lazy-user-flush":    "no",
	"lfu-decay-time":              "1",
	"lfu-log-factor":              "10",
	"list-compress-depth":         "0",
	"maxmemory-eviction-tenacity": "10",
	"maxmemory-samples":           "5",
}

func (s *Settings) ignoredSettings() (settings []Setting) {
	for _, name := range slices.Sorted(maps.Keys(ignoredDefaults)) {
		settings = append(settings, Setting{Name: name, Default: ignoredDefaults[name], Value: ignored{s, name}})
	}
	return settings
}

type ignored struct {
	settings *Settings
	name     string
}

func (v ignored) String() string { return cmp.Or(v.settings.ignored[v.name], ignoredDefaults[v.name]) }

// Set copies the map, which clones of the settings share.
func (v ignored) Set(s string) error {
	if s != v.String() {
		changed := map[string]string{}
		maps.Copy(changed, v.settings.ignored)
		changed[v.name] = s
		v.settings.ignored = changed
	}
	return nil
}
