package pwnedrange

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

func TestSum(t *testing.T) {
	for password, want := range map[string]string{
		"password":           "5BAA61E4C9B93F3F0682250B6CF8331B7EE68FD8 8846F7EAEE8FB117AD06BDD830B7586C",
		"p\u00e4ssw\u00f6rd": "F517DDF1D32A112FF1AD55C66D1B12CB38E7E8F7 0553152250AC01ADB4213CB9938663E4",
		"pass\U0001F511":     "3606DC02451E22C74EF4EB66DF66291898D5A2BE 23FC10E9379BF6DC00971DE991FBBB2B",
	} {
		if got := fmt.Sprintf("%X %X", SHA1.Sum(password), NTLM.Sum(password)); got != want {
			t.Errorf("%q: got %s, want %s", password, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(strings.Repeat("a", 35) + ":3\r\n" + strings.Repeat("B", 35) + ":0")
	f.Fuzz(func(t *testing.T, reply string) {
		matches, err := parse(reply, SHA1)
		if err != nil {
			return
		}
		if again, err := parse(string(matches.Padded(SHA1)), SHA1); err != nil || !reflect.DeepEqual(again, matches) {
			t.Errorf("padding changed %v into %v (%v)", matches, again, err)
		}
	})
}
