//go:build !linux

package live

import (
	"fmt"

	"github.com/hark/hark/capture"
)

// Interface fails: only Linux has AF_PACKET.
func Interface(name string) (capture.Source, error) {
	return nil, fmt.Errorf("capturing on an interface needs Linux; pipe it in:\n  tcpdump -i %s -U -w - | hark watch -", name)
}
