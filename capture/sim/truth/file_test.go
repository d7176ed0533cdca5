package truth

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

func TestWrittenAndTypedLabelsAgree(t *testing.T) {
	want := []Label{{Detector: "ddos", Kind: "syn-flood", Victim: "10.0.0.5", Start: 1748872830.5e9, End: 1748872840e9}}
	var written bytes.Buffer
	if err := Write(&written, want); err != nil {
		t.Fatal(err)
	}
	for _, text := range []string{
		written.String(),
		"Known attacks\r\n\r\nStart;End;Detector;Kind;Victim\r\n1748872830,5;2025-06-02 14:00:40;DDoS;SYN-flood;10.0.0.5\r\n",
	} {
		if got, err := read(strings.NewReader(text)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
	if _, err := read(strings.NewReader("detector,kind,start,end\nddos,syn-flood,9,3\n")); err == nil || !strings.Contains(err.Error(), "line 2") {
		t.Errorf("a reversed span gave %v", err)
	}
}
