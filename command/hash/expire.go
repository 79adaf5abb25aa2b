package hash

import (
	"gridis/command"
	"gridis/store/hash"
)

// What the commands on deadlines say of each field.
const (
	noField    = -2
	noDeadline = -1
	refused    = 0
	changed    = 1
	removed    = 2
)

// condition is what a field's present deadline must be like. None counts as the latest of all.
type condition uint8

const (
	always    condition = iota
	ifNone              // NX
	ifSome              // XX
	ifEarlier           // GT
	ifLater             // LT
)

func (when condition) allows(present, next int64) bool {
	switch when {
	case ifNone:
		return present == 0
	case ifSome:
		return present != 0
	case ifEarlier:
		return present != 0 && present < next
	case ifLater:
		return present == 0 || present > next
	}
	return true
}

// labelExpiry names the event of what expireField will do with deadline.
func labelExpiry(c *command.Call, deadline int64) {
	if !c.Tx.HasCome(deadline) {
		c.Tx.Label(eventExpire)
	} else {
		c.Tx.Label(eventRemove)
	}
}

// expireField gives a field that exists a deadline, or removes it if that has come.
func expireField(h *hash.Hash, field []byte, deadline int64) (outcome int) {
	if !h.Tx().HasCome(deadline) {
		h.SetDeadline(field, deadline)
		return changed
	}
	h.Remove(field)
	return removed
}

func expire(unit command.TimeUnit) func(*command.Call) error {
	return func(c *command.Call) error {
		h, err := open(c)
		if err != nil {
			return err
		}
		deadline, err := parseDeadline(c, c.Args[1], unit)
		if err != nil {
			return err
		}
		fields, when, err := readExpireOptions(c.Args[2:])
		if err != nil {
			return err
		}
		labelExpiry(c, deadline)
		c.Reply.Array(len(fields))
		for _, field := range fields {
			switch p, found := h.Get(field); {
			case !found:
				c.Reply.Int(noField)
			case !when.allows(p.Deadline, deadline):
				c.Reply.Int(refused)
			default:
				c.Reply.Int(expireField(&h, field, deadline))
			}
		}
		return nil
	}
}

func getAndExpire(c *command.Call) error {
	h, err := open(c)
	if err != nil {
		return err
	}
	fields, expiry, err := readGetOptions(c)
	if err != nil {
		return err
	}
	if expiry.timed {
		labelExpiry(c, expiry.deadline)
	}
	c.Reply.Array(len(fields))
	for _, field := range fields {
		switch p, found := replyValue(c, &h, field); {
		case found && expiry.timed:
			expireField(&h, field, expiry.deadline)
		case expiry.alternative && p.Deadline != 0:
			h.SetDeadline(field, 0)
		}
	}
	return nil
}

// eachDeadline replies with what visit returns for each named field that has a deadline, and with the reason for any other.
func eachDeadline(c *command.Call, visit func(h *hash.Hash, field []byte, deadline int64) int64) error {
	h, fields, err := openFields(c)
	if err != nil {
		return err
	}
	c.Reply.Array(len(fields))
	for _, field := range fields {
		switch p, found := h.Get(field); {
		case !found:
			c.Reply.Int(noField)
		case p.Deadline == 0:
			c.Reply.Int(noDeadline)
		default:
			c.Reply.Int64(visit(&h, field, p.Deadline))
		}
	}
	return nil
}

func persist(c *command.Call) error {
	return eachDeadline(c, func(h *hash.Hash, field []byte, _ int64) int64 {
		h.SetDeadline(field, 0)
		return changed
	})
}

func deadlinesIn(unit command.TimeUnit) func(*command.Call) error {
	// Seconds are rounded up for a field, though to the nearest for a key.
	var rounding int64
	if unit == command.Seconds || unit == command.UnixSeconds {
		rounding = 499
	}
	return func(c *command.Call) error {
		return eachDeadline(c, func(_ *hash.Hash, _ []byte, deadline int64) int64 { return c.InUnit(deadline+rounding, unit) })
	}
}
