package host

import (
	"slices"
	"testing"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/packet"
)

// turn is one segment of a scripted connection: its payload's size, negative from the server, and how it starts.
type turn struct {
	size int
	head string
	web  packet.Web
}

// connections scripts alike connections from one client, which take a turn every so often.
func connections(count int, port uint16, pause time.Duration, turns []turn) (packets []packet.Packet) {
	for i := range count {
		ends := [2]packet.Packet{
			{Src: addr(10<<24 + 1), Dst: addr(10<<24 + 2), SrcPort: uint16(40_000 + i), DstPort: port, Seq: 1 << 30},
			{Src: addr(10<<24 + 2), Dst: addr(10<<24 + 1), SrcPort: port, DstPort: uint16(40_000 + i), Seq: 1 << 31},
		}
		now := capture.Time(1e18).Add(time.Duration(i) * time.Millisecond)
		send := func(from int, flags packet.Flags, t turn) {
			p := ends[from]
			p.Time, p.Proto, p.Header, p.Window, p.Flags, p.Ack = now, packet.TCP, 32, 500, flags, ends[1-from].Seq
			p.Payload, p.Web = uint32(max(t.size, -t.size)), t.web
			p.Length = 52 + p.Payload
			copy(p.Head[:], t.head)
			packets, ends[from].Seq = append(packets, p), p.Seq+p.Payload+uint32(min(flags&packet.SYN, 1))
		}
		send(0, packet.SYN, turn{})
		send(1, packet.SYN|packet.ACK, turn{})
		send(0, packet.ACK, turn{})
		for _, t := range turns {
			send(-max(min(t.size, 0), -1), packet.ACK, t)
			now = now.Add(pause)
		}
		send(0, packet.FIN|packet.ACK, turn{})
	}
	slices.SortStableFunc(packets, func(a, b packet.Packet) int { return int(a.Time - b.Time) })
	for i := range packets {
		packets[i].Number = uint64(i + 1)
	}
	return packets
}

// rowsWith counts the rows of a width in which a column is set.
func rowsWith(packets []packet.Packet, width, column int) (rows int) {
	watch(newTracked(Options{}), packets, func(row []float32) {
		if len(row) == width && row[column] > 0 {
			rows++
		}
	})
	return rows
}

func TestAnSSHLoginThatSucceedsIsNoGuess(t *testing.T) {
	// The sizes are those of OpenSSH 9.2 with ChaCha20, up to the server's answer to a password or a key.
	for answer, guessing := range map[int]bool{28: false, 76: true} {
		var turns []turn
		for _, size := range []int{-41, 41, -1088, 1288, 48, -524, 16, 44, -44, 60, -76, 140, -answer, 112} {
			turns = append(turns, turn{size: size})
		}
		both := connections(20, 22, 50*time.Millisecond, turns)
		client := slices.DeleteFunc(slices.Clone(both), func(p packet.Packet) bool { return p.SrcPort == 22 })
		for name, heard := range map[string][]packet.Packet{"both ends": both, "the client": client} {
			if rows := rowsWith(heard, SourceWidth, sLogins); (rows > 0) != guessing {
				t.Errorf("an answer of %d bytes, quality %s: %d rows of logins", answer, name, rows)
			}
		}
	}
}

func TestWebSocketFramesAreNoSlowRequest(t *testing.T) {
	for head, slow := range map[string]bool{"\x81\x9e": false, "a=1&b=2": true} {
		turns := append([]turn{{90, "GET /cha", packet.Request}, {-60, "HTTP/1.1", packet.Served}}, slices.Repeat([]turn{{size: 36, head: head}}, 8)...)
		if rows := rowsWith(connections(60, 80, time.Second, turns), TargetWidth, tLane+int(Connections)); (rows > 0) != slow {
			t.Errorf("parts that start with %q give %d rows of held connections", head, rows)
		}
	}
}

func TestSegmentsInFlightAtAResetAreNotStray(t *testing.T) {
	for step, stray := range map[uint32]bool{1448: false, 0x9e3779b9: true} {
		var packets []packet.Packet
		for i := range uint32(400) {
			p := packet.Packet{Time: capture.Time(1e18 + int64(i)*1e5), Number: uint64(2*i + 1), Proto: packet.TCP, Header: 32}
			reset := p
			p.Src, p.Dst, p.SrcPort, p.DstPort, p.Flags, p.Seq, p.Payload = addr(1), addr(2), 40_000, 443, packet.ACK, i*step, 1448
			reset.Src, reset.Dst, reset.SrcPort, reset.DstPort, reset.Flags = p.Dst, p.Src, p.DstPort, p.SrcPort, packet.RST
			packets = append(packets, p, reset)
		}
		if rows := rowsWith(packets, TargetWidth, tLane+int(TCP)); (rows > 0) != stray {
			t.Errorf("sequence numbers %d apart give %d rows", step, rows)
		}
	}
}
