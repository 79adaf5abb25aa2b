package route

import (
	"testing"
	"unicode"
)

func TestOnlyRequestsThatKeepTheirOrderAreSentAgain(t *testing.T) {
	// A request is a read or a write, and is answered, declined or lost. A capital stands for a write.
	outcomes := map[rune]outcome{'a': answered, 'd': notRun, 'l': uncertain}
	for before, want := range map[string]string{
		"aAa": "aAa", "aDd": "aDd", "ala": "add", "dAa": "lAa", "DAd": "LAd", "lL": "lL", "AdaD": "AddD",
	} {
		var window []*forwardedRequest
		for _, letter := range before {
			window = append(window, &forwardedRequest{writes: letter < 'a', response: response{outcome: outcomes[unicode.ToLower(letter)]}})
		}
		keepOrder(window)
		for i, letter := range want {
			if window[i].outcome != outcomes[unicode.ToLower(letter)] {
				t.Errorf("%s: request %d is not as in %s", before, i, want)
			}
		}
	}
}
