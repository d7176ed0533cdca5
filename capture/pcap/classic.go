package pcap

import "github.com/hark/hark/capture"

const fileHeader = 24

// classic parses the pcap format (draft-ietf-opsawg-pcap). It ignores the snap length, which writers get wrong.
type classic struct {
	order
	tick    int64 // nanoseconds in a unit of the second's fraction
	header  int   // bytes before each packet
	link    capture.Link
	started bool
}

func (*classic) dropped() uint64 { return 0 }

func (c *classic) parse(data []byte, records []capture.Record) (int, []capture.Record, error) {
	at := 0
	if !c.started {
		if len(data) < fileHeader {
			return 0, records, nil
		}
		// The upper half of the field describes the FCS.
		c.link = linkOf(uint16(c.u32(data[20:])))
		if !c.link.Supported() {
			return 0, records, unsupported(c.link)
		}
		at, c.started = fileHeader, true
	}
	for len(data)-at >= c.header {
		fields := (*[16]byte)(data[at:])
		size := c.u32(fields[8:])
		if size > capture.MaxPacket {
			return at, records, tooLarge(size)
		}
		start := at + c.header
		end := start + int(size)
		if end > len(data) {
			break
		}
		records = append(records, capture.Record{})
		record := &records[len(records)-1]
		record.Time = capture.Time(int64(c.u32(fields[:]))*1e9 + int64(c.u32(fields[4:]))*c.tick)
		record.Data, record.Length, record.Link = data[start:end:end], max(c.u32(fields[12:]), size), c.link
		at = end
	}
	return at, records, nil
}
