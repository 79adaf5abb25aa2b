package stage

import (
	"testing"

	"gridis/command/wire/wiretest"
)

func TestFormatsCarryEveryField(t *testing.T) {
	wiretest.Check(t, swapFormat)
}
