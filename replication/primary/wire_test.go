package primary

import (
	"testing"

	"gridis/command/wire/wiretest"
)

func TestFormatsCarryEveryField(t *testing.T) {
	wiretest.Check(t, orderFormat)
	wiretest.Check(t, chunkFormat)
}
