package delimited

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// ErrEncoding is the error for a row in a legacy code page, which the bytes do not name.
var ErrEncoding = errors.New("it is not UTF-8; save the table as CSV UTF-8, or convert it, as with iconv -f windows-1252 -t utf-8")

func encodingError(line int) error { return fmt.Errorf("line %d: %w", line, ErrEncoding) }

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
