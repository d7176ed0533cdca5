package delimited

import (
	"errors"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestPlainNumbersRoundAsStrconvDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`-?[0-9]{1,18}(\.[0-9]{0,18})?`).Draw(t, "text")
		want, _ := strconv.ParseFloat(text, 64)
		if got, kind := new(Reader).Parse([]byte(text)); got != want || kind != Number {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestWordsAreNotNumbers(t *testing.T) {
	for _, text := range []string{"1_000", "12 dBm", "1.2.3", "10.0.0.1", "80,443,8080", "1 2", ".", "()", "+", "in", "2024-01-31", "12:30", "\u00a0"} {
		if value, kind := new(Reader).Parse([]byte(text)); kind == Number {
			t.Errorf("%q is read as %v", text, value)
		}
	}
}

func TestFindIgnoresSpelling(t *testing.T) {
	names := []string{"Flow Bytes/s", "src_port", "SRC_PORT"}
	for name, want := range map[string]int{" flow_bytes/S": 0, "Src Port": 1, "SRC_PORT": 2, "port": -1} {
		if got := Find(names, name); got != want {
			t.Errorf("%q: got %d, want %d", name, got, want)
		}
	}
}

func TestTimes(t *testing.T) {
	want := time.Date(2019, 4, 25, 17, 33, 0, 0, time.UTC)
	for _, text := range []string{"2019-04-25T17:33:00Z", "2019-04-25 23:03:00+05:30", "2019-04-25 18:33:00.000+0100", "25-Apr-19 17:33:00",
		"25/04/2019 17:33", "4/25/2019 5:33:00 pm", "25.04.2019 17:33:00", "2019/04/25 17:33", "25 April 2019 17:33", "Apr 25, 2019 17:33:00 UTC"} {
		if got, err := new(Times).Parse(text); !got.Equal(want) {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	if got, err := new(Times).Parse("8:59:02"); got.Unix() != 8*3600+59*60+2 {
		t.Errorf("a time of day: got %v, %v", got, err)
	}
	for _, count := range []float64{1556213580, 1556213580e3, 1556213580e6, 1556213580e9} {
		if got := Epoch(count); !got.Equal(want) {
			t.Errorf("%v: got %v", count, got)
		}
	}
}

func TestDayAndMonthAreNotGuessed(t *testing.T) {
	for telling, month := range map[string]time.Month{"31/01/2024": time.February, "01/31/2024": time.January} {
		var times Times
		if _, err := times.Parse("01/02/2024"); !errors.Is(err, ErrDayOrMonth) {
			t.Errorf("got %v", err)
		}
		if _, err := times.Parse(telling); err != nil {
			t.Fatal(err)
		}
		if got, err := times.Parse("01/02/2024"); err != nil || got.Month() != month {
			t.Errorf("after %s: got %v, %v", telling, got, err)
		}
	}
}

func FuzzTimes(f *testing.F) {
	f.Add("13/1/2024 3:04 PM", "1/2/2024")
	f.Add("2024-03-25T10:00:00.5+01:00", "25 Mar 2024")
	f.Fuzz(func(t *testing.T, first, second string) {
		var times Times
		for _, text := range []string{first, second} {
			if moment, err := times.Parse(text); err == nil {
				if again, err := times.Parse(text); err != nil || !again.Equal(moment) {
					t.Errorf("%q is %v and then %v, %v", text, moment, again, err)
				}
			}
		}
	})
}
