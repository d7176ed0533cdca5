package live

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/gopacket/gopacket/afpacket"
	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"

	"github.com/hark/hark/capture"
)

const (
	// The ring is 10 MiB, all resident. The kernel hands over a block when it is full or blockTimeout old.
	blockSize    = 256 << 10
	blockCount   = 40
	blockTimeout = 20 * time.Millisecond
	// Each wait wakes the Go runtime's monitor many times, so an idle sensor waits long.
	pollTimeout = 200 * time.Millisecond
)

// ring is an open AF_PACKET socket.
type ring struct {
	*afpacket.TPacket
	link  capture.Link
	drops uint // reported so far
}

func openRing(name string) (*ring, error) {
	hardware, err := hardwareType(name)
	if err != nil {
		return nil, fmt.Errorf("interface %s: %w", name, err)
	}
	link, ok := linkOf(hardware)
	if !ok {
		return nil, fmt.Errorf("interface %s: hark cannot capture on hardware type %d; pipe it in:\n  %s", name, hardware, tcpdumpLine(name))
	}
	socket, err := afpacket.NewTPacket(afpacket.OptInterface(name), afpacket.TPacketVersion3, afpacket.OptBlockSize(blockSize),
		afpacket.OptNumBlocks(blockCount), afpacket.OptBlockTimeout(blockTimeout), afpacket.OptPollTimeout(pollTimeout))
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
	return &ring{TPacket: socket, link: link}, nil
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

// hardwareType returns the ARPHRD_ value of an interface that is up. It asks a socket, as /sys may
// belong to another network namespace.
func hardwareType(name string) (uint16, error) {
	request, err := unix.NewIfreq(name)
	if err != nil {
		return 0, unix.ENODEV
	}
	socket, err := unix.Socket(unix.AF_UNIX, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, err
	}
	defer unix.Close(socket)
	if err := unix.IoctlIfreq(socket, unix.SIOCGIFFLAGS, request); err != nil {
		return 0, err
	}
	if request.Uint16()&unix.IFF_UP == 0 {
		return 0, errors.New("it is down")
	}
	err = unix.IoctlIfreq(socket, unix.SIOCGIFHWADDR, request)
	return request.Uint16(), err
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
