package timer

import (
	"testing"

	"gridis/command/wire/wiretest"
)

func TestPartsCarryEveryField(t *testing.T) {
	wiretest.Check(t, listPageFormat)
}
