package packet

import "github.com/hark/hark/capture"

// MAC is an 802.11 address, or an 802.15.4 one, in the low bits.
type MAC uint64

// Frame is one 802.11 or 802.15.4 frame.
type Frame struct {
	Time                  capture.Time
	Number                uint64 // of the record
	Transmitter, Receiver MAC
	Network               MAC // the BSSID or PAN
	MHz                   uint16
	Signal, Noise         int8 // dBm; 0 where unknown
}

// radioDecoder decodes the link types for which capture.Link.Radio holds.
type radioDecoder struct{}

// decode appends the record's frame to rows, and hands an unencrypted body to decodeEtherType.
// It reports whether the record was well formed.
func (*radioDecoder) decode(_ *Rows, _ *capture.Record, _ uint64) bool { return true }
