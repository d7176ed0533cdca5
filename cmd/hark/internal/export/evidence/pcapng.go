package evidence

import (
	"bufio"
	"fmt"
	"io"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/capture/pcap"
	"github.com/hark/hark/tui/inert"
)

// writePackets puts the summary in the file's comment, and the reason on the first packet of the incident itself,
// where Wireshark's packet list shows it.
func (e *Export) writePackets(out io.Writer) (count int, err error) {
	buffered := bufio.NewWriter(out)
	file := pcap.NewNGWriter(buffered, e.summary())
	stripper, begun := stripper{disguise: e.Disguise, preferIP: e.Incident.Scope.Host.IsValid()}, e.Selection != ""
	for item, err := range e.Items {
		if err != nil {
			return count, err
		}
		e.surveyed = e.surveyed || item.Kind == capture.KindSurvey
		if item.Kind != capture.KindPacket || e.Disguise != nil && !stripper.strip(&item.Record) {
			continue
		}
		comment := ""
		if !begun && item.Time >= e.Incident.Start {
			comment, begun = e.onsetComment(item.Number), true
		}
		if err := file.Write(&item.Record, item.Number, comment); err != nil {
			return count, err
		}
		count++
	}
	if count == 0 {
		return 0, fmt.Errorf("incident %d: none of its packets can be read well enough to anonymize", e.Incident.ID)
	}
	return count, buffered.Flush()
}

func (e *Export) onsetComment(number uint64) string {
	comment := fmt.Sprintf("Onset of %s %s, at record %d of the input.", e.Incident.Detector, e.Incident.Kind, number)
	if e.Disguise == nil {
		comment += " " + e.Incident.Reason
	}
	return inert.Text(comment)
}
