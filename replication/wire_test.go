package replication

import (
	"testing"

	"gridis/command/wire/wiretest"
)

func TestFormatsCarryEveryField(t *testing.T) {
	wiretest.Check(t, statusFormat)
	wiretest.Check(t, SizeFormat)
}
