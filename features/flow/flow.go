// Package flow joins packets into two-way flows. A Tracker finds each packet's flow and decides when flows end, in
// bounded memory that a flood of one-packet flows cannot push established ones out of. A Table follows the Tracker's
// steps and keeps the counts, so the two can work on different cores.
package flow

import (
	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/packet"
)

// Side is one end of a flow. It indexes the counts of what that end sent.
type Side uint8

// The client is the end that began the flow, inferred where the capture starts later.
const (
	Client Side = iota
	Server
)

// Other returns the opposite end.
func (s Side) Other() Side { return s ^ 1 }

// Reason says why a flow left the table.
type Reason uint8

// A flow that is still in the table is Active.
const (
	Active  Reason = iota
	Timeout        // it fell silent
	Ended          // TCP closed or reset it, or used its ports again
	Evicted        // the table was full
	Flushed        // the input ended
)

func (r Reason) String() string {
	return [...]string{"active", "timeout", "closed", "evicted", "end of input"}[r]
}

// Flow is one conversation. It holds no pointers.
type Flow struct {
	Client, Server packet.Addr
	// For ICMP, ClientPort is the echo identifier and ServerPort is type<<8|code, of the query where it has a reply.
	ClientPort, ServerPort uint16
	Proto                  packet.Proto
	Reason                 Reason
	// Established says that both ends took part, or that a TCP stream heard one way went on in sequence.
	Established bool
	// Verified says that the client acknowledged the server's own initial sequence number, so its address is not forged.
	Verified   bool
	Start, End capture.Time
	// Packets and Bytes are what each Side sent. Bytes count from the IP header on.
	Packets, Bytes [2]uint64
	serial         uint32 // the order of creation
	// Flags joins the TCP flags that each Side sent.
	Flags [2]packet.Flags
	live  bool
}

// Closed reports whether both ends sent a FIN, or one an RST.
func (f *Flow) Closed() bool { return closed(f.Flags[Client], f.Flags[Server]) }

func closed(client, server packet.Flags) bool {
	return (client|server)&packet.RST|client&server&packet.FIN != 0
}

// State is "new", "established" or "closed".
func (f *Flow) State() string {
	switch {
	case f.Closed():
		return "closed"
	case f.Established:
		return "established"
	default:
		return "new"
	}
}

// Event is what a packet did to its flow.
type Event uint8

// The events; a packet may cause several.
const (
	Opened      Event = 1 << iota // the flow's first packet
	Accepted                      // the first SYN-ACK to a SYN
	Established                   // see Flow.Established
	Verified                      // see Flow.Verified
	Refused                       // an RST as the first answer
	Orphan                        // a later fragment whose first was not seen
)

// Ref names a flow for as long as it lasts.
type Ref struct{ slot, serial uint32 }

// Step is what a Tracker found of one packet. That of an ARP packet means nothing.
type Step struct {
	Ref Ref
	// srcPort and dstPort are the flow's, which ICMP and later fragments do not show.
	srcPort, dstPort uint16
	From             Side
	Event            Event
	// replaced says why the slot's last flow ended, if this one was opened in its place.
	replaced Reason
}

// Ending is a Tracker's word that a flow has ended.
type Ending struct {
	slot   uint32
	reason Reason
}
