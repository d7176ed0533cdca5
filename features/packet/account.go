package packet

import (
	"fmt"
	"iter"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/hark/hark/capture"
)

// Outcome is what became of a record.
type Outcome uint8

// The outcomes before Malformed are judged, in whole or in part. The others are discarded.
const (
	Judged        Outcome = iota // an IP or ARP packet
	Measurement                  // samples, a sweep, a reading or the like
	FrameOnly                    // a radio frame that carries no IP packet
	BodyEncrypted                // a data frame of which only the header can be read
	BodyCut                      // a data frame cut before its IP header ends
	Damaged                      // a frame that was damaged in the air

	Malformed
	UnreadLink
	Untimed
	Cut
	Encrypted // by MACsec
	UnknownProtocol
	NotIP
	NoRSSI   // a row of a trace
	NoPacket // a radio heard a preamble only, or a pcapng block holds something else
	outcomes
)

var outcomeNames = [outcomes]struct{ key, phrase string }{
	BodyEncrypted:   {"encrypted", "encrypted"},
	BodyCut:         {"cut", "cut by the snap length"},
	Damaged:         {"damaged", "damaged in the air"},
	Malformed:       {"malformed", "malformed"},
	UnreadLink:      {"link_type", "of a link type that hark does not read"},
	Untimed:         {"no_time", "without a time"},
	Cut:             {"cut", "cut by the snap length"},
	Encrypted:       {"encrypted", "encrypted"},
	UnknownProtocol: {"unknown_protocol", "of an unknown protocol"},
	NotIP:           {"not_ip", "not IP"},
	NoRSSI:          {"no_rssi", "without an RSSI in dBm"},
	NoPacket:        {"no_packet", "holding no packet"},
}

// Key names an outcome in JSON and in metrics.
func (o Outcome) Key() string { return outcomeNames[o].key }

// String completes "these records are".
func (o Outcome) String() string { return outcomeNames[o].phrase }

// Tally counts records by outcome.
type Tally [outcomes]uint64

// Account holds every record once.
type Account struct{ Radio, Other Tally }

// Entry is what an Account holds of one record: its outcome, and whether it came over the air.
type Entry uint8

const overAir Entry = 0x80

// Add counts records.
func (a *Account) Add(entries ...Entry) {
	for _, entry := range entries {
		if entry&overAir != 0 {
			a.Radio[entry&^overAir]++
		} else {
			a.Other[entry]++
		}
	}
}

// Since returns what has been added to an earlier account.
func (a Account) Since(earlier *Account) Account {
	for o := range outcomes {
		a.Radio[o] -= earlier.Radio[o]
		a.Other[o] -= earlier.Other[o]
	}
	return a
}

// Count adds up outcomes over both media.
func (a *Account) Count(wanted ...Outcome) (count uint64) {
	for _, o := range wanted {
		count += a.Radio[o] + a.Other[o]
	}
	return count
}

// Judged counts the records that were not discarded.
func (a *Account) Judged() uint64 {
	return a.Count(Judged, Measurement, FrameOnly, BodyEncrypted, BodyCut, Damaged)
}

// Discarded yields each reason to discard a record, with its count.
func (a *Account) Discarded() iter.Seq2[Outcome, uint64] { return a.between(Malformed, outcomes) }

// Partial yields each reason to judge a radio frame without its content, with its count.
func (a *Account) Partial() iter.Seq2[Outcome, uint64] { return a.between(BodyEncrypted, Malformed) }

func (a *Account) between(first, end Outcome) iter.Seq2[Outcome, uint64] {
	return func(yield func(Outcome, uint64) bool) {
		for o := first; o < end; o++ {
			if !yield(o, a.Count(o)) {
				return
			}
		}
	}
}

// Spell lists the counts that are not zero, as in "1,200 not IP, 3 malformed".
func Spell(counts iter.Seq2[Outcome, uint64]) string {
	var parts []string
	for outcome, count := range counts {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%s %s", humanize.Comma(int64(count)), outcome))
		}
	}
	return strings.Join(parts, ", ")
}

// Take decodes records of any kind and link type, numbered from first on, and enters what became of each.
// It returns their bytes on the wire.
func (d *Decoder) Take(rows *Rows, entries []Entry, records []capture.Record, first uint64) (bytes uint64) {
	for i := range records {
		record := &records[i]
		bytes += uint64(record.Length)
		if record.Link == capture.LinkEthernet && rows.decodePlain(record, first+uint64(i)) {
			entries[i] = Entry(Judged)
		} else {
			entries[i] = d.take(rows, record, first+uint64(i))
		}
	}
	return bytes
}

func (d *Decoder) take(rows *Rows, record *capture.Record, number uint64) Entry {
	if record.Kind != capture.KindPacket || record.Untimed || !record.Link.Supported() {
		return undecoded(record)
	}
	frames, packets := len(rows.Frames), len(rows.Packets)
	rows.skipped = Judged
	sound := d.Decode(rows, record, number)
	outcome := rows.skipped
	switch gavePacket := len(rows.Packets) > packets; {
	case gavePacket && len(rows.Frames) == frames:
		return Entry(outcome)
	case gavePacket:
		return Entry(Judged) | overAir
	case sound && len(rows.Frames) > frames:
		return Entry(frameOutcome(&rows.Frames[frames], record, outcome)) | overAir
	case outcome == Judged: // the link's own header could not be read
		outcome = shortOutcome(int(record.Length) - len(record.Data))
	}
	if record.Radio() || len(rows.Frames) > frames {
		return Entry(outcome) | overAir
	}
	return Entry(outcome)
}

func undecoded(record *capture.Record) Entry {
	switch reading := record.Reading(); {
	case reading != nil && !capture.PlausibleRSSI(reading.RSSI):
		return Entry(NoRSSI)
	case record.Kind != capture.KindPacket:
		return Entry(Measurement)
	case record.Link == capture.LinkNone:
		return Entry(NoPacket)
	case !record.Link.Supported():
		return Entry(UnreadLink)
	case record.Radio():
		return Entry(Untimed) | overAir
	default:
		return Entry(Untimed)
	}
}

// frameOutcome judges a well-formed frame that gave no packet. body is why it gave none, where that is known.
func frameOutcome(frame *Frame, record *capture.Record, body Outcome) Outcome {
	cut := int(record.Length) > len(record.Data)
	switch {
	case frame.Kind == Unreadable && cut && !frame.Has(BadFCS):
		return Cut
	case frame.Kind == Unreadable:
		return Damaged
	case frame.Kind != Data || frame.Has(WPAN):
		return FrameOnly
	case frame.Has(Protected):
		return BodyEncrypted
	case cut && (body == Cut || body == Judged):
		return BodyCut
	default:
		return FrameOnly
	}
}

// shortOutcome is for a header that ends too soon, in a record of which the capture left out missing bytes.
func shortOutcome(missing int) Outcome {
	if missing > 0 {
		return Cut
	}
	return Malformed
}

// protocolOutcome is for the EtherType at which decoding stopped. An unknown one may be hiding IP.
func protocolOutcome(etherType uint16) Outcome {
	switch etherType {
	case 0x88e5:
		return Encrypted
	case typeARP, typePPP, // other than for IP
		0x0842, 0x8035, 0x6002, 0x9000, // Wake-on-LAN, RARP, MOP, loop tests
		0x8808, 0x8809, 0x8902, 0x88cc, 0x88d9, 0x8899, // pause, LACP, CFM, LLDP, LLTD, Realtek's loop detection
		0x8863, 0x888e, 0x88c7, 0x890d, 0x893a, // PPPoE discovery, EAPOL, pre-authentication, TDLS, IEEE 1905
		0x887b, 0x88e1, 0x8912, // power-line management
		0x88f7, 0x22ea, 0x22f0, 0x88f5, 0x88f6, 0x88e3, // PTP, AVB, MVRP, MMRP, MRP
		0x8892, 0x88a4, 0x88ab, 0x88b8, 0x88ba, // PROFINET, EtherCAT, POWERLINK, GOOSE, sampled values
		0x809b, 0x80f3, 0x8137: // AppleTalk, IPX
		return NotIP
	}
	if etherType <= 1500 { // an 802.3 length: spanning tree, CDP, IS-IS
		return NotIP
	}
	return UnknownProtocol
}
