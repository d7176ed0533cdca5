package capture

import "time"

// Time is capture time in nanoseconds since the Unix epoch, the only clock of the analysis.
type Time int64

// At converts a date to capture time.
func At(date time.Time) Time { return Time(date.UnixNano()) }

// Add returns t+d.
func (t Time) Add(d time.Duration) Time { return t + Time(d) }

// Sub returns t-u.
func (t Time) Sub(u Time) time.Duration { return time.Duration(t - u) }

// UTC returns t as a date.
func (t Time) UTC() time.Time { return time.Unix(0, int64(t)).UTC() }

// String spells t in RFC 3339.
func (t Time) String() string { return t.UTC().Format(time.RFC3339Nano) }

// MarshalText spells t in RFC 3339.
func (t Time) MarshalText() ([]byte, error) { return t.UTC().MarshalText() }

// UnmarshalText reads RFC 3339.
func (t *Time) UnmarshalText(text []byte) error {
	var date time.Time
	if err := date.UnmarshalText(text); err != nil {
		return err
	}
	*t = At(date)
	return nil
}
