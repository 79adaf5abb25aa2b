package command

import "gridis/resp"

// Module is one of the modules that come with Redis. Gridis loads none, but libraries look for one before they use its commands.
type Module struct {
	Name    string
	Version int // two decimal digits for each part
}

// Modules lists those whose commands the table has.
func (t *Table) Modules() []Module { return t.modules }

// WriteModules writes them as MODULE LIST and HELLO do.
func (t *Table) WriteModules(w *resp.Writer) {
	w.Array(len(t.modules))
	for _, m := range t.modules {
		w.Map(4)
		w.Field("name").String(m.Name)
		w.Field("ver").Int(m.Version)
		w.Field("path").String("")
		w.Field("args").Array(0)
	}
}
