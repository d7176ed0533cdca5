package pcap

import (
	"io"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/layers"
	"github.com/gopacket/gopacket/pcapgo"

	"github.com/hark/hark/capture"
)

// Write copies the packets of a source, all of one link type, to a pcap file with microsecond times.
func Write(out io.Writer, link capture.Link, source capture.Source) error {
	writer := pcapgo.NewWriter(out)
	if err := writer.WriteFileHeader(capture.MaxPacket, layers.LinkType(link)); err != nil {
		return err
	}
	return capture.Each(source, func(record *capture.Record) error {
		if record.Kind != capture.KindPacket {
			return nil
		}
		info := gopacket.CaptureInfo{Timestamp: record.Time.UTC(), CaptureLength: len(record.Data), Length: max(int(record.Length), len(record.Data))}
		return writer.WritePacket(info, record.Data)
	})
}
