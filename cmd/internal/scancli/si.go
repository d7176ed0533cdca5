package scancli

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
)

// siValue is a flag for a positive number that may have a prefix and a unit: 250k, 433.92MHz, 2e6.
type siValue float64

func (v *siValue) Set(text string) error {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		var unit string
		// Nobody means millihertz by "433.92m".
		value, unit, err = humanize.ParseSI(strings.NewReplacer("K", "k", "m", "M", "g", "G").Replace(text))
		if known := map[string]bool{"": true, "hz": true, "sps": true, "s/s": true}; !known[strings.ToLower(unit)] {
			value = 0
		}
	}
	if err != nil || !(value > 0) || math.IsInf(value, 0) {
		return errors.New("want a positive number, such as 250k or 433.92M")
	}
	*v = siValue(value)
	return nil
}

func (v *siValue) String() string { return strconv.FormatFloat(float64(*v), 'f', -1, 64) }

func (*siValue) Type() string { return "number" }
