package devices

import (
	"cmp"
	"hash/crc32"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/hark/hark/features/flow"
	"github.com/hark/hark/features/packet"
)

const (
	// A tally has so many buckets of so many slots.
	tallyBuckets, tallySlots = 1024, 8
	// topRows is the length of each list in a Summary.
	topRows = 10
)

// tally sums weights by key, in fixed memory. A new key in a full bucket replaces the lightest there.
type tally[Key comparable] struct {
	buckets *[tallyBuckets]bucket[Key]
	evicted uint64
}

type bucket[Key comparable] struct {
	tags    [tallySlots]uint16 // of the keys' digests, which spare most comparisons
	weights [tallySlots]uint64 // 0 in an empty slot
	keys    [tallySlots]Key
}

func (t *tally[Key]) add(key Key, digest, weight uint64) {
	if t.buckets == nil {
		t.buckets = new([tallyBuckets]bucket[Key])
	}
	b, tag, lightest := &t.buckets[digest%tallyBuckets], uint16(digest/tallyBuckets), 0
	for i := range tallySlots {
		if b.tags[i] == tag && b.keys[i] == key {
			b.weights[i] += weight
			return
		}
		if b.weights[i] < b.weights[lightest] {
			lightest = i
		}
	}
	if b.weights[lightest] > 0 {
		t.evicted++
	}
	b.tags[lightest], b.weights[lightest], b.keys[lightest] = tag, weight, key
}

// all yields the keys with their weights.
func (t *tally[Key]) all(yield func(Key, uint64) bool) {
	for at := 0; t.buckets != nil && at < tallyBuckets; at++ {
		for i, weight := range t.buckets[at].weights {
			if weight > 0 && !yield(t.buckets[at].keys[i], weight) {
				return
			}
		}
	}
}

// paddedName is a name followed by zeros.
type paddedName [longestName]byte

// census counts what the input holds.
type census struct {
	protocols     [256]Traffic
	conversations tally[[2]packet.Addr]
	services      tally[Service]
	names         tally[paddedName]
	flows, brief  uint64
}

func (c *census) countFlow(f *flow.Flow) {
	packets, bytes := f.Packets[flow.Client]+f.Packets[flow.Server], f.Bytes[flow.Client]+f.Bytes[flow.Server]
	c.protocols[f.Proto].add(packets, bytes)
	c.flows++
	if !f.Established && f.Packets[flow.Client] < leastPackets && f.Packets[flow.Server] < leastPackets {
		c.brief++ // as most of a flood or a scan is
		return
	}
	pair := [2]packet.Addr{f.Client, f.Server}
	if f.Server.Hi < f.Client.Hi || f.Server.Hi == f.Client.Hi && f.Server.Lo < f.Client.Lo {
		pair = [2]packet.Addr{f.Server, f.Client}
	}
	c.conversations.add(pair, f.Client.Digest()+f.Server.Digest(), bytes)
	if hasPorts(f) {
		c.services.add(Service{f.Proto, f.ServerPort}, uint64(f.ServerPort)+uint64(f.Proto), bytes)
	}
}

func (c *census) countName(name []byte) {
	var key paddedName
	copy(key[:], name)
	c.names.add(key, uint64(crc32.Checksum(name, castagnoli)), 1)
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Row is a line of a summary. Its name is as captured, so not yet safe to print.
type Row struct {
	Name  string `json:"name"`
	Bytes uint64 `json:"bytes,omitempty"`
	// Count is the times that a name was asked for, or the devices of a network.
	Count uint64 `json:"count,omitempty"`
}

// Ranking is the greatest few of Total rows. AtLeast says that more were heard than could be counted.
type Ranking struct {
	Total   int   `json:"total"`
	AtLeast bool  `json:"at_least,omitempty"`
	Top     []Row `json:"top"`
}

// Summary says what an input holds. Hosts, conversations and services leave out the flows that are only
// Attempts: a packet or two each way, and no connection.
type Summary struct {
	Devices       int     `json:"devices"`
	Flows         uint64  `json:"flows"`
	Attempts      uint64  `json:"attempts"`
	Hosts         Ranking `json:"hosts"`
	Conversations Ranking `json:"conversations"`
	Protocols     Ranking `json:"protocols"`
	Services      Ranking `json:"services"`
	Names         Ranking `json:"names"`
	Networks      Ranking `json:"networks"`
}

func rank[Key comparable](weights iter.Seq2[Key, uint64], evicted uint64, row func(Key, uint64) Row) Ranking {
	// Only the rows that may reach the top are spelled.
	var greatest [topRows]uint64 // the least first
	total := 0
	for _, weight := range weights {
		total++
		if weight > greatest[0] {
			greatest[0] = weight
			slices.Sort(greatest[:])
		}
	}
	rows := []Row{}
	for key, weight := range weights {
		if weight >= greatest[0] {
			rows = append(rows, row(key, weight))
		}
	}
	slices.SortFunc(rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(b.Bytes+b.Count, a.Bytes+a.Count), cmp.Compare(a.Name, b.Name))
	})
	return Ranking{Total: total, AtLeast: evicted > 0, Top: slices.Clone(rows[:min(len(rows), topRows)])}
}

// Final is the list once every flow has ended, with the summary.
func (v *Inventory) Final() *List {
	list, c := v.List(slices.Values([]*flow.Flow(nil))), &v.census
	hosts, protocols := map[packet.Addr]uint64{}, map[packet.Proto]uint64{}
	for pair, bytes := range c.conversations.all {
		for _, addr := range slices.Compact(pair[:]) {
			if !addr.Multicast() {
				hosts[addr] += bytes
			}
		}
	}
	for proto, traffic := range c.protocols {
		if traffic.Packets > 0 {
			protocols[packet.Proto(proto)] = traffic.Bytes
		}
	}
	counted := func(name string, count uint64) Row { return Row{Name: name, Count: count} }
	list.Summary = &Summary{
		Devices: len(list.Devices), Flows: c.flows, Attempts: c.brief,
		Hosts: rank(maps.All(hosts), c.conversations.evicted, func(addr packet.Addr, bytes uint64) Row {
			if name := v.nameOf(addr); name != "" {
				return Row{Name: addr.String() + " (" + name + ")", Bytes: bytes}
			}
			return Row{Name: addr.String(), Bytes: bytes}
		}),
		Conversations: rank(c.conversations.all, c.conversations.evicted, func(pair [2]packet.Addr, bytes uint64) Row {
			return Row{Name: pair[0].String() + " and " + pair[1].String(), Bytes: bytes}
		}),
		Protocols: rank(maps.All(protocols), 0, func(proto packet.Proto, bytes uint64) Row { return Row{Name: proto.String(), Bytes: bytes} }),
		Services:  rank(c.services.all, c.services.evicted, func(s Service, bytes uint64) Row { return Row{Name: s.String(), Bytes: bytes} }),
		Names: rank(c.names.all, c.names.evicted, func(name paddedName, count uint64) Row {
			return counted(strings.TrimRight(string(name[:]), "\x00"), count)
		}),
		Networks: rank(maps.All(v.networks(list.Devices)), 0, counted),
	}
	return list
}

// networks counts the devices of each wireless network and of each IPv4 /24.
func (v *Inventory) networks(devices []Device) map[string]uint64 {
	members := map[string]uint64{}
	for i := range devices {
		d := &devices[i]
		if d.Network != 0 && !d.Network.Group() {
			name := d.Network.String()
			if ap := v.byMAC[d.Network]; ap != nil && ap.SSID != "" {
				name = ap.SSID
			}
			members[strings.TrimSuffix(name+" on "+d.Channel.String(), " on unknown channel")]++
		}
		if at := slices.IndexFunc(d.Addrs[:], packet.Addr.Is4); at >= 0 {
			members[d.Addrs[at].Subnet().String()+"/24"]++
		}
	}
	return members
}
