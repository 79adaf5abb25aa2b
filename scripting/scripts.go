package scripting

import (
	"container/list"
	"crypto/sha1"
	"encoding/hex"
	"sync"
	"sync/atomic"

	"gridis/store"
)

// maxCached is how many scripts are kept that came only by EVAL, as in Redis.
const maxCached = 500

// Script is what EVAL runs.
type Script struct {
	code
	Digest string
	place  *list.Element // in the cache, unless it was loaded
	// strays counts the latest runs in a row that have needed more shards than they declared, up to habitualStrays.
	strays atomic.Int32
}

// A script that has strayed so often locks every shard from the start, rather than risk starting again.
const habitualStrays = 4

func (s *Script) noteRun(strayed bool) {
	// Runs on other cores share the count, so it is written only when it changes.
	switch strays := s.strays.Load(); {
	case strayed && strays < habitualStrays:
		s.strays.Store(strays + 1)
	case !strayed && strays > 0:
		s.strays.Store(0)
	}
}

// Scripts holds the loaded scripts, which are definitions, and caches the
// latest that EVAL has seen. Load and Flush need every shard, and the methods that find or run a script any one.
type Scripts struct {
	loaded   registry[*Script]
	flushes  flushes
	heard    heard
	machines pool

	mu                 sync.Mutex // guards the cache, and each Script.place
	byDigest, bySource map[string]*Script
	latestFirst        list.List
	cachedBytes        atomic.Int64
	maxCachedBytes     atomic.Int64
	evicted            atomic.Int64
}

func (s *Scripts) attach(r *Runtime) {
	s.machines.runtime, s.machines.kind = r, scriptKind
	s.byDigest, s.bySource = map[string]*Script{}, map[string]*Script{}
	s.loaded.sort, s.flushes.scripts = "script", s
	s.loaded.decode = func(_ string, value []byte) (*Script, error) {
		source, err := decodeSource(value)
		if err != nil {
			return nil, err
		}
		script, fault := compileScript(digestOf([]byte(source)), source, storedLimits)
		script.Source, script.fault = source, fault
		return script, nil
	}
}

func digestOf(text []byte) string {
	sum := sha1.Sum(text)
	return hex.EncodeToString(sum[:])
}

func compileScript(digest, source string, limits compileLimits) (*Script, error) {
	c, err := compile("user_script", source, limits, "Error compiling script (new function)")
	return &Script{code: c, Digest: digest}, err
}

// Find returns the script with this digest, which is in lower case, or nil.
func (s *Scripts) Find(digest []byte) *Script {
	if script := s.loaded.items[string(digest)]; script != nil {
		return script
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.touch(s.byDigest[string(digest)])
}

func (s *Scripts) findSource(source []byte) *Script {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.touch(s.bySource[string(source)])
}

// touch counts as a use of a script in the cache, which may be nil.
func (s *Scripts) touch(script *Script) *Script {
	if script != nil {
		s.latestFirst.MoveToFront(script.place)
	}
	return script
}

// Recall is Find for a script that another member has told of.
func (s *Scripts) Recall(call *Call, digest []byte) (*Script, error) {
	if source, known := s.heard.find(string(digest)); known {
		return s.Cache(call, []byte(source))
	}
	return nil, nil
}

// Knows reports whether Find or Recall would find a script.
func (s *Scripts) Knows(digest []byte) bool {
	_, heardOf := s.heard.find(string(digest))
	return heardOf || s.Find(digest) != nil
}

// Flags is what the script with this digest declares, or no flags if there is no such script.
func (s *Scripts) Flags(digest []byte) Flags {
	if script := s.Find(digest); script != nil {
		return script.Flags
	}
	source, _ := s.heard.find(string(digest))
	return FlagsOf(source)
}

// Cache returns the script with this source, compiling it if it is new.
func (s *Scripts) Cache(call *Call, source []byte) (*Script, error) {
	return s.cache(call, source, maxCached)
}

func (s *Scripts) cache(call *Call, source []byte, room int) (*Script, error) {
	if script := s.findSource(source); script != nil {
		return script, nil
	}
	digest := digestOf(source)
	if script := s.loaded.items[digest]; script != nil {
		return script, nil
	}
	limits := prepareToCompile(call, source)
	script, err := compileScript(digest, string(source), limits)
	if err != nil {
		return nil, err
	}
	if share := s.machines.runtime.options.Share; share != nil && s.Hear(script.Source) {
		share(script.Source)
	}
	return s.add(script, room), nil
}

// add returns the script that is in the cache, which another run may have compiled meanwhile.
func (s *Scripts) add(script *Script, room int) *Script {
	s.mu.Lock()
	defer s.mu.Unlock()
	if known := s.byDigest[script.Digest]; known != nil {
		return known
	}
	s.byDigest[script.Digest], s.bySource[script.Source] = script, script
	script.place = s.latestFirst.PushFront(script)
	s.cachedBytes.Add(script.bytes())
	s.trim(room)
	return script
}

// SetMaxCachedBytes bounds the scripts that only EVAL has brought, or with 0 does not. The latest always stays.
func (s *Scripts) SetMaxCachedBytes(bytes int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.maxCachedBytes.Store(bytes)
	s.trim(maxCached + 1)
}

func (s *Scripts) trim(room int) {
	for s.overflows(s.latestFirst.Len(), room, s.cachedBytes.Load()) {
		s.uncache(s.latestFirst.Back().Value.(*Script))
		s.evicted.Add(1)
	}
}

func (s *Scripts) overflows(count, room int, bytes int64) bool {
	maxBytes := s.maxCachedBytes.Load()
	return count > room || count > 1 && maxBytes != 0 && bytes > maxBytes
}

func (s *Scripts) uncache(script *Script) {
	delete(s.byDigest, script.Digest)
	delete(s.bySource, script.Source)
	s.latestFirst.Remove(script.place)
	s.cachedBytes.Add(-script.bytes())
	script.place = nil
}

// Load keeps a script until Flush.
func (s *Scripts) Load(call *Call, source []byte) (*Script, error) {
	script, err := s.cache(call, source, maxCached+1) // it is there only for a moment, and takes no other's place
	if err == nil && s.loaded.items[script.Digest] == nil {
		s.mu.Lock()
		if script.place != nil {
			s.uncache(script)
		}
		s.mu.Unlock()
		s.loaded.put(call.Tx, script.Digest, script)
	}
	return script, err
}

// Flush forgets every script.
func (s *Scripts) Flush(tx *store.Tx) {
	s.loaded.clear(tx)
	s.flushes.add(tx)
	s.clearCache()
}

func (s *Scripts) clearCache() {
	s.heard.clear()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, script := range s.byDigest {
		s.uncache(script)
	}
}

// Run runs a script, and replies unless it returns an error.
func (s *Scripts) Run(call *Call, script *Script) error {
	if script.strays.Load() == habitualStrays {
		if err := call.Invoker.LockAll(); err != nil {
			return err
		}
	}
	rules, err := script.rules(script.Flags, call)
	if err != nil {
		return err
	}
	m := s.machines.get()
	m.begin(call, script.Digest, rules)
	m.keys.fill(call.Keys)
	m.args.fill(call.Args)
	err = m.execute(m.state.LoadOnce(script.program))
	m.end()
	s.machines.put(m)
	script.noteRun(call.Invoker.Strayed())
	return err
}

// Len is the number of scripts, loaded or cached.
func (s *Scripts) Len() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.loaded.items) + len(s.byDigest)
}

// Evicted counts the scripts that the cache has dropped for want of room.
func (s *Scripts) Evicted() int64 { return s.evicted.Load() }

// ResetEvicted starts that count again.
func (s *Scripts) ResetEvicted() { s.evicted.Store(0) }

// Bytes is the memory that the scripts hold.
func (s *Scripts) Bytes() int64 {
	return s.loaded.bytes.Load() + s.cachedBytes.Load() + s.heard.bytes.Load()
}
