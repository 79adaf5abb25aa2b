package persist_test

import (
	"testing"

	"gridis/command/commandtest"
	"gridis/persist/disk/disktest"
	"gridis/store"
	"gridis/store/codec"
	"gridis/tenant"
)

// plant stores a definition that no command would, as another version of the server might have.
func plant(t *testing.T, s *commandtest.Server, sort, name string, value []byte) {
	t.Helper()
	tx := s.Engine.Tenants.Default().NewTx(tenant.Background{})
	if err := tx.Run(store.AllShards, func() { tx.Define(sort, name, value) }); err != nil {
		t.Fatal(err)
	}
	run(t, connect(s), "INCR planted") // its reply waits for the log
}

func storedValue(t *testing.T, s *commandtest.Server, sortName, name string) string {
	t.Helper()
	sort, err := s.Engine.Tenants.Default().Store.Sort(sortName)
	if err != nil {
		t.Fatal(err)
	}
	for stored, value := range sort.Stored() {
		if stored == name {
			return string(value)
		}
	}
	return ""
}

func TestADefinitionThatCannotBeReadStopsNoStartAndIsKept(t *testing.T) {
	const unreadable = "\xff"
	for sort, name := range map[string]string{
		"keyset": "k", "timer": store.Tag(0) + "s:t", "processor": "p", "processor-version": "p@1", "library": "l", "script": "s", "user": "u",
	} {
		t.Run(sort, func(t *testing.T) {
			dir := disktest.New(nil)
			plant(t, start(t, dir), sort, name, []byte(unreadable))
			for range 2 { // from the log, and then from a snapshot
				dir = killed(dir)
				s := start(t, dir)
				connect(s).Expect("GET planted", `"1"`)
				if got := storedValue(t, s, sort, name); got != unreadable {
					t.Errorf("the definition is now %q", got)
				}
				run(t, connect(s), "SAVE")
			}
		})
	}
}

func TestAnUnreadableDefinitionCanBeReplacedAndDropped(t *testing.T) {
	dir := disktest.New(nil)
	plant(t, start(t, dir), "keyset", "k", []byte("\xff"))
	dir = killed(dir)
	run(t, connect(start(t, dir)), "KEYSET.CREATE k k:<id>", "KEYSET.DROP k", "SAVE")
	if got := storedValue(t, start(t, killed(dir)), "keyset", "k"); got != "" {
		t.Errorf("the definition is back as %q", got)
	}
}

func TestADefaultUserWhoseRulesCannotBeReadAdmitsNobody(t *testing.T) {
	dir := disktest.New(nil)
	plant(t, start(t, dir), "user", "default", []byte("on\nnopass\n~*\n+@all\nunheard-of"))
	start(t, killed(dir)).Connect().Expect("GET planted", "-NOAUTH …")
}

func TestStoredCodeThatNoLongerCompilesFailsOnlyItsOwnRuns(t *testing.T) {
	dir := disktest.New(nil)
	s := start(t, dir)
	run(t, connect(s), `PROCESSOR.DEPLOY p "return 1"`)
	plant(t, s, "processor-version", "p@1", codec.Record(nil).Text("return +"))
	plant(t, s, "library", "l", codec.Record(nil).Text("#!lua name=l\nreturn +").Text("f").Int(0).Bool(false).Text(""))
	c := connect(start(t, killed(dir)))
	c.Expect("INVOKE p k", "-ERR Error compiling processor: …")
	c.Expect("PROCESSOR.GET p", `{…"source": "return +"}`)
	c.Expect("FCALL f 0", "-ERR Error compiling function: …")
	c.Expect("FUNCTION DELETE l", "+OK")
	c.Expect(`PROCESSOR.DEPLOY p "return 2"`, "2")
	c.Expect("INVOKE p k", "2")
}

func TestASupersededProcessorStaysSoAfterARestart(t *testing.T) {
	dir := disktest.New(nil)
	run(t, connect(start(t, dir)), `PROCESSOR.DEPLOY p "return 1"`, `PROCESSOR.DEPLOY p "return 2"`, "PROCESSOR.USE p 1")
	c := connect(start(t, killed(dir)))
	c.Expect(`PROCESSOR.DEPLOY p "return 2"`, "2")
	c.Expect("INVOKE p k", "1")
}
