package resp

import "testing"

func TestFloatsPrintAsInRedis(t *testing.T) {
	for _, text := range []string{
		"0", "-3", "1.5", "0.1", "1e-7", "1.234e-6", "1.234567e-4", "123.00000001", "1.234500000001e+4",
		"100000000000000000", "1e+19", "1234567890123456800000", "1.5e+300", "inf", "-inf",
	} {
		f, ok := ParseFloat([]byte(text))
		if got := string(AppendFloat(nil, f)); !ok || got != text {
			t.Errorf("%s reads back as %s", text, got)
		}
	}
}

func TestMalformedNumbersAreRefused(t *testing.T) {
	for _, text := range []string{"", "-", "+1", "01", "-0", " 1", "1 ", "1\x00", "1.0", "9223372036854775808", "-9223372036854775809"} {
		if n, ok := ParseInt([]byte(text)); ok {
			t.Errorf("ParseInt(%q) = %d", text, n)
		}
	}
	for _, text := range []string{"", "nan", " 1", "1 ", "1_0", "1e999", "1e-999", "1e", "0x"} {
		if f, ok := ParseFloat([]byte(text)); ok {
			t.Errorf("ParseFloat(%q) = %v", text, f)
		}
	}
}
