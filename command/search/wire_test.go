package search

import (
	"testing"

	"gridis/command/wire/wiretest"
)

func TestPartsCarryEveryField(t *testing.T) {
	wiretest.Check(t, requestFormat)
	wiretest.Check(t, rowsFormat)
}
