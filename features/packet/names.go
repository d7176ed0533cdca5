package packet

import (
	"bytes"
	"encoding/binary"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/cache"
)

// Details are the rows that only some packets have, each list in record order. A Name's Text is valid until
// the Rows are reset.
type Details struct {
	Names      []Name
	Neighbours []Neighbour
	Echoes     []Echo
	text       []byte
}

// DetailCount is a place in Details.
type DetailCount struct{ names, neighbours, echoes int }

// Count returns the place after the last rows.
func (d *Details) Count() DetailCount {
	return DetailCount{len(d.Names), len(d.Neighbours), len(d.Echoes)}
}

// SetBetween makes d the rows of all that lie between two places.
func (d *Details) SetBetween(all *Details, from, to DetailCount) {
	d.Names, d.Neighbours, d.Echoes = all.Names[from.names:to.names], all.Neighbours[from.neighbours:to.neighbours], all.Echoes[from.echoes:to.echoes]
}

func (d *Details) reset() {
	*d = Details{cache.Reclaim(d.Names), cache.Reclaim(d.Neighbours), cache.Reclaim(d.Echoes), cache.Reclaim(d.text)}
}

// NameSource says where a name was read.
type NameSource uint8

// The last two are what a device calls itself.
const (
	DNSQuery NameSource = iota
	DNSAnswer
	TLSServerName
	HTTPHost
	DHCPHostName
	MDNSHostName
)

// Own reports whether the client gave the name as its own.
func (s NameSource) Own() bool { return s >= DHCPHostName }

// Name is a host or domain name that passed in the clear.
type Name struct {
	Time   capture.Time
	Number uint64
	// Client asked for the name or calls itself so, and Server is the other end, whichever sent the packet.
	Client, Server Addr
	// Addr is the address that the name stands for, or zero.
	Addr Addr
	// Text has at most 253 bytes: lower-case letters, digits, '-', '_' and dots, with '?' for any other byte.
	Text []byte
	// MAC is the device's, for an own name where the packet shows it.
	MAC MAC
	// Type is the record type that was asked for, and Data the bytes of that type in the answer.
	Type, Data uint16
	Code       uint8 // of an answer: RCODE
	Source     NameSource
	// Aliased says that an answer holds a CNAME, and Encoded that it holds a long TXT record that is one word.
	Aliased, Encoded bool
}

const maxName = 253

// nameBytes gives each byte of a label its inert form.
var nameBytes = func() (table [256]byte) {
	for i := range table {
		switch c := byte(i); {
		case 'a' <= c && c <= 'z', '0' <= c && c <= '9', c == '-', c == '_':
			table[i] = c
		case 'A' <= c && c <= 'Z':
			table[i] = c - 'A' + 'a'
		default:
			table[i] = '?'
		}
	}
	return table
}()

// decodeDetails reads the captured payload of a packet. Most packets fail its first comparisons.
func (d *Details) decodeDetails(p *Packet, record *capture.Record, data []byte) {
	switch {
	case p.Proto == TCP:
		switch {
		case len(data) < 16:
		case p.Web.IsRequest():
			d.decodeHost(p, data)
		case data[0] == 22 && data[1] == 3 && data[5] == 1:
			d.decodeServerName(p, data)
		case uint32(binary.BigEndian.Uint16(data))+2 == p.Payload:
			d.decodeDNS(p, data[2:])
		}
	case p.Fragment == LaterFragment:
	case p.Proto == UDP:
		switch {
		case p.SrcPort == 5353 && p.Dst.Multicast():
			d.decodeMDNS(p, record, data)
		case p.DstPort == 67 || p.DstPort == 68:
			d.decodeDHCP(p, data)
		default:
			d.decodeDNS(p, data)
		}
	case p.Proto == ARP:
		d.decodeARPSender(p, record, data)
	case p.Proto == ICMPv6 && p.DstPort>>8 >= 133:
		d.decodeDiscovery(p, record, data)
	case p.Proto == ICMP || p.Proto == ICMPv6:
		d.decodeEcho(p, data)
	}
}

// addHostName keeps a name only if it has the form of a host's, so that no credential passes for one.
func (d *Details) addHostName(name Name, text []byte) {
	if len(text) == 0 || len(text) > maxName {
		return
	}
	start, letters := len(d.text), false
	for _, c := range text {
		if c != '.' {
			c = nameBytes[c]
		}
		if c == '?' {
			d.text = d.text[:start]
			return
		}
		letters = letters || c >= 'a'
		d.text = append(d.text, c)
	}
	if letters { // an address is no name
		name.Text = d.text[start:]
		d.Names = append(d.Names, name)
	}
}

func serverName(p *Packet, source NameSource) Name {
	return Name{Time: p.Time, Number: p.Number, Client: p.Src, Server: p.Dst, Addr: p.Dst, Source: source}
}

// decodeHost reads the Host header of a request, and never its body.
func (d *Details) decodeHost(p *Packet, data []byte) {
	const key = "host:"
	for {
		end := bytes.IndexByte(data, '\n')
		if end <= 1 {
			return
		}
		line := data[:end]
		data = data[end+1:]
		if len(line) <= len(key) || line[4] != ':' || !bytes.EqualFold(line[:len(key)], []byte(key)) {
			continue
		}
		host, port, _ := bytes.Cut(bytes.TrimSpace(line[len(key):]), []byte(":"))
		if len(bytes.TrimLeft(port, "0123456789")) == 0 {
			d.addHostName(serverName(p, HTTPHost), host)
		}
		return
	}
}

// decodeServerName reads the server_name extension of a ClientHello's first segment (RFC 8446, RFC 6066).
func (d *Details) decodeServerName(p *Packet, data []byte) {
	const beforeSession = 5 + 4 + 2 + 32
	data = from(data, beforeSession)
	for _, width := range [...]int{1, 2, 1} { // session, cipher suites, compression
		if len(data) < 2 {
			return
		}
		data = from(data, width+int(binary.BigEndian.Uint16(data)>>(16-8*width)))
	}
	for data = from(data, 2); len(data) >= 9; {
		kind, size := binary.BigEndian.Uint16(data), int(binary.BigEndian.Uint16(data[2:]))
		if kind == 0 && size >= 5 && 4+size <= len(data) {
			d.addHostName(serverName(p, TLSServerName), data[9:4+size])
			return
		}
		data = from(data, 4+size)
	}
}
