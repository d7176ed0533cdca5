package live

import (
	"testing"
	"time"
)

func TestGatheringSparesLightTrafficAndMostOfTheRing(t *testing.T) {
	for _, c := range []struct {
		bytes      int64
		span, want time.Duration
	}{
		{2000, blockTimeout, 0},                                          // each block leaves by its age, and a wait would only add a waking
		{blockSize, time.Since(time.Time{}), 0},                          // the first wait
		{blockSize, 2 * time.Millisecond, maxGather},                     // 0.5 Gb/s
		{blockSize, 100 * time.Microsecond, 3200 * time.Microsecond},     // 10 Gb/s fill a quarter of the ring in 3.2 ms
		{blockSize * blockCount, time.Second / 50, 5 * time.Millisecond}, // the whole ring in 20 ms
	} {
		if got := gatherFor(c.bytes, c.span); (got - c.want).Abs() > time.Microsecond {
			t.Errorf("after %d bytes in %v: %v, want %v", c.bytes, c.span, got, c.want)
		}
	}
}
