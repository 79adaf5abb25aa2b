package connection

import (
	"fmt"
	"slices"
	"strings"

	"gridis/command"
	"gridis/engine"
	"gridis/resp"
	"gridis/session"
)

// maxPrefixes bounds the work that one client adds to every write.
const maxPrefixes = 1000

func track(c *command.Call) error {
	t, err := readTracking(c)
	switch {
	case err != nil:
		return err
	case command.Is(c.Args[0], "OFF"):
		t = nil
	case !command.Is(c.Args[0], "ON"):
		return command.ErrSyntax
	default:
		if err := continueTracking(t, session.Of(c).Tracking()); err != nil {
			return err
		}
	}
	session.Of(c).Track(t)
	c.Reply.OK()
	return nil
}

func readTracking(c *command.Call) (*engine.Tracking, error) {
	t, o := new(engine.Tracking), command.ReadOptions(c.Args[1:])
	for o.More() {
		switch {
		case o.Accept("REDIRECT"):
			if t.Redirect != 0 && o.More() {
				o.Fail(resp.Error("ERR A client can only redirect to a single other client"))
			}
			if t.Redirect = o.Int(); session.Of(c).Peer(t.Redirect) == nil {
				o.Fail(resp.Error("ERR The client ID you want redirect to does not exist"))
			}
		case o.Accept("PREFIX"):
			t.Prefixes = append(t.Prefixes, string(o.Next()))
		case o.Accept("BCAST"):
			t.Broadcast = true
		case o.Accept("OPTIN"):
			t.OptIn = true
		case o.Accept("OPTOUT"):
			t.OptOut = true
		case o.Accept("NOLOOP"):
			t.NoLoop = true
		default:
			o.Fail(command.ErrSyntax)
		}
	}
	return t, o.Err()
}

// continueTracking checks t against the client's present tracking, if any, and adds that one's prefixes.
func continueTracking(t, old *engine.Tracking) error {
	const restart = " before disabling tracking for this client, and then re-enabling it with a different mode."
	if old == nil {
		old = &engine.Tracking{Broadcast: t.Broadcast}
	}
	switch {
	case len(t.Prefixes) > 0 && !t.Broadcast:
		return resp.Error("ERR PREFIX option requires BCAST mode to be enabled")
	case t.Broadcast != old.Broadcast:
		return resp.Error("ERR You can't switch BCAST mode on/off" + restart)
	case t.Broadcast && (t.OptIn || t.OptOut):
		return resp.Error("ERR OPTIN and OPTOUT are not compatible with BCAST")
	case t.OptIn && t.OptOut:
		return resp.Error("ERR You can't specify both OPTIN mode and OPTOUT mode")
	case t.OptIn && old.OptOut || t.OptOut && old.OptIn:
		return resp.Error("ERR You can't switch OPTIN/OPTOUT mode" + restart)
	case len(t.Prefixes)+len(old.Prefixes) > maxPrefixes:
		return fmt.Errorf("a client can track at most %d prefixes", maxPrefixes)
	}
	for i, prefix := range t.Prefixes {
		if err := checkOverlap(prefix, old.Prefixes, "an existing"); err != nil {
			return err
		}
		if err := checkOverlap(prefix, t.Prefixes[i+1:], "another provided"); err != nil {
			return err
		}
	}
	if t.Broadcast && len(t.Prefixes) == 0 {
		t.Prefixes = []string{""}
	}
	t.Prefixes = slices.Compact(slices.Sorted(slices.Values(append(t.Prefixes, old.Prefixes...))))
	return nil
}

func checkOverlap(prefix string, others []string, which string) error {
	for _, other := range others {
		if strings.HasPrefix(prefix, other) || strings.HasPrefix(other, prefix) {
			return resp.Error(fmt.Sprintf("ERR Prefix '%s' overlaps with %s prefix '%s'. Prefixes for a single client must not overlap.", prefix, which, other))
		}
	}
	return nil
}

func caching(c *command.Call) error {
	t, yes := session.Of(c).Tracking(), command.Is(c.Args[0], "YES")
	switch {
	case t == nil:
		return resp.Error("ERR CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or OPTOUT mode enabled")
	case !yes && !command.Is(c.Args[0], "NO"):
		return command.ErrSyntax
	case yes && !t.OptIn:
		return resp.Error("ERR CLIENT CACHING YES is only valid when tracking is enabled in OPTIN mode.")
	case !yes && !t.OptOut:
		return resp.Error("ERR CLIENT CACHING NO is only valid when tracking is enabled in OPTOUT mode.")
	}
	session.Of(c).MakeCachingException()
	c.Reply.OK()
	return nil
}

func redirection(c *command.Call) error {
	c.Reply.Int64(session.Of(c).Tracking().Target())
	return nil
}

func describeTracking(c *command.Call) error {
	flags, prefixes := []string{"off"}, []string(nil)
	if t, exception := session.Of(c).Tracking(), session.Of(c).HasCachingException(); t != nil {
		prefixes, flags = t.Prefixes, thatApply(
			mark{true, "on"}, mark{t.Broadcast, "bcast"},
			mark{t.OptIn, "optin"}, mark{t.OptIn && exception, "caching-yes"},
			mark{t.OptOut, "optout"}, mark{t.OptOut && exception, "caching-no"},
			mark{t.NoLoop, "noloop"}, mark{session.Of(c).RedirectBroken(), "broken_redirect"})
	}
	c.Reply.Map(3)
	c.Reply.Field("flags").Set(len(flags))
	for _, flag := range flags {
		c.Reply.String(flag)
	}
	c.Reply.Field("redirect").Int64(session.Of(c).Tracking().Target())
	c.Reply.Field("prefixes").Strings(prefixes...)
	return nil
}

type mark struct {
	applies bool
	name    string
}

func thatApply(marks ...mark) (names []string) {
	for _, m := range marks {
		if m.applies {
			names = append(names, m.name)
		}
	}
	return names
}
