package model

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"strings"
	"testing"

	"github.com/hark/hark/capture/unpack"
	"github.com/hark/hark/detect/learn"
	"github.com/hark/hark/detect/learn/model/prepare"
)

// lineModel tells its classes apart by the column "rate" alone, ten units to a class.
func lineModel(t testing.TB, method string, classes ...string) *Model {
	m := &Model{Card: Card{Labels: Labels{Classes: classes}, Settings: Settings{Method: method, K: 3, Epochs: 1},
		Inputs: prepare.Plan{{Name: "size", Deviation: 1}, {Name: "Rate", Deviation: 10}}}}
	var d learn.Dataset
	for i := range 10 * len(classes) {
		d.Add([]float32{0, float32(i) / 10}, i/10)
	}
	var err error
	if m.Classifier, err = m.Settings.Fit(context.Background(), d, learn.Dataset{}, 1, nil); err != nil {
		t.Fatal(err)
	}
	return m
}

func unpacked(t testing.TB, file File) []byte {
	var packed bytes.Buffer
	if err := file.Write(&packed); err != nil {
		t.Fatal(err)
	}
	reader, err := unpack.Reader(&packed)
	if err != nil {
		t.Fatal(err)
	}
	plain, _ := io.ReadAll(reader)
	return plain
}

func TestAnyDamageIsFound(t *testing.T) {
	whole := unpacked(t, File{lineModel(t, KNN, "a", "b"), lineModel(t, SVM, "a", "b")})
	if file, err := Decode(whole); err != nil || len(file) != 2 {
		t.Fatal(file, err)
	}
	for at := len(magic + version); at < len(whole); at += 7 {
		flipped := bytes.Clone(whole)
		flipped[at] ^= 1
		for _, stored := range [][]byte{flipped, whole[:at]} {
			if _, err := Decode(stored); !errors.Is(err, learn.ErrDamaged) {
				t.Fatalf("damage at byte %d: %v", at, err)
			}
		}
	}
	for want, stored := range map[string][]byte{"not a hark model": []byte("a,b\n1,2\n"), `format "2"`: bytes.Replace(whole, []byte("1"), []byte("2"), 1)} {
		if _, err := Decode(stored); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// FuzzBody goes behind the checksum, which would stop nearly every input.
func FuzzBody(f *testing.F) {
	for _, method := range []string{LSH, KNN, Bayes, SVM, "ann"} {
		whole := unpacked(f, File{lineModel(f, method, "normal", "b")})
		f.Add(whole[len(magic+version)+4 : len(whole)-4])
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		file, _ := decodeBody(body)
		for _, m := range file {
			if scorer, err := testSlot.Bind(m); err == nil {
				if class, _ := scorer.Score([]float64{1, math.NaN(), -1e300}); class < 0 || class > len(testSlot.Classes) {
					t.Errorf("class %d", class)
				}
			}
		}
	})
}

var testSlot = Slot{Detector: "ddos", Features: []string{"rate", "unused", "size"}, Classes: []string{"clear", "syn", "udp"}}

func TestScorerSpeaksInTheSlotsOrder(t *testing.T) {
	for _, c := range []struct {
		classes []string
		rate    float64
		want    int
	}{{[]string{"Normal", "UDP", "syn"}, 15, 2}, {[]string{"Normal", "UDP", "syn"}, 25, 1}, {[]string{"0", "1"}, 5, 0}, {[]string{Benign, Attack}, 15, 3}} {
		scorer, err := testSlot.Bind(lineModel(t, KNN, c.classes...))
		if err != nil {
			t.Fatal(err)
		}
		row := []float64{c.rate, 1e9, math.NaN()}
		class, probabilities := scorer.Score(row)
		if agree, of := scorer.Vote(); class != c.want || probabilities[class] < 0.9 || agree != 3 || of != 3 {
			t.Errorf("%v: class %d, %v, %d of %d", c, class, probabilities, agree, of)
		}
	}
}

func TestBindRefusesWhatTheDetectorCannotUse(t *testing.T) {
	foreign := lineModel(t, Bayes, "clear", "syn")
	foreign.Inputs[0].Name = "ttl"
	for want, m := range map[string]*Model{`column "ttl"`: foreign, `class "worm"`: lineModel(t, Bayes, "clear", "syn", "worm"), `no class "clear"`: lineModel(t, Bayes, "syn", "udp")} {
		if _, err := testSlot.Bind(m); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func BenchmarkScorer(b *testing.B) {
	scorer, _ := testSlot.Bind(lineModel(b, LSH, "clear", "syn"))
	row := []float64{3, 0, 0}
	b.ReportAllocs()
	for b.Loop() {
		scorer.Score(row)
		scorer.Vote()
	}
}
