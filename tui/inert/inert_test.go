package inert

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		"咖啡 ☕ 👩\u200d💻":    "咖啡 ☕ 👩\u200d💻",
		"a\x1b]52;c;x\a\n": `a\x1b]52;c;x\a\n`,
		"\u009b2J \x9b":    `\u009b2J \x9b`,
		"\u202egnp.exe":    `\u202egnp.exe`,
	} {
		if got := Text(text); got != want {
			t.Errorf("Text(%q) = %q", text, got)
		}
	}
}

func TestCell(t *testing.T) {
	for text, want := range map[string]string{"=1+1": "'=1+1", " @SUM(A1)": "' @SUM(A1)", "-2+3": "'-2+3", "-52.5": "-52.5", "\t=1": `\t=1`, "": ""} {
		if got := Cell(text); got != want {
			t.Errorf("Cell(%q) = %q", text, got)
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add("\xe2\x80\x1b\xae")
	f.Fuzz(func(t *testing.T, text string) {
		if got := Text(text); !utf8.ValidString(got) || strings.ContainsFunc(got, acts) {
			t.Fatalf("Text(%q) = %q", text, got)
		}
	})
}
