package acl

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func TestAFileMeansTheSameHoweverItIsSaved(t *testing.T) {
	const sample = "# the team\nuser ann on nopass ~é:* +get\nuser bob off\n"
	d := Dialect{Catalog: NewCatalog([]Command{{ID: "get"}})}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)
	for name, text := range map[string]string{
		"CRLF": strings.ReplaceAll(sample, "\n", "\r\n"), "CR": strings.ReplaceAll(sample, "\n", "\r"), "BOM": "\ufeff" + sample, "UTF-16": utf16,
	} {
		users, err := d.ParseFile("users.acl", text)
		if err != nil || len(users) != 2 || users["ann"].Selectors()[0].Keys() != "~é:*" {
			t.Errorf("%s: %d users, %v", name, len(users), err)
		}
	}
}
