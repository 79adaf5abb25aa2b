package commandtest

import (
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"gridis/resp"
)

// Transcript is a conversation with a server that starts empty:
//
//	== Its title
//	# A comment.
//	@flags --requirepass secret    for the server
//	@gridis                        Redis would answer otherwise, so is not asked
//	@single-node                   a member of a cluster would answer otherwise
//	@one-partition                 a spread tenant would answer otherwise
//	@real-time                     no fake clock
//	> SET k v                      a command, as typed into redis-cli
//	+OK                            what arrives, a line for each reply: see Render and Matches
//	B> BLPOP q 0                   a command on connection B, which gets no reply yet
//	@sleep 100ms
//	@any-order                     the items of the next reply are sorted
//	B<                             what has come to B since; (closed) if that is its end
//	@close B
//
// The directives before a file's first title apply to all its transcripts.
type Transcript struct {
	Title                    string
	Flags                    []string
	OnlyGridis, RealTime     bool
	SingleNode, OnePartition bool
	// Render is how the replies are written.
	Render func(resp.Value) string

	steps []step
}

// A step is a line, with the replies that follow it.
type step struct {
	line string
	want []string
}

var prompt = regexp.MustCompile(`^(\w*)(?:> (.*)|<)$`)

// ParseTranscripts reads a file of them. The first is the untitled part at the top.
func ParseTranscripts(t testing.TB, text string) []*Transcript {
	all := []*Transcript{{Render: Render}}
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		if title, isTitle := strings.CutPrefix(line, "== "); isTitle {
			next := *all[0]
			next.Title, next.steps = title, nil
			all = append(all, &next)
		}
		tr := all[len(all)-1]
		switch directive, rest, _ := strings.Cut(line, " "); directive {
		case "@flags":
			tr.Flags = slices.Concat(tr.Flags, Split(t, rest))
		case "@gridis":
			tr.OnlyGridis = true
		case "@single-node":
			tr.SingleNode = true
		case "@one-partition":
			tr.OnePartition = true
		case "@real-time":
			tr.RealTime = true
		}
		last := len(tr.steps) - 1
		isReply := line != "" && line[0] != '@' && !strings.HasPrefix(line, "# ") && !prompt.MatchString(line)
		if isReply && last >= 0 && prompt.MatchString(tr.steps[last].line) {
			tr.steps[last].want = append(tr.steps[last].want, line)
		} else {
			tr.steps = append(tr.steps, step{line: line})
		}
	}
	return all
}

// String is the transcript as it was parsed, or as Record has left it.
func (tr *Transcript) String() string {
	var text strings.Builder
	for _, s := range tr.steps {
		text.WriteString(strings.Join(append([]string{s.line}, s.want...), "\n") + "\n")
	}
	return text.String()
}

// Check holds the conversation, and fails at the first reply that differs.
func (tr *Transcript) Check(s *Server) {
	s.t.Helper()
	tr.play(s, func(st *step, next func(time.Duration) (string, bool)) {
		want, got := strings.Join(st.want, "\n"), ""
		wait := patience
		if want == "" {
			wait = quietTime
		}
		for strings.Count(got, "\n") < max(len(st.want), 1) {
			reply, arrived := next(wait)
			if !arrived {
				break
			}
			got += reply + "\n"
		}
		if got = strings.TrimSuffix(got, "\n"); !Matches(want, got) {
			s.t.Fatalf("%s\n got: %s\nwant: %s", st.line, got, want)
		}
	})
}

// Record holds the conversation, and replaces the replies that differ.
func (tr *Transcript) Record(s *Server) {
	tr.play(s, func(st *step, next func(time.Duration) (string, bool)) {
		var got []string
		for reply, arrived := next(4 * quietTime); arrived; reply, arrived = next(quietTime / 25) {
			got = append(got, reply)
			if reply == closed {
				break
			}
		}
		if !Matches(strings.Join(st.want, "\n"), strings.Join(got, "\n")) {
			st.want = got
		}
	})
}

const (
	quietTime = 50 * time.Millisecond // how long silence must last to count as no reply
	closed    = "(closed)"
)

func (tr *Transcript) play(s *Server, listen func(st *step, next func(time.Duration) (string, bool))) {
	conns, anyOrder := map[string]*Conn{}, false
	for i := range tr.steps {
		st := &tr.steps[i]
		directive, rest, _ := strings.Cut(st.line, " ")
		parts := prompt.FindStringSubmatch(st.line)
		switch {
		case parts != nil:
			name, line := parts[1], parts[2]
			if conns[name] == nil {
				conns[name] = s.Connect()
			}
			if line != "" {
				conns[name].Send(Split(s.t, line)...)
			}
			listen(st, func(wait time.Duration) (string, bool) { return tr.next(conns[name], wait, anyOrder) })
			anyOrder = false
		case directive == "@any-order":
			anyOrder = true
		case directive == "@sleep":
			d, err := time.ParseDuration(rest)
			if err != nil {
				s.t.Fatal(err)
			}
			time.Sleep(d)
		case directive == "@close":
			_ = conns[rest].Close()
			delete(conns, rest)
			time.Sleep(quietTime)
		case !slices.Contains([]string{"", "#", "==", "@flags", "@gridis", "@single-node", "@one-partition", "@real-time"}, directive):
			s.t.Fatalf("a stray line in the transcript: %s", st.line)
		}
	}
}

func (tr *Transcript) next(c *Conn, wait time.Duration, anyOrder bool) (reply string, arrived bool) {
	v, err := c.ReceiveWithin(wait)
	if errors.Is(err, io.EOF) {
		return closed, true
	}
	if anyOrder {
		v = Sorted(v)
	}
	return tr.Render(v), err == nil
}
