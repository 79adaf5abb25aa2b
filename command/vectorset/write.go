package vectorset

import (
	"fmt"

	"gridis/command"
	"gridis/resp"
	"gridis/store/vector"
	"gridis/store/vectorset"
)

func add(c *command.Call) error {
	a, err := readAddition(c)
	if err != nil {
		return err
	}
	s, err := open(c)
	if err != nil {
		return err
	}
	if s.Exists() {
		err = checkFit(&a, s.Config())
	} else if a.InputDim > vectorset.MaxProjection/a.Dim {
		err = fmt.Errorf("REDUCE from %d to %d dimensions is over the limit of %d for their product", a.InputDim, a.Dim, vectorset.MaxProjection)
	}
	if err != nil {
		return err
	}
	added, err := s.Add(&a)
	c.Reply.Bool(added)
	return err
}

func readAddition(c *command.Call) (vectorset.Addition, error) {
	const defaultM, defaultEF = 16, 200
	a := vectorset.Addition{Config: vectorset.Config{Quantization: vectorset.Int8, M: defaultM}, EF: defaultEF}
	o := command.ReadOptions(c.Args[1:])
	if o.AcceptBefore("REDUCE", 2) {
		a.Dim = int(o.IntIn(1, vector.MaxDim, errVector))
	}
	a.Vector = readVector(&o)
	switch {
	case a.Dim > len(a.Vector):
		o.Fail(errVector)
	case a.Dim > 0:
		a.InputDim = len(a.Vector)
	default:
		a.Dim = len(a.Vector)
	}
	if !o.More() {
		o.Fail(c.ErrArity())
	}
	a.Name = o.Next()
	for o.More() {
		switch {
		case o.Accept("CAS"): // asks Redis for a thread
		case o.Accept("NOQUANT"):
			a.Quantization = vectorset.Float32
		case o.Accept("Q8"):
			a.Quantization = vectorset.Int8
		case o.Accept("BIN"):
			a.Quantization = vectorset.Binary
		case o.AcceptBefore("EF", 1):
			a.EF = int(o.IntIn(1, maxEF, errEF))
		case o.AcceptBefore("M", 1):
			a.M = int(o.IntIn(vectorset.MinM, vectorset.MaxM, resp.Error("ERR invalid M")))
		case o.AcceptBefore("SETATTR", 1):
			a.Attributes, a.SetsAttributes = o.Next(), true
		default:
			o.Fail(resp.Error("ERR invalid option after element"))
		}
	}
	return a, o.Err()
}

// checkFit lets an addition pass only if it has the set's Config.
func checkFit(a *vectorset.Addition, set vectorset.Config) error {
	switch {
	case a.Quantization != set.Quantization:
		return resp.Error("ERR asked quantization mismatch with existing vector set")
	case a.M != set.M:
		return resp.Error("ERR asked M value mismatch with existing vector set")
	case set.InputDim == 0 && len(a.Vector) != set.Dim, set.InputDim != 0 && (a.InputDim == 0 || a.Dim != set.Dim):
		return errDimensions(len(a.Vector), set.Dim)
	case set.InputDim == 0 && a.InputDim != 0:
		return resp.Error("ERR cannot add projection to existing set without projection")
	case a.InputDim != set.InputDim:
		return errInputDimensions(a.InputDim, set.InputDim)
	}
	return nil
}

func remove(c *command.Call) error {
	return withElement(c, replyFalse, func(s *vectorset.Set, id uint32) {
		s.Remove(id)
		c.Reply.Bool(true)
	})
}

func setAttributes(c *command.Call) error {
	return withElement(c, replyFalse, func(s *vectorset.Set, id uint32) {
		s.SetAttributes(id, c.Args[2])
		c.Reply.Bool(true)
	})
}
