package eve

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"

	"github.com/hark/hark/cmd/hark/internal/export/evidence"
	"github.com/hark/hark/detect"
	"github.com/hark/hark/detect/engine"
	"github.com/hark/hark/detect/registry"
	"github.com/hark/hark/features/packet"
	"github.com/hark/hark/tui/inert"
)

type alert struct {
	Action      string              `json:"action"`
	GID         int                 `json:"gid"`
	SignatureID int                 `json:"signature_id"`
	Rev         int                 `json:"rev"`
	Signature   string              `json:"signature"`
	Category    string              `json:"category"`
	Severity    int                 `json:"severity"`
	Metadata    map[string][]string `json:"metadata"`
}

// Witness is one of an attack's latest packets, whose addresses and ports its alert gives. It is nil where
// the attack is not over IP, or none is at hand.
func Witness(incident *detect.Incident, recent *evidence.Recent) *packet.Packet {
	if attack, overIP := evidence.AttackOf(incident); overIP {
		if sample := recent.Sample(&attack, 1); len(sample) > 0 {
			return &sample[0]
		}
	}
	return nil
}

// AttachAlerts writes an alert for each of an engine's incidents as it closes, when its kind is settled.
func AttachAlerts(config *engine.Config, out io.Writer, disguised bool) {
	var recent evidence.Recent
	witnesses := map[int64]*packet.Packet{}
	config.Also(engine.Config{
		OnRun: func(run *detect.Run) { recent.Observe(run.Packets) },
		OnIncident: func(incident detect.Incident) {
			witness := witnesses[incident.ID]
			if attack, _ := evidence.AttackOf(&incident); witness == nil || !attack.Fits(witness) {
				witness = Witness(&incident, &recent)
			}
			witnesses[incident.ID] = witness
			if !incident.Open {
				delete(witnesses, incident.ID)
				_, _ = out.Write(Alert(&incident, witness, disguised, false)) // the writer keeps its error
			}
		},
	})
}

// Alert returns an incident's alert record, with its newline. A disguised one holds no host or domain names.
// Blocked says that a firewall rule is in force for it.
func Alert(incident *detect.Incident, witness *packet.Packet, disguised, blocked bool) []byte {
	out := appendWord(new(clock).append([]byte{'{'}, "timestamp", incident.Detected), "event_type", "alert")
	number := incident.Records.First
	if p := witness; p != nil {
		out, number = (&tuple{p.Src.IP(), p.Dst.IP(), p.SrcPort, p.DstPort, p.Proto}).append(out), p.Number
	} else if attack, overIP := evidence.AttackOf(incident); overIP {
		out = appendParties(out, &attack)
	}
	if number != 0 {
		out = appendNumber(out, "pcap_cnt", number)
	}
	kind, action := registry.KindOf(incident), "allowed"
	if blocked {
		action = "blocked"
	}
	body, _ := json.Marshal(alert{ // strings and integers cannot fail
		Action: action, GID: 1, Rev: 1, Signature: "hark " + incident.Detector + " " + incident.Kind,
		SignatureID: kind.Signature, Category: kind.Category.Name, Severity: kind.Category.Severity, Metadata: metadata(incident, disguised),
	})
	return append(append(appendKey(out, "alert"), inert.JSON(body)...), '}', '\n')
}

func appendParties(out []byte, attack *evidence.Attack) []byte {
	if len(attack.Sources) > 0 {
		out = appendAddress(out, "src_ip", attack.Sources[0])
	}
	if attack.Victim.IsValid() {
		out = appendAddress(out, "dest_ip", attack.Victim.Addr())
	}
	return out
}

// metadata holds what EVE has no key for.
func metadata(incident *detect.Incident, disguised bool) map[string][]string {
	fields := map[string][]string{
		"hark_id": {strconv.FormatInt(incident.ID, 10)}, "hark_detector": {incident.Detector}, "hark_kind": {incident.Kind},
		"hark_start": {incident.Start.String()}, "hark_score": {fmt.Sprintf("%.2f", incident.Score)}, "hark_reason": {incident.Reason},
	}
	if disguised {
		fields["hark_reason"] = []string{detect.WithoutNames(incident.Reason)}
	}
	if incident.Victim.Type != detect.NoVictim {
		fields["hark_victim"] = []string{incident.Victim.String()}
	}
	if incident.Spoofed > 0 {
		fields["hark_spoofed"] = []string{strconv.FormatUint(incident.Spoofed, 10)}
	} else if len(incident.Sources) > 0 {
		fields["hark_sources"] = incident.Sources
	}
	return fields
}
