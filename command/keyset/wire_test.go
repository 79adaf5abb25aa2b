package keyset

import (
	"testing"

	"gridis/command"
	"gridis/command/wire/wiretest"
)

func TestPartsCarryEveryField(t *testing.T) {
	wiretest.Check(t, QueryFormat)
	wiretest.Check(t, pageRequestFormat)
	wiretest.Check(t, pageFormat)
	wiretest.Check(t, aggregationFormat)
	wiretest.Check(t, additionFormat)
	wiretest.Check(t, command.IndexStatusFormat)
	wiretest.Check(t, command.SampleFormat)
	wiretest.Check(t, takeRequestFormat)
	wiretest.Check(t, replacementFormat)
	wiretest.Check(t, surveyFormat)
	wiretest.Check(t, censusFormat)
}
