// Package wire is what a sensor and its hub say to each other, and how each knows the other.
//
// A message is an Ed25519 signature and then JSON. The signature covers the subject, which names the sensor,
// so that no sensor can speak as another, whatever the NATS server between them allows.
package wire

import (
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/registry"
	"github.com/hark/hark/detect/site"
	"github.com/hark/hark/detect/timeline"
)

const (
	// prefix starts every subject, and holds the version of these messages.
	prefix = "hark.v1."
	// MaxMessage is in bytes.
	MaxMessage = 32 << 10
	// MaxReadings is the most in one beat.
	MaxReadings = 4
	// MaxReceipts is the most in one answer.
	MaxReceipts = 1024
	// maxText bounds, in bytes, the words that a hub keeps of a beat.
	maxText = 1024
	// BeatEvery is how often a sensor speaks.
	BeatEvery = time.Second
	// Silence is how long either side waits for the other.
	Silence = 10 * time.Second
)

// The topics on which a sensor speaks.
const (
	Joins     = "join"
	Beats     = "beat"
	Incidents = "incident"
	Evidence  = "evidence"
)

// From is the subject on which a sensor speaks of a topic. The name may be the wildcard "*".
func From(name, topic string) string { return prefix + "from." + name + "." + topic }

// To is the subject on which the hub answers a sensor.
func To(name string) string { return prefix + "to." + name }

// Speaker returns the name in a subject that From made.
func Speaker(subject string) string {
	name, _, _ := strings.Cut(strings.TrimPrefix(subject, prefix+"from."), ".")
	return name
}

var validName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]*$`)

// CheckName refuses a name that could not stand in a subject, or name a file.
func CheckName(name string) error {
	if len(name) > 64 || !validName.MatchString(name) {
		return errors.New("a sensor's name is 1 to 64 letters, digits, - and _, and starts with a letter or a digit")
	}
	return nil
}

// Join replaces an invitation's key, which signs it, with the sensor's own.
type Join struct {
	Key ed25519.PublicKey `json:"key"`
}

// Beat is a sensor's present state. Its counts are running totals, so a lost beat loses none.
type Beat struct {
	Sent capture.Time `json:"sent"`
	// Skew is how far the sensor's clock is ahead of the hub's. It is nil until that has been measured.
	Skew     *time.Duration  `json:"skew_ns,omitempty"`
	Statuses []detect.Status `json:"statuses"`
	Outage   string          `json:"outage,omitempty"`
	Records  uint64          `json:"records"`
	Bytes    uint64          `json:"bytes"`
	Dropped  uint64          `json:"dropped"`
	Readings []site.Reading  `json:"readings,omitempty"`
	Devices  []Device        `json:"devices,omitempty"`
	Trains   []Train         `json:"trains,omitempty"`
}

// Report is an incident's present state. A sensor repeats it until the hub has saved its end.
type Report struct {
	Incident detect.Incident `json:"incident"`
	Skew     time.Duration   `json:"skew_ns"`
}

// Answer follows a beat or a join.
type Answer struct {
	// Sent is the beat's, and At the time by the hub's clock.
	Sent capture.Time `json:"sent"`
	At   capture.Time `json:"at"`
	// Saved lists the sensor's incidents whose ends are on the hub's disk.
	Saved []int64 `json:"saved,omitempty"`
	Ask   *Ask    `json:"ask,omitempty"`
}

// Message is anything that is sent.
type Message interface {
	Join | Beat | Report | Answer | Piece
	check() error
}

// Seal signs a message for a subject.
func Seal[M Message](key ed25519.PrivateKey, subject string, message M) []byte {
	body, _ := json.Marshal(message) // its numbers are finite
	return append(ed25519.Sign(key, signed(subject, body)), body...)
}

func signed(subject string, body []byte) []byte { return append([]byte(subject+"\n"), body...) }

// Open returns a message that the holder of a key has sealed for a subject.
func Open[M Message](key ed25519.PublicKey, subject string, data []byte) (message M, _ error) {
	if len(data) > MaxMessage {
		return message, fmt.Errorf("it is past the limit of %d bytes", MaxMessage)
	}
	const size = ed25519.SignatureSize
	if len(data) < size || len(key) != ed25519.PublicKeySize || !ed25519.Verify(key, signed(subject, data[size:]), data[:size]) {
		return message, errors.New("it is not signed with the sender's key")
	}
	if err := json.Unmarshal(data[size:], &message); err != nil {
		return message, errors.New("it is malformed")
	}
	return message, message.check()
}

func (j Join) check() error {
	if len(j.Key) != ed25519.PublicKeySize {
		return errors.New("it holds no key")
	}
	return nil
}

func (Answer) check() error { return nil }

func (b Beat) check() error {
	badStatus := func(s detect.Status) bool { return s.State > detect.Alarm || len(s.Detector)+len(s.Why) > maxText }
	badSignal := func(s timeline.Strength) bool { return !site.Plausible(float64(s.DBm)) || len(s.From) > maxText/8 }
	badReading := func(r site.Reading) bool {
		return len(r.Signals) > site.MaxSignals || slices.ContainsFunc(r.Signals, badSignal)
	}
	if len(b.Statuses) > 2*len(registry.Names) || slices.ContainsFunc(b.Statuses, badStatus) || len(b.Outage) > maxText ||
		len(b.Readings) > MaxReadings || slices.ContainsFunc(b.Readings, badReading) {
		return errors.New("a state or a reading is out of range")
	}
	if len(b.Devices) > MaxDevices || slices.ContainsFunc(b.Devices, badDevice) || badTrains(b.Trains) {
		return errors.New("a device or a burst is out of range")
	}
	return nil
}

// Shorten makes text fit a beat.
func Shorten(text string) string { return strings.ToValidUTF8(text[:min(len(text), maxText/2)], "") }

func (r Report) check() error {
	i := &r.Incident
	if !slices.Contains(registry.Names, i.Detector) || registry.KindOf(i).Signature == 0 {
		return errors.New("this hub does not know the incident's kind; upgrade a hub before its sensors")
	}
	badLevel := func(l detect.Level) bool { return !site.Plausible(l.DBm) }
	if i.ID <= 0 || i.End < i.Start || !(i.Score >= 0 && i.Score <= 1.001) || slices.ContainsFunc(i.Levels, badLevel) {
		return errors.New("the incident's ID, times, score or level are out of range")
	}
	return nil
}
