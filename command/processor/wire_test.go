package processor

import (
	"testing"

	"gridis/command/wire/wiretest"
)

func TestPartsCarryEveryField(t *testing.T) {
	wiretest.Check(t, jobFormat)
	wiretest.Check(t, tallyFormat)
	wiretest.Check(t, targetFormat)
}
