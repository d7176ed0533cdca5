package pcap

import (
	"encoding/binary"
	"io"
	"strings"

	"github.com/hark/hark/capture"
)

// The writers do without gopacket's, whose tables of protocols would slow the start of every command.

// Write copies the packets of a source, all of one link type, to a pcap file with microsecond times.
func Write(out io.Writer, link capture.Link, source capture.Source) error {
	const microsecondMagic, version = 0xa1b2c3d4, 2 | 4<<16
	buffer := appendWords(nil, microsecondMagic, version, 0, 0, capture.MaxPacket, uint32(link))
	if _, err := out.Write(buffer); err != nil {
		return err
	}
	return capture.Each(source, func(record *capture.Record) error {
		if record.Kind != capture.KindPacket {
			return nil
		}
		at, size := record.Time.UTC(), uint32(len(record.Data))
		buffer = appendWords(buffer[:0], uint32(at.Unix()), uint32(at.Nanosecond()/1000), size, max(record.Length, size))
		buffer = append(buffer, record.Data...)
		_, err := out.Write(buffer)
		return err
	})
}

func appendWords(b []byte, words ...uint32) []byte {
	for _, word := range words {
		b = binary.LittleEndian.AppendUint32(b, word)
	}
	return b
}

// maxComment is the most bytes that the length of a pcapng option can say.
const maxComment = 0xffff

// NGWriter writes a pcapng file with nanosecond times. Each sensor, input and link type gets an interface of its own.
type NGWriter struct {
	out        io.Writer
	interfaces map[[3]int]uint32
	pending    []byte
}

// NewNGWriter returns a writer that writes nothing before its first packet.
func NewNGWriter(out io.Writer, comment string) *NGWriter {
	const byteOrder, version, unknownLength, application = 0x1a2b3c4d, 1, 0xffffffff, 4
	w := &NGWriter{out: out, interfaces: map[[3]int]uint32{}}
	w.addBlock(blockSection, []uint32{byteOrder, version, unknownLength, unknownLength}, nil,
		option{application, []byte("hark")}, commentOption(comment))
	return w
}

// Write adds a packet with its number in the input, and a comment if that is not empty.
func (w *NGWriter) Write(record *capture.Record, number uint64, comment string) error {
	const nanoseconds, packetID = 9, 5
	origin := [3]int{int(record.Sensor), int(record.Input), int(record.Link)}
	index, known := w.interfaces[origin]
	if !known {
		index = uint32(len(w.interfaces))
		w.interfaces[origin] = index
		w.addBlock(blockInterface, []uint32{uint32(record.Link), capture.MaxPacket}, nil, option{optionResolution, []byte{nanoseconds}})
	}
	size := uint32(len(record.Data))
	w.addBlock(blockEnhanced, []uint32{index, uint32(record.Time >> 32), uint32(record.Time), size, max(record.Length, size)}, record.Data,
		commentOption(comment), option{packetID, binary.LittleEndian.AppendUint64(nil, number)})
	_, err := w.out.Write(w.pending)
	w.pending = w.pending[:0]
	return err
}

// option is left out if its value is empty.
type option struct {
	code  uint32
	value []byte
}

// commentOption cuts a long text between characters.
func commentOption(text string) option {
	return option{1, []byte(strings.ToValidUTF8(text[:min(len(text), maxComment)], ""))}
}

func (w *NGWriter) addBlock(kind uint32, fields []uint32, data []byte, options ...option) {
	start := len(w.pending)
	b := appendPadded(appendWords(appendWords(w.pending, kind, 0), fields...), data)
	for _, o := range options {
		if len(o.value) > 0 {
			b = appendPadded(appendWords(b, o.code|uint32(len(o.value))<<16), o.value)
		}
	}
	const endOfOptions = 0
	length := uint32(len(b) - start + 8)
	binary.LittleEndian.PutUint32(b[start+4:], length)
	w.pending = appendWords(b, endOfOptions, length)
}

func appendPadded(b, data []byte) []byte {
	return append(append(b, data...), make([]byte, -len(data)&3)...)
}
