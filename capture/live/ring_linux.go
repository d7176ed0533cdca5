package live

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/gopacket/gopacket"
	"github.com/gopacket/gopacket/afpacket"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"github.com/hark/hark/capture"
)

const (
	// The ring is 16 MiB, all resident. The kernel hands over a block when it is full or blockTimeout old, however
	// empty, so light traffic lasts blockCount × blockTimeout, or 6.4 s. A block must hold an offloaded 64 KiB packet.
	blockSize    = 128 << 10
	blockCount   = 128
	blockTimeout = 50 * time.Millisecond
	// Each wait wakes the Go runtime's monitor many times, so an idle sensor waits long.
	pollTimeout = 200 * time.Millisecond
	// Busy traffic collects for maxGather, or until it fills a quarter of the ring. A sudden 5 Gb/s fills it all in that time.
	maxGather = 25 * time.Millisecond
	// frameHeader is about the bytes that the kernel puts before each packet.
	frameHeader = 88
)

// ring is an open AF_PACKET socket.
type ring struct {
	*afpacket.TPacket
	link   capture.Link
	drops  uint // reported so far
	device device
	// polls is the library's count of waits, waited the time of the last, and filled the ring's bytes read since.
	polls  int64
	waited time.Time
	filled int64
}

// next returns a packet that is valid until the next call.
func (r *ring) next() ([]byte, gopacket.CaptureInfo, error) {
	data, info, err := r.ZeroCopyReadPacketData()
	r.filled += int64(len(data)) + frameHeader
	if stats, _ := r.Stats(); stats.Polls != r.polls {
		now := time.Now()
		time.Sleep(gatherFor(r.filled, now.Sub(r.waited)))
		r.polls, r.waited, r.filled = stats.Polls, now, 0
	}
	return data, info, err
}

// gatherFor says how long a reader that has caught up lets packets collect, given how many bytes came in the last span.
// Waking for each block, with cold caches, would cost more than its packets' analysis.
func gatherFor(bytes int64, span time.Duration) time.Duration {
	perBlock := span.Seconds() * blockSize / float64(bytes)
	if perBlock > maxGather.Seconds() {
		return 0
	}
	return min(maxGather, time.Duration(perBlock*blockCount/4*float64(time.Second)))
}

func openRing(name string) (*ring, error) {
	device, err := openDevice(name)
	if err != nil {
		return nil, fmt.Errorf("interface %s: %w", name, err)
	}
	ring, err := device.openRing()
	if err != nil {
		device.close()
	}
	return ring, err
}

func (d device) openRing() (*ring, error) {
	name := d.name
	hardware, err := d.hardwareType()
	if err != nil {
		return nil, fmt.Errorf("interface %s: %w", name, err)
	}
	link, ok := linkOf(hardware)
	if !ok {
		return nil, fmt.Errorf("interface %s: hark cannot capture on hardware type %d; pipe it in:\n  %s", name, hardware, tcpdumpLine(name))
	}
	socket, err := afpacket.NewTPacket(afpacket.OptInterface(name), afpacket.TPacketVersion3, afpacket.OptBlockSize(blockSize),
		afpacket.OptNumBlocks(blockCount), afpacket.OptBlockTimeout(blockTimeout), afpacket.OptPollTimeout(pollTimeout),
		afpacket.OptAddVLANHeader(link == capture.LinkEthernet)) // the kernel takes the outer tag out of the frame
	if errors.Is(err, os.ErrPermission) {
		return nil, privilegeError(name)
	} else if err != nil {
		return nil, fmt.Errorf("interface %s: %w", name, err)
	}
	switch hardware {
	case unix.ARPHRD_ETHER: // a mirror port's traffic is for others
		err = socket.SetPromiscuous(true)
	case unix.ARPHRD_LOOPBACK:
		err = dropOutgoing(socket)
	}
	if err != nil {
		socket.Close()
		return nil, fmt.Errorf("interface %s: %w", name, err)
	}
	return &ring{TPacket: socket, link: link, device: d}, nil
}

func (r *ring) close() {
	r.Close()
	r.device.close()
}

// dropOutgoing keeps one of the two copies that loopback shows of each packet.
func dropOutgoing(socket *afpacket.TPacket) error {
	filter, err := bpf.Assemble([]bpf.Instruction{
		bpf.LoadExtension{Num: bpf.ExtType},
		bpf.JumpIf{Cond: bpf.JumpEqual, Val: unix.PACKET_OUTGOING, SkipTrue: 1},
		bpf.RetConstant{Val: capture.MaxPacket},
		bpf.RetConstant{Val: 0},
	})
	if err != nil {
		return err
	}
	return socket.SetBPF(filter)
}

// newDrops returns how many packets the kernel has dropped since the last call.
func (r *ring) newDrops() uint32 {
	_, stats, err := r.SocketStats()
	if err != nil {
		return 0
	}
	added := stats.Drops() - r.drops
	r.drops = stats.Drops()
	return uint32(added)
}

func linkOf(hardware uint16) (capture.Link, bool) {
	switch hardware {
	case unix.ARPHRD_ETHER, unix.ARPHRD_LOOPBACK:
		return capture.LinkEthernet, true
	case unix.ARPHRD_NONE, unix.ARPHRD_RAWIP, unix.ARPHRD_PPP, unix.ARPHRD_TUNNEL, unix.ARPHRD_SIT:
		return capture.LinkRaw, true
	case unix.ARPHRD_IEEE80211:
		return capture.LinkDot11, true
	case unix.ARPHRD_IEEE80211_PRISM:
		return capture.LinkPrism, true
	case unix.ARPHRD_IEEE80211_RADIOTAP:
		return capture.LinkRadiotap, true
	case unix.ARPHRD_IEEE802154:
		return capture.LinkWPANNoFCS, true
	case unix.ARPHRD_IEEE802154_MONITOR:
		return capture.LinkWPAN, true
	default:
		return 0, false
	}
}

func privilegeError(name string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return fmt.Errorf("capturing on %s needs the CAP_NET_RAW privilege. Grant it once:\n  sudo setcap cap_net_raw+ep %s\nor let tcpdump capture:\n  %s",
		name, shellWord(self), tcpdumpLine(name))
}

func tcpdumpLine(name string) string {
	return "sudo tcpdump -i " + shellWord(name) + " -U -w - | hark watch -"
}

// shellWord quotes text for a command that the user will paste.
func shellWord(text string) string {
	if regexp.MustCompile(`^[\w./-]+$`).MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
