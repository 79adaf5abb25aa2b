package backlog

import "gridis/resp"

// script is the commands of one transaction, as they are written.
type script struct {
	body     resp.Writer
	commands int
	// selected is the replicas' database, or unselected.
	selected int

	// run is the last command, while more arguments may be added to it.
	run struct {
		name string
		args [][]byte // the key first
	}
}

const unselected = -1

func (s *script) selectDatabase(db int) {
	s.endRun()
	if db != s.selected {
		s.selected = db
		s.write("SELECT", number(int64(db)))
	}
}

func (s *script) write(name string, args ...[]byte) {
	s.body.Array(1 + len(args))
	s.body.String(name)
	for _, arg := range args {
		s.body.Bulk(arg)
	}
}

func (s *script) command(name string, args ...[]byte) {
	s.endRun()
	s.commands++
	s.write(name, args...)
}

func (s *script) keyed(db int, name string, key []byte, args ...[]byte) {
	s.selectDatabase(db)
	s.run.name, s.run.args = name, append(append(s.run.args, key), args...)
	s.endRun()
}

// extend is keyed for a command whose arguments repeat. It adds to the one before, if that is the same.
func (s *script) extend(db int, name string, key []byte, args ...[]byte) {
	const maxArguments = 1024
	if r := &s.run; db != s.selected || r.name != name || string(r.args[0]) != string(key) || len(r.args) > maxArguments {
		s.selectDatabase(db)
		r.name, r.args = name, append(r.args, key)
	}
	s.run.args = append(s.run.args, args...)
}

func (s *script) endRun() {
	if r := &s.run; r.name != "" {
		s.commands++
		s.write(r.name, r.args...)
		clear(r.args)
		r.name, r.args = "", r.args[:0]
	}
}

// finish passes on the commands, as a MULTI if there are several, and starts again.
func (s *script) finish(add func([]byte)) {
	const maxKeptBytes = 64 << 10
	s.endRun()
	if s.commands > 1 {
		add([]byte("*1\r\n$5\r\nMULTI\r\n"))
		s.write("EXEC")
	}
	add(s.body.Bytes())
	s.body.Shrink(maxKeptBytes)
	s.commands = 0
}
