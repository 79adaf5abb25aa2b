package admin

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"gridis/command"
	"gridis/command/catalog"
	"gridis/command/commandtest"
	"gridis/conf"
	"gridis/engine"
	"gridis/persist/disk"
	"gridis/session"
)

// site is an engine with its admin port.
type site struct {
	*commandtest.Server
	t   *testing.T
	url string
}

func start(t *testing.T, flags ...string) site {
	s := commandtest.StartWith(t, engine.Options{Version: "dev"}, flags...)
	return site{s, t, serve(t, s.Sessions)}
}

func serve(t *testing.T, sessions *session.Registry) (url string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(Serve(sessions, []net.Listener{listener}, []string{"cache.test"}).Close)
	return "http://" + listener.Addr().String()
}

// operate runs lines as the operator, whose password is "root".
func (s site) operate(lines ...string) *commandtest.Conn {
	s.t.Helper()
	c := s.Connect()
	for _, line := range append([]string{"AUTH root"}, lines...) {
		if reply := commandtest.Render(c.Do(commandtest.Split(s.t, line)...)); strings.HasPrefix(reply, "-") {
			s.t.Fatalf("%s: %s", line, reply)
		}
	}
	return c
}

// request is a GET unless it has a body. The login is user:password.
type request struct {
	path, body, login, host string
	headers                 map[string]string
}

func (s site) open(r request) (status int, body io.ReadCloser) {
	s.t.Helper()
	method := http.MethodGet
	if r.body != "" {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(s.t.Context(), method, s.url+r.path, strings.NewReader(r.body))
	if err != nil {
		s.t.Fatal(err)
	}
	if user, password, given := strings.Cut(r.login, ":"); given {
		req.SetBasicAuth(user, password)
	}
	for name, value := range r.headers {
		req.Header.Set(name, value)
	}
	req.Host = r.host
	response, err := http.DefaultClient.Do(req) //nolint:bodyclose // the caller's to close
	if err != nil {
		s.t.Fatal(err)
	}
	return response.StatusCode, response.Body
}

// expect checks the status and that the body holds each of wants, and returns the body.
func (s site) expect(r request, wantStatus int, wants ...string) string {
	s.t.Helper()
	status, body := s.open(r)
	defer body.Close()
	text, err := io.ReadAll(body)
	missing := slices.DeleteFunc(wants, func(want string) bool { return strings.Contains(string(text), want) })
	if err != nil || status != wantStatus || len(missing) > 0 {
		s.t.Fatalf("%+.200v: status %d, want %d; error %v; missing %q from:\n%.9000s", r, status, wantStatus, err, missing, text)
	}
	return string(text)
}

func TestReadyOnlyOnceLoaded(t *testing.T) {
	dir, err := disk.OpenLocked(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = dir.Close() })
	expectReadyOnlyOnceLoaded(t, dir).expect(request{path: "/metrics"}, http.StatusOK, "gridis_snapshot_failed 0\n")
	expectReadyOnlyOnceLoaded(t, nil)
}

func expectReadyOnlyOnceLoaded(t *testing.T, dir disk.Dir) site {
	engine, err := engine.New(engine.Options{Table: catalog.Table(), Settings: conf.Defaults(), Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = engine.Close() })
	s := site{t: t, url: serve(t, session.NewRegistry(engine))}
	s.expect(request{path: "/healthz"}, http.StatusOK, "ok")
	s.expect(request{path: "/readyz"}, http.StatusServiceUnavailable, "loading")
	s.expect(request{path: "/metrics"}, http.StatusOK, "gridis_ready 0\n")
	if err := engine.Load(func() error { return nil }); err != nil {
		t.Fatal(err)
	}
	s.expect(request{path: "/readyz"}, http.StatusOK, "ok")
	s.expect(request{path: "/metrics"}, http.StatusOK, "gridis_ready 1\n")
	return s
}

func TestOtherSitesAreRefused(t *testing.T) {
	s := start(t)
	for _, r := range []request{{path: "/"}, {path: "/healthz"}, {path: "/metrics"}, {path: "/api/ask", body: `[["INFO"]]`}} {
		for _, r.host = range []string{"localhost:1", "[::1]:1", "127.0.0.1", "CACHE.test:1"} {
			r.headers = map[string]string{"Origin": "http://" + r.host}
			s.expect(r, http.StatusOK)
		}
		r.headers = nil
		for _, r.host = range []string{"other.test", "localhost.other.test:1", "127.0.0.1.other.test"} {
			s.expect(r, http.StatusForbidden, "admin-hosts")
		}
		r.host = "localhost:1"
		for _, r.headers = range []map[string]string{
			{"Origin": "http://other.test"}, {"Origin": "http://localhost:2"}, {"Origin": "null"},
			{"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"}, {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
		} {
			s.expect(r, http.StatusForbidden, "another origin")
		}
	}
	s.expect(request{path: "/", headers: map[string]string{"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}}, http.StatusOK)
}

func TestWithNoPasswordOnlyThisMachineIsServed(t *testing.T) {
	routes := (&Server{sessions: commandtest.Start(t).Sessions}).routes()
	for target, method := range map[string]string{"/metrics": http.MethodGet, "/api/tenant": http.MethodPost} {
		for remote, want := range map[string]int{"192.0.2.1:1": http.StatusForbidden, "[::1]:1": http.StatusOK} {
			ctx := context.WithValue(t.Context(), http.LocalAddrContextKey, new(net.TCPAddr))
			r, w := httptest.NewRequestWithContext(ctx, method, target, nil), httptest.NewRecorder()
			r.RemoteAddr = remote
			routes.ServeHTTP(w, r)
			if w.Code != want {
				t.Errorf("%s from %s: status %d, want %d", target, remote, w.Code, want)
			}
		}
	}
}

func TestALoginSeesOnlyItsOwn(t *testing.T) {
	s := start(t, "--requirepass", "root")
	operator := s.operate("TENANT.CREATE acme PASSWORD pä:ss", "SET k:operator 1", "ACL SETUSER ann on >x ~k:ann +@read", "SET k:ann \"\\xff\"")
	acme := s.Connect()
	acme.Expect("AUTH acme pä:ss", "+OK")
	acme.Expect("SET k:acme 1", "+OK")
	const query = `[["KEYSET.QBE","k:*","ALL","WITHVALUES"],["TENANT.LIST"]]`
	s.expect(request{path: "/api/ask", body: query}, http.StatusUnauthorized, "NOAUTH")
	s.expect(request{path: "/api/ask", body: query, login: "acme:root"}, http.StatusUnauthorized, "WRONGPASS")
	s.expect(request{path: "/api/tenant", body: "-", login: "acme:pä:ss"}, http.StatusOK, "acme")
	s.expect(request{path: "/api/ask", body: query, login: "acme:pä:ss"}, http.StatusOK,
		`{"reply":[["k:acme",{"$value":"1"}]]}`+"\n"+`{"error":"NOPERM only an operator`)
	s.expect(request{path: "/api/ask", body: query, login: "ann:x"}, http.StatusOK, `{"reply":[["k:ann",{"$value":"base64:/w=="}]]}`)
	operator.Expect("ACL SETUSER ann off", "+OK")
	s.expect(request{path: "/api/ask", body: query, login: "ann:x"}, http.StatusUnauthorized)
}

func TestTheConsoleChangesNothing(t *testing.T) {
	s := start(t)
	for _, id := range slices.Concat(questions, subscriptions) {
		if spec := s.Engine.Table.Lookup(id); spec == nil || spec.Is(command.Write|command.Defines) {
			t.Errorf("%s is not a command that only looks", id)
		}
	}
	for body, want := range map[string]string{
		`[["INFO"],["SET","k","v"]]`: "cannot run 'set'",
		`[["LATENCY","RESET"]]`:      "cannot run 'latency|reset'",
		`[["SUBSCRIBE","a"]]`:        "cannot run 'subscribe'",
		`[["FROB"]]`:                 "unknown command",
		`[[]]`:                       "none of them empty",
		`[["INFO",1]]`:               "array of strings",
		`[` + strings.Repeat(`["INFO"],`, 16) + `["INFO"]]`: "1 to 16 commands",
		`[["INFO","` + strings.Repeat("x", 2<<20) + `"]]`:   "too large",
	} {
		s.expect(request{path: "/api/ask", body: body}, http.StatusBadRequest, want)
	}
	s.Connect().Expect("DBSIZE", "0")
}

func TestALongReplyArrivesWhole(t *testing.T) {
	s, value := start(t), strings.Repeat("v", 3<<20)
	s.Connect().Do("SET", "k:1", value)
	s.expect(request{path: "/api/ask", body: `[["KEYSET.QBE","k:*","ALL","WITHVALUES"],["SELECT","1"]]`}, http.StatusOK, value+`"}]]}`+"\n"+`{"reply":"OK"}`)
}

func TestAFeedEndsWithEitherSide(t *testing.T) {
	s := start(t, "--requirepass", "root")
	operator := s.operate("TENANT.CREATE acme PASSWORD x")
	listen := func(login string) (expectLine func(string), hangUp func() error) {
		_, body := s.open(request{path: "/api/listen", body: `[["SUBSCRIBE","news"]]`, login: login})
		lines := bufio.NewScanner(body)
		expectLine = func(want string) {
			t.Helper()
			lines.Scan()
			if lines.Text() != want {
				t.Fatalf("got %s, want %s", lines.Text(), want)
			}
		}
		expectLine(`{"reply":["subscribe","news",1]}`)
		return expectLine, body.Close
	}
	operatorHears, hangUp := listen("default:root")
	acmeHears, _ := listen("acme:x")
	operator.Expect(`PUBLISH news "a\nb"`, "1")
	operatorHears(`{"reply":["message","news","a\u000ab"]}`)
	operator.Expect("TENANT.DROP acme", "+OK")
	acmeHears(`{"error":"the server closed the connection"}`)
	acmeHears("")
	_ = hangUp()
	eventually(t, "the sessions end", func() bool { return len(s.Sessions.All()) == 1 })
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for began := time.Now(); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Since(began) > 30*time.Second {
			t.Fatal("waited in vain until", what)
		}
	}
}
