package event

import (
	"testing"

	"gridis/command/wire/wiretest"
)

func TestPartsCarryEveryField(t *testing.T) {
	wiretest.Check(t, placeFormat)
	wiretest.Check(t, pageFormat)
}
