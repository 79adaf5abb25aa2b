package sweep_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"gridis/command"
	"gridis/command/commandtest"
	"gridis/pubsub/event"
	"gridis/resp"
)

// An aspect is one kind of thing that a command can be seen to do.
type aspect string

const (
	replies          aspect = "replies"
	data             aspect = "data"
	events           aspect = "events" // map events, timer events and published messages
	notifications    aspect = "keyspace notifications"
	invalidations    aspect = "invalidations" // of another client, which tracks every key
	wakings          aspect = "replies to a blocked client"
	ownInvalidations aspect = "invalidations of the caller"
	trackedKeys      aspect = "keys tracked for the caller"
	routeEvents      aspect = "events of the route's timer"
)

var (
	// effects are the aspects, but for the replies, that must be the same by every route.
	effects = []aspect{data, events, notifications, invalidations, wakings}
	aspects = slices.Concat([]aspect{replies}, effects, []aspect{ownInvalidations, trackedKeys, routeEvents})
)

// An observation is all that a visit was seen to do, as lines from which whatever is unspecified has been taken out.
type observation struct {
	lines map[aspect][]string
	// results is the replies in the form in which a timer reports them.
	results []string
	// readNear says that the near cache answered one of the sample's commands.
	readNear bool
}

func (o *observation) add(a aspect, lines ...string) {
	if o.lines == nil {
		o.lines = map[aspect][]string{}
	}
	o.lines[a] = append(o.lines[a], lines...)
}

// isSilent reports whether no other client has heard of anything, as one would of any write.
func (o *observation) isSilent() bool {
	return len(o.lines[events])+len(o.lines[notifications])+len(o.lines[invalidations]) == 0
}

func (o *observation) addReply(v *visit, st step, reply resp.Value) {
	text := v.render(st, reply)
	result := text
	switch {
	case st.varies || isError(text):
	case v.route == inTimer:
		text = v.tidyJSON(st, reply.Text)
	default:
		result = v.tidyJSON(st, event.JSON(nil).Reply(reply))
	}
	o.add(replies, text)
	o.results = append(o.results, result)
}

func mayWrite(st step) bool { return st.Spec.Is(command.Write | command.MayReplicate) }

// isUnordered is false of a query that is given an order.
func isUnordered(st step) bool {
	return st.Spec.Is(command.Unordered) && !slices.Contains(st.words, "SORTBY")
}

func (v *visit) render(st step, reply resp.Value) string {
	if st.varies && reply.Type != resp.TypeError {
		return "(varies)"
	}
	reply = sortMapsAndSets(withMapsOfEntries(st, reply))
	if isUnordered(st) {
		reply = commandtest.Sorted(reply)
	}
	return v.tidyReply(st, commandtest.Render(reply))
}

// withMapsOfEntries marks the results and errors of a bulk call as maps, which RESP2 gives as arrays in no set order.
func withMapsOfEntries(st step, reply resp.Value) resp.Value {
	if st.Spec.Is(command.Invokes) && st.Spec.Scope == command.ScopeShards {
		reply.Items = slices.Clone(reply.Items)
		for i, item := range reply.Items {
			if item.Type == resp.TypeArray {
				reply.Items[i].Type = resp.TypeMap
			}
		}
	}
	return reply
}

func sortMapsAndSets(v resp.Value) resp.Value {
	v.Items = slices.Clone(v.Items)
	for i, item := range v.Items {
		v.Items[i] = sortMapsAndSets(item)
	}
	if v.Type == resp.TypeMap || v.Type == resp.TypeSet {
		return commandtest.Sorted(v)
	}
	return v
}

// tidyJSON is render for a timer's result.
func (v *visit) tidyJSON(st step, text []byte) string {
	return v.tidyReply(st, string(sortedJSON(text, isUnordered(st))))
}

// sortedJSON puts the members of every object in order, and if asked, the items of the outermost array.
func sortedJSON(text json.RawMessage, sortItems bool) json.RawMessage {
	var members map[string]json.RawMessage
	var items []json.RawMessage
	switch {
	case json.Unmarshal(text, &members) == nil:
		for name, member := range members {
			members[name] = sortedJSON(member, false)
		}
		text, _ = json.Marshal(members) // its parts have just been parsed
	case json.Unmarshal(text, &items) == nil:
		for i, item := range items {
			items[i] = sortedJSON(item, false)
		}
		if sortItems {
			slices.SortFunc(items, func(a, b json.RawMessage) int { return bytes.Compare(a, b) })
		}
		text, _ = json.Marshal(items)
	}
	return text
}

var (
	unixMillis = regexp.MustCompile(`\b\d{13}\b`)
	// A field is followed by a colon in RESP3 and in JSON, and by a comma in RESP2.
	indexBytes = regexp.MustCompile(`("memory"[:,] ?)\d+`)
	// These are the parts of the reply of EVENTS.READ that are unique: the cursor, and each event's id and member.
	eventCursor = regexp.MustCompile(`^\["[^"]*"`)
	eventOrigin = regexp.MustCompile(`\\?"(id|member)\\?":\\?"[^"\\]*\\?"`)
)

// tidyReply takes out what follows from the route itself, and what differs from run to run.
func (v *visit) tidyReply(st step, text string) string {
	for _, separator := range []string{`": `, `", `, `":`, `\":`} {
		text = strings.ReplaceAll(text, `"db`+separator+strconv.Itoa(v.route.db), `"db`+separator+"$db")
		text = strings.ReplaceAll(text, `"user`+separator+`"restricted"`, `"user`+separator+`"default"`)
	}
	if st.Spec.Name == "EVENTS.READ" {
		text = eventOrigin.ReplaceAllString(eventCursor.ReplaceAllString(text, `["cursor"`), "$1")
	}
	return v.relativeTimes(indexBytes.ReplaceAllString(text, "${1}some"))
}

// relativeTimes writes the times that are close to the start of the visit as offsets from it.
// It rounds them, since the scheduler may take a millisecond or two to start a run.
func (v *visit) relativeTimes(text string) string {
	return unixMillis.ReplaceAllStringFunc(text, func(digits string) string {
		millis, _ := strconv.ParseInt(digits, 10, 64) // the pattern has checked it
		offset := time.Duration(millis-v.began.UnixMilli()) * time.Millisecond
		if offset < 0 || offset >= time.Hour {
			return digits
		}
		return "now+" + offset.Round(100*time.Millisecond).String()
	})
}

func messageOf(push resp.Value) (channel, payload string) {
	last := len(push.Items) - 1
	return string(push.Items[last-1].Text), string(push.Items[last].Text)
}

// addMessages keeps the order of each key's messages, and of each timer's. No other order is promised.
func (o *observation) addMessages(v *visit, pushes []resp.Value) {
	type message struct {
		aspect        aspect
		subject, text string
	}
	var all []message
	for _, push := range pushes {
		channel, payload := messageOf(push)
		channel = strings.Replace(channel, fmt.Sprintf("@%d__", v.route.db), "@$db__", 1)
		switch {
		case strings.HasSuffix(channel, paddingKey):
		case strings.HasPrefix(channel, "__keyspace@"):
			all = append(all, message{notifications, channel, payload})
		case channel == "__timer__:"+routeTimer:
			_, text := v.tidyEvent(payload, "result", "error") // they are compared as the reply
			all = append(all, message{routeEvents, channel, text})
		default:
			key, text := v.tidyEvent(payload)
			all = append(all, message{events, channel + key, text})
		}
	}
	slices.SortStableFunc(all, func(a, b message) int { return cmp.Compare(a.subject, b.subject) })
	for _, m := range all {
		o.add(m.aspect, m.subject+" "+m.text)
	}
}

// tidyEvent leaves out an event's unique id, the member that made it, and any other members that are named.
func (v *visit) tidyEvent(payload string, without ...string) (subject, text string) {
	var members map[string]json.RawMessage
	if json.Unmarshal([]byte(payload), &members) != nil {
		return "", payload
	}
	for _, name := range append(without, "id", "member") {
		delete(members, name)
	}
	if db, err := strconv.Atoi(string(members["db"])); err == nil {
		members["db"] = json.RawMessage(strconv.Quote(v.nameOfDB(db)))
	}
	whole, _ := json.Marshal(members) // its parts have just been parsed
	return " " + string(members["db"]) + string(members["key"]), v.relativeTimes(string(sortedJSON(whole, false)))
}
