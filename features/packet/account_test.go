package packet

import (
	"encoding/binary"
	"hash/crc32"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hark/hark/capture"
)

func take(record capture.Record) (rows Rows, account Account) {
	record.Length = max(record.Length, uint32(len(record.Data)))
	var entries [1]Entry
	new(Decoder).Take(&rows, entries[:], []capture.Record{record}, 1)
	account.Add(entries[:]...)
	return rows, account
}

func TestEachRecordHasOneOutcome(t *testing.T) {
	const radiotap, addresses = "0000 0800 00000000", "020000000001 020000000002 020000000001 0000"
	const deauth, avs = "c000 0000" + addresses + "0700", "80211001 00000040"
	for name, test := range map[string]struct {
		link   capture.Link
		hex    string
		length uint32
		radio  bool
		want   Outcome
	}{
		"radiotap in SLL":   {capture.LinkSLL, "0003 0323 0000 0000000000000000 0004" + radiotap + deauth, 0, true, FrameOnly},
		"radiotap in SLL2":  {capture.LinkSLL2, "0004 0000 00000005 0323 03 00 0000000000000000" + radiotap + deauth, 0, true, FrameOnly},
		"AVS":               {capture.LinkAVS, avs + strings.Repeat("00", 56) + deauth, 0, true, FrameOnly},
		"WPA":               {capture.LinkRadiotap, radiotap + "0841 0000" + addresses + "0011223344556677", 0, true, BodyEncrypted},
		"a cut body":        {capture.LinkRadiotap, radiotap + "0801 0000" + addresses + "aaaa", 200, true, BodyCut},
		"a cut header":      {capture.LinkRadiotap, radiotap + "0801 0000 0200", 200, true, Cut},
		"bad FCS":           {capture.LinkRadiotap, "0000 0900 02000000 40" + deauth, 0, true, Damaged},
		"no PSDU":           {capture.LinkRadiotap, "0000 0900 00000004 01", 0, true, NoPacket},
		"bad radiotap":      {capture.LinkRadiotap, "0100 0800 00000000", 0, true, Malformed},
		"Bluetooth LE":      {256, "00", 0, false, UnreadLink},
		"Bluetooth in PPI":  {capture.LinkPPI, "0000 0800 fb000000 00", 0, false, UnreadLink},
		"LLDP in PPI":       {capture.LinkPPI, "0000 0800 01000000 020000000001 020000000002 88cc 0000000000000000", 0, false, NotIP},
		"spanning tree":     {capture.LinkEthernet, "020000000001 020000000002 0007 424203 00000080", 0, false, NotIP},
		"MACsec":            {capture.LinkEthernet, "020000000001 020000000002 88e5 0c00000000000000", 0, false, Encrypted},
		"batman-adv":        {capture.LinkEthernet, "020000000001 020000000002 4305 0000000000000000", 0, false, UnknownProtocol},
		"half an IP header": {capture.LinkRaw, "45000028", 0, false, Malformed},
	} {
		var want Account
		if test.radio {
			want.Radio[test.want]++
		} else {
			want.Other[test.want]++
		}
		if _, got := take(capture.Record{Link: test.link, Data: fromHex(test.hex), Length: test.length}); got != want {
			t.Errorf("%s: %v, want %v", name, got, want)
		}
	}
}

func TestACutTunnelIsNeverTakenForItsOuterPacket(t *testing.T) {
	const tunnelShows = 20 + 8 + 4 // IP, UDP and the start of the tunnel's header
	for name, record := range wrapped() {
		whole := record.Data
		for snap := tunnelShows; snap < len(whole); snap++ {
			record.Data, record.Length = whole[:snap], uint32(len(whole))
			rows, account := take(record)
			if inner := len(rows.Packets) == 1 && rows.Packets[0].Dst == innerPacket.Dst; inner == (account.Other[Cut] == 1) {
				t.Errorf("%s cut to %d: %v, %+v", name, snap, account.Other, rows.Packets)
			}
		}
	}
}

func TestWPANTapGivesRatePageAndLongFCS(t *testing.T) {
	header := fromHex("0000 1c00 0000 0100 02000000 0200 0400 a0860100 0300 0300 0000 02 00")
	frame := fromHex("6188 2a 3412 0100 0200 cafe")
	for wrong := range uint32(2) {
		data := binary.LittleEndian.AppendUint32(slices.Concat(header, frame), crc32.ChecksumIEEE(frame)+wrong)
		rows, _ := take(capture.Record{Link: capture.LinkWPANTap, Data: data})
		if f := rows.Frames[0]; f.MHz != 868 || f.Rate != 0.1 || f.Airtime != (15+6)*80 || f.Has(BadFCS) != (wrong == 1) {
			t.Errorf("%+v", f)
		}
	}
}

// FuzzShortCut holds decodePlain against the decoder that it spares.
func FuzzShortCut(f *testing.F) {
	for _, record := range wrapped() {
		f.Add(record.Data)
	}
	f.Add(onEthernet("0800", inUDP(53, "0001 0100 0001 0000 0000 0000 0161 0162 00 0001 0001", nil)))
	f.Add(onEthernet("0800", append(inUDP(9, "", nil), make([]byte, 18)...)))
	f.Add(onEthernet("0800", inUDP(4789, "08000000 00000100", innerFrame)))
	f.Fuzz(func(t *testing.T, frame []byte) {
		for size := range min(len(frame), 400) + 1 {
			record := capture.Record{Link: capture.LinkEthernet, Data: frame[:size], Length: uint32(len(frame))}
			got, want := Rows{Packets: make([]Packet, 0, 1)}, Rows{}
			if !got.decodePlain(&record, 1) {
				if len(got.Packets) > 0 || got.Count() != (DetailCount{}) {
					t.Fatalf("%d bytes leave rows behind", size)
				}
				continue
			}
			if entry := new(Decoder).take(&want, &record, 1); entry != Entry(Judged) || !slices.Equal(got.Packets, want.Packets) || !reflect.DeepEqual(got.Details, want.Details) {
				t.Fatalf("%d bytes give %+v, want %+v", size, got, want)
			}
		}
	})
}
