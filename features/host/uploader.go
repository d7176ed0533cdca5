package host

import (
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/features/flow"
	"github.com/hark/hark/features/packet"
)

const (
	// History is how long a device is watched before its uploads are judged.
	History = 10 * time.Minute
	// leastUpload is the bytes in about an hour below which nothing is judged.
	leastUpload = 4 << 20
	// quietMinute is what a device may send in a minute whatever its history.
	quietMinute = 20 << 10
	uploadStep  = 10 * time.Second
)

// uploader is what a local device sends out, on connections that it opened.
type uploader struct {
	counts fading // bytes; good are those of an exchange in which about as much came back
	novel  fading // bytes; good are those to a network that the device has only lately begun to use
	udp    fading // bytes; good are those over UDP
	// minutes holds the latest minutes' bytes, which join usual only once they are too old to be part of an attack.
	minutes  [8]float32
	minute   int64
	usual    float32 // the busiest minute, fading over days
	networks [32]network
	met      int // networks, ever
	due      capture.Time
	surge    Extent
	surged   float64 // bytes during the surge
	heaviest packet.Addr
	port     uint16
	lead     int // of heaviest, in a majority vote over bookings
}

type network struct {
	digest         uint64
	first, last    capture.Time
	sent, received float32 // bytes
	novel          bool    // first used once the device had a history, or had been broken into
	confirmed      bool    // what goes there stays new, and never becomes history
}

// observeUpload books a flow's first bytes at once, and the rest in lots.
func (m *Monitor) observeUpload(p *packet.Packet, f *flow.Entry[note]) {
	const lot = 8 << 10
	f.Note.unbookedUpload += p.Payload
	if f.Note.unbookedUpload < lot && f.Note.traits&booked != 0 {
		return
	}
	bytes := float32(f.Note.unbookedUpload)
	f.Note.unbookedUpload, f.Note.traits = 0, f.Note.traits|booked
	e := m.uploaders.obtain(key{p.Src, uint64(Uploads)}, p)
	u := &e.state
	u.turnMinutes(int64(p.Time.Sub(e.Start) / time.Minute))
	to := u.meet(p.Dst, p.Time)
	if to.sent == 0 && to.first == p.Time {
		to.novel = p.Time.Sub(e.Start) > History/2 || m.signAgainst(p.Src) == BrokenInto
	}
	to.sent += bytes
	if !to.confirmed {
		u.minutes[u.minute%int64(len(u.minutes))] += bytes
	}
	only := func(condition bool) float32 {
		if condition {
			return bytes
		}
		return 0
	}
	u.counts.add(p.Time, bytes, only(3*f.Bytes[flow.Server] > f.Bytes[flow.Client] || 3*to.received > to.sent))
	u.novel.add(p.Time, bytes, only(to.confirmed || to.novel && p.Time.Sub(to.first) < time.Hour))
	u.udp.add(p.Time, bytes, only(p.Proto == packet.UDP))
	e.weight = uint32(p.Time.Sub(e.Start) / time.Minute)

	if u.counts.acts[1] < 4*(u.usual+quietMinute) {
		u.surge, u.surged, u.lead = Extent{}, 0, 0
		return
	}
	if bytes < lot && u.counts.acts[0] < u.counts.acts[1]/12 {
		return // the device's small talk, after the surge
	}
	u.surged += float64(bytes)
	u.surge.include(p)
	switch {
	case u.lead == 0:
		u.heaviest, u.port, u.lead = p.Dst, p.DstPort, 1
	case u.heaviest == p.Dst:
		u.lead++
	default:
		u.lead--
	}
	if u.counts.acts[2] >= leastUpload && (p.Time.Sub(e.Start) >= History || m.signAgainst(p.Src) == BrokenInto) {
		m.uploaders.touch(e)
	}
}

// downloadLot is how many packets of a download one stands for.
const downloadLot = 128

// observeDownload takes one packet in downloadLot. A speed test or a sync fetches about as much as it sends, on other connections.
// Where the server goes unheard, the client's acknowledgements tell how much it has fetched.
func (m *Monitor) observeDownload(p *packet.Packet, f *flow.Entry[note], from flow.Side) {
	switch e := m.uploaders.find(key{f.Client, uint64(Uploads)}); {
	case e == nil:
	case from == flow.Server && p.Payload > 0:
		e.state.meet(f.Server, p.Time).received += downloadLot * float32(p.Payload)
	case f.Packets[flow.Server] == 0 && p.Flags == packet.ACK:
		to := e.state.meet(f.Server, p.Time)
		to.received = max(to.received, float32(int32(p.Ack-f.Note.ack)))
	}
}

// Sign is what makes a device's unusual upload more than a first backup.
type Sign uint8

// The signs.
const (
	NoSign     Sign = iota
	OnePeer         // it had only ever sent to one network
	Attacker        // it has been convicted itself
	BrokenInto      // a guesser has logged in to it
)

// suspect notes a sign against a local device, and keeps the gravest.
func (m *Monitor) suspect(addr packet.Addr, sign Sign, now capture.Time) {
	if m.private(addr) {
		e := m.suspects.obtain(key{addr: addr}, &packet.Packet{Time: now, Number: m.number})
		e.state = max(e.state, sign)
	}
}

func (m *Monitor) signAgainst(addr packet.Addr) Sign {
	if e := m.suspects.find(key{addr: addr}); e != nil {
		return e.state
	}
	return NoSign
}

func (u *uploader) turnMinutes(to int64) {
	const keptPerMinute = 0.99984 // half in three days
	for ; u.minute < to; u.minute++ {
		oldest := &u.minutes[(u.minute+1)%int64(len(u.minutes))]
		u.usual, *oldest = max(u.usual*keptPerMinute, *oldest), 0
	}
}

// meet returns the network of an address, among the last few that the device has used.
func (u *uploader) meet(addr packet.Addr, now capture.Time) *network {
	digest, stalest := addr.Subnet().Digest(), &u.networks[0]
	for i := range u.networks {
		n := &u.networks[i]
		if n.digest == digest {
			n.last = now
			return n
		}
		if n.last < stalest.last {
			stalest = n
		}
	}
	*stalest = network{digest: digest, first: now, last: now}
	u.met++
	return stalest
}

func (m *Monitor) reviewUploader(e *entry[uploader], now capture.Time, last bool) (again bool) {
	u := &e.state
	if u.surge.First == 0 {
		return false
	}
	if now < u.due && !last {
		return true
	}
	u.due = now.Add(uploadStep)
	row := m.newSource(e.key, u.surge, &u.counts, 64<<10, now)
	row.Usual = float64(u.usual) / 60
	row.Rate = u.surged / max(u.surge.End.Sub(u.surge.Start), time.Second).Seconds()
	row.Acts = u.surged
	row.Host, row.Port, row.Hosts = Commonest[packet.Addr]{u.heaviest, 1}, Commonest[uint16]{u.port, 1}, u.met
	f := &row.Features
	f[sUploads], f[sTargets] = 1, magnitude(min(u.met, 2*len(u.networks)))
	f[sSurge] = magnitude(min(u.counts.acts[1]/(u.usual+quietMinute), 300))
	f[sNovelty], f[sUDP] = u.novel.goodShare(time.Minute), u.udp.goodShare(time.Minute)
	row.Novel = f[sNovelty] > 0.5 && row.Good < 0.5
	row.Sign = m.signAgainst(row.Addr)
	if u.met <= 2 { // with the upload's
		row.Sign = max(row.Sign, OnePeer)
	}
	if row.Sign != NoSign {
		f[sSigns] = 1
	}
	return false
}
