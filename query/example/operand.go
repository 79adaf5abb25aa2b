package example

import (
	"github.com/tidwall/gjson"

	"gridis/query/attribute"
	"gridis/query/value"
	"gridis/query/words"
)

// test reads the operand of the operator that has this name.
func (p *parser) test(o operator, name string, operand gjson.Result) test {
	t := test{operator: o}
	switch {
	case (o == in || o == notIn) && !operand.IsArray():
		p.fail("%s takes an array, not %.64s", name, operand.Raw)
	case o == in || o == notIn:
		t.texts, t.numbers = map[string]struct{}{}, map[value.Number]struct{}{}
		p.each(operand, func(_ string, element gjson.Result) {
			if choice := p.test(equal, name, element); choice.numeric {
				t.numbers[choice.number] = struct{}{}
			} else {
				t.texts[string(choice.text)] = struct{}{}
			}
		})
	case o >= prefix && operand.Type != gjson.String:
		p.fail("%s takes a string, not %.64s", name, operand.Raw)
	case operand.Type == gjson.Null || operand.Type == gjson.JSON:
		p.fail("%s compares with a string, a number, true or false, not %.64s", name, operand.Raw)
	case operand.Type == gjson.Number:
		t.number, t.numeric = value.ParseNumber([]byte(operand.Raw))
	case o >= equalFolded:
		t.text = words.Fold([]byte(operand.Str))
	default:
		t.text = attribute.AppendText(nil, operand)
	}
	return t
}
