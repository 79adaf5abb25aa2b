package key

import (
	"testing"

	"gridis/command/wire/wiretest"
)

func TestPartsCarryEveryField(t *testing.T) {
	wiretest.Check(t, progressFormat)
}
