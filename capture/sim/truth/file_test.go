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
		"Detector,Kind,Target,Start time,Stop,Note\nddos,SYN\u00a0flood,10.0.0.5,1748872830.5,1748872840,by hand\n",
	} {
		if got, err := read(strings.NewReader(text)); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q gave %v, %v", text, got, err)
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"detector,kind,start,end\nddos,syn-flood,9,3\n":      "line 2",
		"detector,kind,start,duration\nddos,syn-flood,9,3\n": `unknown column "duration"`,
	} {
		if _, err := read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v", text, err)
		}
	}
}

func FuzzLabels(f *testing.F) {
	f.Add("detector,kind,victim,start,end\nddos,syn-flood,10.0.0.0/8,2025-06-02 14:00:40,1748872850\n")
	f.Add("Kind;Detector;From\nx;y;13/1/25 3:04 PM\n")
	f.Fuzz(func(t *testing.T, text string) {
		labels, _ := read(strings.NewReader(text))
		for _, label := range labels {
			if label.End < label.Start {
				t.Errorf("%+v ends before it starts", label)
			}
		}
	})
}
