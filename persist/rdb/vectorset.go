package rdb

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"gridis/store"
	"gridis/store/vector"
	"gridis/store/vectorset"
)

// A vector set is a value of a module: its settings, and then each element with its node of the graph.
const (
	vectorSetModule = 0xbde72da2bb1eb400 // vectorset

	hasProjection, hasAttributes = 1, 2
)

func (w *valueWriter) vectorSet(out *output, s *vectorset.Set, count int) (done bool) {
	if !w.begun {
		out.vectorSetHead(s)
	}
	for id := range s.Graph().From(uint32(w.cursor)) {
		if count <= 0 {
			w.cursor = uint64(id)
			return false
		}
		before := len(out.bytes)
		out.vectorElement(s, id)
		steps := 1 + (len(out.bytes)-before)>>7
		s.Tx().Work(steps)
		count -= steps
	}
	out.length(formEnd)
	return true
}

func (out *output) vectorSetHead(s *vectorset.Set) {
	config := s.Config()
	out.length(vectorSetModule)
	out.moduleCount(config.Dim)
	out.moduleCount(s.Len())
	out.moduleCount(config.M<<8 | int(config.Quantization))
	out.moduleCount(hasProjection*min(config.InputDim, 1) | hasAttributes*min(s.WithAttributes(), 1))
	if config.InputDim == 0 {
		return
	}
	out.moduleCount(config.InputDim)
	out.length(formString)
	out.count(4 * config.InputDim * config.Dim)
	for row := range config.Dim {
		out.raw(projectionRow(s.Tx(), config, row))
	}
}

func projectionRow(tx *store.Tx, config vectorset.Config, row int) []byte {
	tx.Work(config.InputDim >> 3)
	weights := make([]float32, config.InputDim)
	for column := range weights {
		weights[column] = config.Weight(row, column)
	}
	return vectorset.AppendFloats(nil, weights)
}

// vectorElement writes its node in the first version, for which Redis works out each layer's longest link itself. Redis's IDs start at 1.
func (out *output) vectorElement(s *vectorset.Set, id uint32) {
	const maxIntegerBytes = 10
	e, g := s.Element(id), s.Graph()
	out.moduleString(e.Name)
	if s.WithAttributes() > 0 {
		out.moduleString(e.Attributes)
	}
	out.moduleString(e.Components)
	integers := 3
	for layer := range g.Level(id) + 1 {
		integers += 2 + len(g.Links(id, layer))
	}
	out.makeRoom(maxIntegerBytes * integers)
	out.moduleCount(integers)
	out.moduleCount(int(id) + 1)
	out.moduleCount(g.Level(id))
	for layer := range g.Level(id) + 1 {
		out.moduleCount(len(g.Links(id, layer)))
		out.moduleCount(g.Options().MaxLinks(layer))
		for _, other := range g.Links(id, layer) {
			out.moduleCount(int(other) + 1)
		}
	}
	out.moduleInteger(uint64(math.Float32bits(e.Peak))<<32 | uint64(math.Float32bits(e.Norm)))
}

func (in *input) vectorSet(s *vectorset.Set, version uint64) {
	if version != 0 {
		in.fail(fmt.Errorf("it is a vector set of encoding %d, and Gridis reads those of Redis up to 8.8", version))
	}
	dim, count, settings, flags := in.dimensions(), in.moduleInteger(), in.moduleInteger(), in.moduleInteger()
	config := vectorset.Config{Quantization: vectorset.Quantization(settings), M: int(uint16(settings >> 8)), Dim: dim}
	if config.M == 0 { // from before it could be chosen
		config.M = 16
	}
	in.require(config.Quantization <= vectorset.Binary, "a vector set has an unknown quantization")
	in.require(vectorset.MinM <= config.M && config.M <= vectorset.MaxM, "a vector set's M is out of range")
	if flags&hasProjection != 0 {
		config.InputDim = in.dimensions()
		in.projection(s.Tx(), config)
	}
	ids := map[uint64]uint32{} // ours, for the source's
	for ; count > 0 && in.err == nil; count-- {
		in.vectorElement(s, config, flags&hasAttributes != 0, ids)
	}
	in.require(in.length() == formEnd, "more follows a vector set")
}

func (in *input) dimensions() int {
	dim := in.moduleInteger()
	in.require(1 <= dim && dim <= vector.MaxDim, "a vector set's dimensions are out of range")
	return int(min(dim, vector.MaxDim))
}

// projection only checks the matrix, since every release of Redis makes the same one.
func (in *input) projection(tx *store.Tx, config vectorset.Config) {
	if config.InputDim*config.Dim > vectorset.MaxProjection {
		in.fail(fmt.Errorf("its projection from %d to %d dimensions is over the limit of %d for their product", config.InputDim, config.Dim, vectorset.MaxProjection))
	}
	matrix, rowBytes := in.moduleString(), 4*config.InputDim
	in.require(len(matrix) == rowBytes*config.Dim, "a vector set's projection has the wrong size")
	for row := 0; row < config.Dim && in.err == nil; row++ {
		if !bytes.HasPrefix(matrix[row*rowBytes:], projectionRow(tx, config, row)) {
			in.fail(errors.New("it is a vector set with a projection other than Redis 8.8's"))
		}
	}
}

// vectorElement links an element to those before it. Its links to later ones come with them, since each link is in the file at both ends.
func (in *input) vectorElement(s *vectorset.Set, config vectorset.Config, withAttributes bool, ids map[uint64]uint32) {
	e := vectorset.Element{Name: in.moduleString()}
	if withAttributes {
		e.Attributes = in.moduleString()
	}
	e.Components = in.moduleString()
	in.require(len(e.Components) == config.Graph().Metric.ComponentBytes(config.Dim), "a vector has the wrong size")

	left := in.moduleInteger()
	next := func() uint64 {
		in.require(left > 0, "a vector's node is cut short")
		left--
		return in.moduleInteger()
	}
	sourceID, head := next(), next()
	level, version := uint8(head), uint8(head>>24)
	in.require(level <= vector.MaxLevel && version <= 1, "a vector's node has an unknown form")
	links := make([][]uint32, int(level)+1)
	for layer := range links {
		count, _ := next(), next() // and the room for them
		for ; count > 0 && in.err == nil; count-- {
			if other, known := ids[next()]; known && len(links[layer]) < 2*vectorset.MaxM {
				links[layer] = append(links[layer], other)
			}
		}
		if version > 0 {
			next() // its longest link
		}
	}
	factors := next()
	e.Norm, e.Peak = math.Float32frombits(uint32(factors)), math.Float32frombits(uint32(factors>>32))
	in.require(left == 0, "more follows a vector's node")

	_, idIsTaken := ids[sourceID]
	_, nameIsTaken := s.Find(e.Name)
	linkBytes := 4 * config.M * (len(links) + 1)
	if in.require(!idIsTaken && !nameIsTaken, repeated) && in.grow(store.MapEntryBytes+linkBytes) {
		ids[sourceID] = s.Put(config, e, links)
	}
}
