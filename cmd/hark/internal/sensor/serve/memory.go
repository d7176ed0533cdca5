package serve

import (
	"errors"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/hark/hark/cmd/hark/internal/sensor/statefile"
	"github.com/hark/hark/features/host"
)

// maxMemory is many times the largest stored memory, in bytes. Another file of that name may be a whole machine's.
const maxMemory = 64 << 20

func readMemory(in io.Reader) (*host.Memory, error) {
	stored, err := io.ReadAll(io.LimitReader(in, maxMemory))
	if err != nil {
		return nil, err
	}
	return host.DecodeMemory(stored)
}

// keepMemory gives the engine what an earlier run learned to be ordinary, and saves what this one learns.
func (s *sensor) keepMemory() {
	file := statefile.File[*host.Memory]{Path: filepath.Join(s.folder.path, "memory"), Read: readMemory}
	failing := s.trouble("the memory of what is ordinary cannot be saved")
	earlier, err := file.Load()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		failing(err)
	}
	s.Engine.Net.Memory = earlier
	// The analysis never waits for the disk: a newer memory replaces one that is yet to be saved.
	latest, saved := make(chan *host.Memory, 1), make(chan struct{})
	s.Engine.Net.OnMemory = func(memory *host.Memory) {
		select {
		case <-latest:
		default:
		}
		latest <- memory
	}
	go func() {
		defer close(saved)
		for memory := range latest {
			if err := file.Save(memory); err != nil {
				failing(err)
			}
		}
	}()
	s.atEnd(func() {
		close(latest)
		<-saved
	})
}
