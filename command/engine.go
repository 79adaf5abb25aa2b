package command

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"maps"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"gridis/conf"
	"gridis/persist"
	"gridis/persist/disk"
	"gridis/resp"
	"gridis/scripting/sandbox"
	"gridis/store"
	"gridis/tenant"
)

// RedisVersion is the version that clients are told, so that they use the features that it has.
const RedisVersion = "7.4.0"

// EngineOptions configures an Engine.
type EngineOptions struct {
	Table    *Table
	Settings *conf.Settings
	Version  string
	// Dir, if not nil, is where a single node keeps its data.
	Dir disk.Dir
	// Cluster is for a member of one, which has no Dir.
	Cluster Cluster
	// Log is for an engine with neither. With none of the three, a commit is immediate.
	Log store.Log
}

// Engine is all of a server but its sockets.
type Engine struct {
	Table   *Table
	Tenants *tenant.Registry
	Keeper  *persist.Keeper // nil without a Dir
	Cluster Cluster         // nil on a single node
	Saver   Saver           // whichever of the two there is, or nil
	Version string
	Started time.Time
	RunID   string

	loaded   atomic.Bool    // with no Saver, Load has succeeded
	started  *conf.Settings // as they were given
	settings atomic.Pointer[conf.Settings]
	tuning   sync.Mutex // orders changes of settings, and guards each Tenant.Tuned

	mu      sync.Mutex
	clients map[int64]*Client
	lastID  int64

	luaBudget *sandbox.Budget

	shadows       sync.WaitGroup
	ordersRunning atomic.Int64

	shutdown chan bool
}

// NewEngine starts an engine, which must be loaded and closed.
func NewEngine(options EngineOptions) (*Engine, error) {
	var runID [20]byte
	rand.Read(runID[:])
	e := &Engine{
		Table:    options.Table,
		started:  options.Settings,
		Version:  options.Version,
		Started:  time.Now(),
		RunID:    hex.EncodeToString(runID[:]),
		clients:  map[int64]*Client{},
		shutdown: make(chan bool, 1),
	}
	e.settings.Store(options.Settings)
	e.luaBudget = sandbox.NewBudget(int64(options.Settings.ScriptBudgetBytes))
	if options.Dir != nil {
		e.Keeper = persist.New(options.Dir, keeperOptions(options.Settings))
		options.Log, e.Saver = e.Keeper, keeperSaver{e.Keeper}
	} else if options.Cluster != nil {
		e.Cluster, options.Log, e.Saver = options.Cluster, options.Cluster, options.Cluster
	}
	e.Tenants = tenant.NewRegistry(tenant.RegistryOptions{
		Log:      options.Log,
		Role:     e.role,
		Commands: options.Table.catalog(),
		Prepare: func(t *tenant.Tenant) {
			t.Lua = e.newLua(t)
			t.Store.Keep(store.Sort{Name: settingSort, Shared: true, Definitions: &storedSettings{engine: e, tenant: t}})
			t.Timers.Host = e.timerHost(t)
			t.Configure(tenantOptions(e.Settings()))
			t.Store.SetPolicy(policyOf(e.Settings()))
		},
	})
	open := e.ConfigureUsers
	if e.Keeper != nil {
		open = func() error { return e.Keeper.Open(storedTenants{e.Tenants.Stores(), e}) }
	}
	maxMemory := int64(options.Settings.MaxMemory)
	if err := cmp.Or(open(), e.Tenants.CheckMaxMemory(maxMemory)); err != nil {
		return nil, errors.Join(err, e.Close())
	}
	e.Tenants.SetMaxMemory(maxMemory)
	return e, nil
}

const errProtected resp.Error = "DENIED Gridis has no password, so it serves only clients on its own machine. " +
	"Restart it with --requirepass, or from that machine run CONFIG SET requirepass."

// Connect returns a client for a new connection, or the error to send before closing it.
func (e *Engine) Connect(transport Transport, local, remote net.Addr) (*Client, error) {
	t := e.Tenants.Default()
	if tcp, isTCP := remote.(*net.TCPAddr); isTCP && !tcp.IP.IsLoopback() && e.Settings().ProtectedMode && !t.NeedsPassword() {
		return nil, errProtected
	}
	cl := e.newClient(transport, local, remote)
	cl.Direct = e.Cluster != nil && isPort(local, e.Settings().ClusterClientPort)
	cl.Reset()

	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.clients) >= e.Settings().MaxClients {
		t.Stats.Update(0, func(totals *tenant.Totals) { totals.Rejected++ })
		return nil, resp.Error("ERR max number of clients reached")
	}
	t.Stats.Update(0, func(totals *tenant.Totals) { totals.Connections++ })
	e.lastID++
	cl.ID, e.clients[e.lastID] = e.lastID, cl
	return cl, nil
}

func isPort(address net.Addr, port int) bool {
	tcp, isTCP := address.(*net.TCPAddr)
	return isTCP && tcp.Port == port && port != 0
}

func (e *Engine) forget(cl *Client) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.clients, cl.ID)
}

// Clients lists every tenant's clients, oldest first.
func (e *Engine) Clients() []*Client {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.SortedFunc(maps.Values(e.clients), func(a, b *Client) int { return cmp.Compare(a.ID, b.ID) })
}

// RequestShutdown sends to ShutdownRequested. Only the first request counts.
func (e *Engine) RequestShutdown(save bool) {
	select {
	case e.shutdown <- save:
	default:
	}
}

// ShutdownRequested tells the engine's owner to stop the server, and whether to SaveForShutdown once the clients are gone.
func (e *Engine) ShutdownRequested() <-chan bool { return e.shutdown }

// Close stops background work, syncs the log and frees all data. Every client must have been closed.
func (e *Engine) Close() (err error) {
	e.shadows.Wait()
	e.Tenants.Stop()
	if e.Keeper != nil {
		err = e.Keeper.Close()
	}
	e.Tenants.Close()
	return err
}
