package replication_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gridis/command/commandtest"
	"gridis/node"
	"gridis/resp"
)

const (
	readOnly = "-READONLY You can't write against a read only replica."
	library  = `FUNCTION LOAD "#!lua name=lib\nredis.register_function{function_name='f', callback=function() return 7 end, flags={'no-writes'}}"`
)

func TestACopyIsReadOnlyUntilTheCutOver(t *testing.T) {
	t.Parallel()
	source, s := startGridis(t, nil), startGridis(t, nil)
	source.run("SET theirs 1\nRPUSH queue a\n" + library)
	s.run("SET ours 1")
	waiter := s.connect()
	waiter.Send("BLPOP", "queue", "0")
	eventually(t, "a client to block", func() bool { return strings.Contains(string(s.Do("INFO", "clients").Text), "blocked_clients:1") })

	s.follow(source)
	s.catchUp(source)
	if got := commandtest.Render(waiter.Receive()); got != readOnly {
		t.Errorf("a blocked pop gave %s", got)
	}
	s.Expect("MGET ours theirs", `[nil, "1"]`)
	s.Expect("LLEN queue", "1")
	s.Expect("FCALL f 0", "7")
	for _, write := range []string{"SET k v", "FLUSHALL", "FUNCTION FLUSH", "TIMER.SET t EVERY 1000", "KEYSET.DEL a:<b> ALL"} {
		s.Expect(write, readOnly)
	}
	s.Expect(`EVAL "return redis.call('INCR', 'theirs')" 0`, "-READONLY…")
	s.Expect("REPLICATION.STAGE token", "-ERR unknown command…")
	s.Expect("ROLE", `["slave", "127.0.0.1", `+source.port+`, "connected", …]`)
	source.run("FUNCTION DELETE lib\nINCR theirs")
	source.Expect("WAIT 1 0", "1")
	s.Expect("GET theirs", `"2"`)
	s.Expect("FCALL f 0", "-ERR Function not found")
	source.Expect("ROLE", `["master", …, [["127.0.0.1", "`+s.port+`", …]]]`)

	s.Expect("REPLICAOF NO ONE", "+OK")
	s.Expect("INCR theirs", "3")
	source.await("connected_slaves", "0")
	source.follow(s) // the way back
	source.catchUp(s)
	source.Expect("GET theirs", `"3"`)
}

func TestFollowingReplacesNothingUntilTheSourceHasAnswered(t *testing.T) {
	t.Parallel()
	source, s := startGridis(t, settings{"requirepass": "secret"}), startGridis(t, nil)
	s.run("SET ours 1\nREPLICAOF 127.0.0.1 " + freePort(t))
	s.await("master_link_error", "…refused…")
	s.follow(s)
	s.await("master_link_error", "NOMASTERLINK…")
	s.run("CONFIG SET masterauth wrong")
	s.follow(source)
	s.await("master_link_error", "logging in: WRONGPASS…")
	s.Expect("GET ours", `"1"`)
	s.run("CONFIG SET masterauth secret")
	s.catchUp(source)
	s.Expect("DBSIZE", "0")
}

func TestACopyResumesAfterABreakAndARestart(t *testing.T) {
	t.Parallel()
	source := startGridis(t, settings{"requirepass": "secret", "repl-backlog-size": "100kb"})
	s := startWith(t, node.Options{Dir: t.TempDir(), Settings: settings{"replicaof": source.host + " " + source.port, "masterauth": "secret"}})
	expectCount := func(want string, fullSyncs int) {
		t.Helper()
		s.catchUp(source)
		s.Expect("LLEN list", want)
		if got := s.log.count("copying the source"); got != fullSyncs {
			t.Fatalf("there have been %d full syncs, want %d", got, fullSyncs)
		}
	}
	source.run("SELECT 1\nRPUSH list a")
	s.run("SELECT 1")
	expectCount("1", 1)
	source.run("CLIENT KILL TYPE replica\nRPUSH list b")
	expectCount("2", 1)
	for _, save := range []string{"PING", "SAVE"} { // from the log, and from a snapshot
		s.run(save)
		s.stop()
		source.run("RPUSH list c\nLPOP list\nRPUSH list d")
		s.start()
		s.run("SELECT 1")
	}
	expectCount("4", 1)

	s.stop()
	source.await("connected_slaves", "0")
	source.fill("past the backlog", 1000)
	if kept := source.number("repl_backlog_histlen"); kept > 200<<10 {
		t.Errorf("the backlog has %d bytes", kept)
	}
	s.start()
	s.run("SELECT 1")
	expectCount("4", 2)
	source.await("sync_full", "2")
	source.await("sync_partial_err", "1")
	for field, least := range map[string]int{"sync_partial_ok": 2, "total_net_repl_output_bytes": 1000, "mem_replication_backlog": 1, "repl_backlog_first_byte_offset": 2} {
		if got := source.number(field); got < least {
			t.Errorf("%s is %d", field, got)
		}
	}
	if got := s.number("total_net_repl_input_bytes"); got < 1000 {
		t.Errorf("the copy has read %d bytes", got)
	}

	s.run("REPLICAOF NO ONE\nRPUSH list ours")
	s.stop()
	s.start() // with replicaof still among its settings
	s.await("role", "master")
	s.run("SELECT 1")
	s.Expect("LLEN list", "5")
	source.run("CONFIG SET repl-backlog-ttl 1")
	source.await("repl_backlog_active", "0")
	source.await("mem_clients_output", "0")
}

func TestACopyInAClusterResumesAfterAFailover(t *testing.T) {
	t.Parallel()
	source, members := startGridis(t, nil), startCluster(t, settings{"placement": "spread"})
	members[0].follow(source)
	members[0].catchUp(source)
	const rounds = 3000
	writer := source.connect()
	for i := range rounds {
		writer.Do("INCR", "counter"+strconv.Itoa(i%10))
		if i == rounds/2 {
			at := slices.IndexFunc(members, func(m *server) bool { return m.log.count("msg=following") > 0 })
			go members[at].node.Close()
			members = slices.Delete(members, at, at+1)
		}
	}
	eventually(t, "another member to follow", func() bool { return members[0].log.count("msg=following")+members[1].log.count("msg=following") > 0 })
	members[0].catchUp(source)
	expectSame(t, members[1], source)
	if syncs := source.log.count("resumed=false"); syncs != 1 {
		t.Errorf("there were %d full syncs", syncs)
	}
}

// A fakeMaster answers a replica's handshake, and then sends what a test says.
type fakeMaster struct {
	*server
	replicas chan net.Conn
}

func startFakeMaster(t *testing.T) *fakeMaster {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	m := &fakeMaster{&server{t: t}, make(chan net.Conn, 10)}
	m.host, m.port, _ = net.SplitHostPort(listener.Addr().String())
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go m.greet(conn)
		}
	}()
	return m
}

func (m *fakeMaster) greet(conn net.Conn) {
	for request := make([]byte, 1024); ; {
		n, err := conn.Read(request)
		switch {
		case err != nil:
			_ = conn.Close()
			return
		case strings.Contains(string(request[:n]), "PSYNC\r"):
			m.replicas <- conn
			return
		}
		_, _ = conn.Write([]byte("-ERR unknown command\r\n"))
	}
}

// accept gives the next replica a file, and returns what sends it commands.
func (m *fakeMaster) accept(file string) (send func(lines string)) {
	conn := <-m.replicas
	m.t.Cleanup(func() { _ = conn.Close() })
	fmt.Fprintf(conn, "\n+FULLRESYNC %040d 100\r\n\n$%d\r\n%s", 1, len(file), file)
	return func(lines string) {
		var w resp.Writer
		for line := range strings.Lines(lines) {
			w.Strings(commandtest.Split(m.t, line)...)
		}
		_, _ = conn.Write(w.Bytes())
	}
}

// applier returns a send that waits until a copy has applied the lines. It uses a key for that.
func (s *server) applier(send func(lines string)) (apply func(lines string)) {
	syncs := 0
	return func(lines string) {
		syncs++
		send(fmt.Sprintf("%s\nSET applied %d", strings.TrimSpace(lines), syncs))
		eventually(s.t, lines, func() bool { return string(s.Do("GET", "applied").Text) == strconv.Itoa(syncs) })
	}
}

// emptyFile has no checksum.
const emptyFile = "REDIS0009\xff\x00\x00\x00\x00\x00\x00\x00\x00"

func TestWhatCannotBeAppliedStopsTheLink(t *testing.T) {
	t.Parallel()
	m, s := startFakeMaster(t), startWith(t, node.Options{Dir: t.TempDir()})
	s.run("KEYSET.CREATE k k:<id>") // so that each of the source's transactions is one here
	for lines, want := range map[string]string{
		"TS.ADD a 0 1":                    `the source has sent the command "TS.ADD", which Gridis lacks…`,
		"CONFIG SET requirepass stolen":   `the source has sent the command "CONFIG", which…`,
		"MULTI\nSET b 1\nLPUSH a v\nEXEC": `the source's LPUSH of key "a" has failed here: WRONGTYPE…`,
		"MULTI\nZADD z 0 a 0 b 0 c\nZREMRANGEBYLEX z - [a\nZADD z 1 d\nZRANGESTORE y z [b + BYLEX\nEXEC": `the source's ZRANGESTORE of key "y" has failed here: ERR Redis does not specify…`,

		"SELECT 16":            "the source uses database 16…",
		"FUNCTION LOAD broken": "the source's FUNCTION LOAD has failed here…",
	} {
		s.follow(m.server)
		m.accept(emptyFile)("SET a 1\n" + lines + "\nSET b 2")
		s.await("master_link_stopped", "1")
		if got := s.info("master_link_error"); !commandtest.Matches(want, got) {
			t.Errorf("after %q the error is %s", lines, got)
		}
		s.Expect("MGET a b", `["1", nil]`)
		s.Expect("ROLE", `["slave", "127.0.0.1", `+m.port+`, "none", 127]`)
	}
	s.follow(m.server)
	m.accept("REDIS0009\x00\x01b\x01v\x64\x05later")
	s.await("master_link_stopped", "1")
	eventually(t, "the failure to be stored", func() bool {
		s.stop()
		s.start()
		time.Sleep(100 * time.Millisecond)
		return commandtest.Matches(`…key "later" in database 0: its type is number 100…`, s.info("master_link_error"))
	})
	s.Expect("MGET a b", `["1", nil]`)
}

func TestAStreamThatStartsInAMissingDatabaseStopsTheLink(t *testing.T) {
	t.Parallel()
	m, s := startFakeMaster(t), startGridis(t, nil)
	s.follow(m.server)
	m.accept(strings.Replace(emptyFile, "\xff", "\xfa\x0erepl-stream-db\x0216\xff", 1))("SET a 1")
	s.await("master_link_stopped", "1")
	if got := s.info("master_link_error"); !strings.HasPrefix(got, "the source uses database 16") {
		t.Errorf("the error is %s", got)
	}
}

func TestExpiryIsTheSources(t *testing.T) {
	t.Parallel()
	m, s := startFakeMaster(t), startGridis(t, settings{"maxmemory-policy": "allkeys-lru"})
	s.run("KEYSET.CREATE k k:<id> EXPIRY TOUCHED 1")
	s.follow(m.server)
	apply := s.applier(m.accept(emptyFile))
	apply("SET late 1 PXAT 1000\nSET gone 1\nPEXPIREAT gone 1000\nHSET k:1 f v g v\nHPEXPIREAT k:1 1000 FIELDS 1 f")
	s.Expect("MGET late gone", "[nil, nil]")
	s.Expect("HKEYS k:1", `["g"]`)
	s.Expect("PTTL k:1", "-1")
	s.run("CONFIG SET maxmemory 1")
	time.Sleep(100 * time.Millisecond) // for expiry and eviction to do nothing
	s.run("CONFIG SET maxmemory 0")
	apply("INCR late\nPERSIST late\nHPERSIST k:1 FIELDS 1 f")
	s.Expect("GET late", `"2"`)
	s.Expect("HLEN k:1", "2")
	s.Expect("DBSIZE", "4")
	s.run("REPLICAOF NO ONE")
	eventually(t, "a key to expire after the cut-over", func() bool { return s.Do("DBSIZE").N == 3 })
}

func TestKeysetsAndEventsWorkOnACopy(t *testing.T) {
	t.Parallel()
	source, s := startGridis(t, nil), startGridis(t, settings{"notify-keyspace-events": "KA"})
	source.run("HSET order:1 state open\nHSET order:2 state paid")
	s.run("KEYSET.CREATE orders order:<id> INDEX state")
	events := s.connect()
	events.Do("PSUBSCRIBE", "__*")
	s.follow(source)
	s.catchUp(source)
	s.Expect(`KEYSET.QBE orders '{"state":"open"}'`, `["order:1"]`)
	source.run("HSET order:3 state open\nHSET order:3 state paid\nDEL order:3")
	for _, want := range []string{
		`"cleared"`, `__keyspace@0__:order:3`, `"inserted"`, `__keyspace@0__:order:3`, `"updated"`, `__keyspace@0__:order:3`, `"deleted"`,
	} {
		if v := events.Receive(); !strings.Contains(string(v.Items[2].Text)+string(v.Items[3].Text), want) {
			t.Fatalf("got %s, want %s", commandtest.Render(v), want)
		}
	}
	s.run("KEYSET.ALTER orders INDEX id")
	s.Expect("KEYSET.ALTER orders UNIQUE id", "-ERR a tenant that follows another server can have no constraints…")
}

func TestAFullSyncBreaksNoConstraint(t *testing.T) {
	t.Parallel()
	source, s := startGridis(t, nil), startGridis(t, nil)
	source.run("HSET user:1 email a\nHSET user:2 email a")
	s.run("KEYSET.CREATE users user:<id> UNIQUE email\nSET mine 1")
	s.follow(source)
	eventually(t, "the refusal", func() bool { return strings.Contains(s.info("master_link_error"), "has constraints") })
	s.Expect("KEYS *", `["mine"]`)
}

func TestAnOperatorHasAnyTenantFollow(t *testing.T) {
	t.Parallel()
	source, s := startGridis(t, settings{"requirepass": "root"}), startGridis(t, settings{"requirepass": "root"})
	source.run("TENANT.CREATE old PASSWORD p@ss\nSET operators 1")
	s.run("TENANT.CREATE shop PASSWORD secret MAXMEMORY 4mb MAXOPS 1000\nSET operators 2")
	old, shop := source.as("old", "p@ss"), s.as("shop", "secret")
	old.fill("theirs", 2000)
	shop.fill("ours", 2500) // so there is no room for both
	shop.Expect("REPLICAOF "+source.host+" "+source.port, "-NOPERM…")
	s.Expect("TENANT.SET shop FOLLOW http://p%40ss@host", "-ERR a server's URL is…")
	s.run("TENANT.SET shop FOLLOW redis://old:p%40ss@" + source.address())
	shop.catchUp(old)
	shop.Expect("DBSIZE", "2000")
	shop.Expect("TENANT.INFO", `{…"follows": "`+source.address()+`"}`)
	s.Expect("INCR operators", "3")
	s.run("TENANT.SET shop FOLLOW NONE")
	shop.Expect("SET k v", "+OK")

	old.fill("more", 4000)
	s.run("TENANT.SET shop FOLLOW redis://old:p%40ss@" + source.address())
	shop.await("master_link_stopped", "1")
	s.run("TENANT.DROP shop")
	old.await("connected_slaves", "0")
}

// writeCertificate makes one that is its own authority, and returns the settings that use it for everything.
func writeCertificate(t *testing.T, names ...string) settings {
	key, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader) // none of this can fail
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), DNSNames: names, IsCA: true, BasicConstraintsValid: true}
	template.Subject.CommonName = "test"
	certificate, _ := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	private, _ := x509.MarshalECPrivateKey(key)
	path := filepath.Join(t.TempDir(), "both.pem")
	both := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}), pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: private})...)
	if err := os.WriteFile(path, both, 0o600); err != nil {
		t.Fatal(err)
	}
	return settings{"tls-cert-file": path, "tls-key-file": path, "tls-ca-cert-file": path}
}

func TestFollowingOverTLS(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		names       []string
		trusted     bool
		field, want string
	}{
		"with no name":      {nil, true, "master_link_status", "up"},
		"with another name": {[]string{"elsewhere"}, true, "master_link_error", "…x509…127.0.0.1…"},
		"from a stranger":   {nil, false, "master_link_error", "…x509…unknown authority…"},
	} {
		t.Run(name, func(t *testing.T) {
			theirs, port := writeCertificate(t, tc.names...), freePort(t)
			ours := maps.Clone(theirs)
			if !tc.trusted {
				ours = writeCertificate(t)
			}
			theirs["port"], theirs["tls-port"], ours["tls-replication"] = freePort(t), port, "yes"
			startGridis(t, theirs)
			s := startGridis(t, ours)
			s.run("REPLICAOF 127.0.0.1 " + port)
			s.await(tc.field, tc.want)
		})
	}
}
