package delimited

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"
)

// Text makes a string of a field. Bytes that are not UTF-8 are read as Windows-1252, as Excel writes them.
func Text(field []byte) string {
	if !utf8.Valid(field) {
		field, _ = charmap.Windows1252.NewDecoder().Bytes(field) // every byte decodes
	}
	return string(field)
}

// Fold gives one spelling to values that differ in case, width, composition or surrounding space.
func Fold(value string) string {
	return strings.ToLower(strings.TrimSpace(norm.NFKC.String(value)))
}

// Key gives one spelling to column names that differ in case, spaces, underscores and hyphens.
func Key(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, Fold(name))
}

// Find returns the index of the name that is spelled as name, or else of the first with its Key, or else -1.
func Find(names []string, name string) int {
	if at := slices.Index(names, name); at >= 0 {
		return at
	}
	key := Key(name)
	return slices.IndexFunc(names, func(other string) bool { return Key(other) == key })
}
