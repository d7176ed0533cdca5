package timeline

import (
	"bytes"
	"encoding/gob"
	"io"
	"os"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/klauspost/compress/snappy"
)

const (
	pageFrames    = 64
	residentPages = 12 // of the newest, and as many again that were read back
)

// spilling keeps every frame of a replay: the pages last used in memory, and the rest in a temporary file.
// The lock is never held while a page is encoded or read.
type spilling struct {
	mutex    sync.Mutex
	pages    []*page
	resident []*page // read back, least recently used first
	file     *os.File
	size     int64
	closed   bool
}

type page struct {
	end          time.Duration
	frames       []*Frame // nil once spilled
	offset, size int64    // in the file; size is 0 until it is written
}

func (s *spilling) add(frame *Frame) error {
	s.mutex.Lock()
	if n := len(s.pages); n == 0 || len(s.pages[n-1].frames) == pageFrames {
		s.pages = append(s.pages, &page{})
	}
	last := s.pages[len(s.pages)-1]
	last.frames, last.end = append(last.frames, frame), frame.At+frame.Span
	var due *page // short replays never touch the disk
	if n := len(s.pages); len(last.frames) == 1 && n > residentPages {
		due = s.pages[n-1-residentPages]
	}
	s.mutex.Unlock()
	if due == nil {
		return nil
	}
	return s.spill(due)
}

// spill writes a full page and lets go of its frames, even where the writing fails.
func (s *spilling) spill(p *page) error {
	var plain bytes.Buffer
	err := gob.NewEncoder(&plain).Encode(p.frames)
	packed := snappy.Encode(nil, plain.Bytes()) // frames repeat much of each other
	s.mutex.Lock()
	if err == nil && s.file == nil && !s.closed {
		if s.file, err = os.CreateTemp("", "hark-timeline-"); err == nil {
			_ = os.Remove(s.file.Name()) // so that a kill leaves nothing; Windows refuses, and close does it
		}
	}
	file := s.file
	s.mutex.Unlock()
	if err == nil {
		_, err = file.WriteAt(packed, s.size)
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	p.frames = nil
	if err == nil {
		p.offset, p.size = s.size, int64(len(packed))
		s.size += p.size
	}
	return err
}

func (s *spilling) between(from, to time.Duration) []*Frame {
	s.mutex.Lock()
	first := sort.Search(len(s.pages), func(i int) bool { return s.pages[i].end > from })
	last := sort.Search(len(s.pages), func(i int) bool { return s.pages[i].end > to })
	pages := s.pages[first:max(first, min(last+1, len(s.pages)))]
	s.mutex.Unlock()
	var frames []*Frame
	for _, p := range pages {
		frames = append(frames, overlapping(s.load(p), from, to)...)
	}
	return frames
}

// load returns a page's frames, or none if they cannot be read back.
func (s *spilling) load(p *page) []*Frame {
	s.mutex.Lock()
	known, file := *p, s.file
	s.mutex.Unlock()
	if known.size == 0 {
		return known.frames
	}
	if known.frames == nil {
		packed, _ := io.ReadAll(io.NewSectionReader(file, known.offset, known.size))
		plain, err := snappy.Decode(nil, packed)
		if err != nil || gob.NewDecoder(bytes.NewReader(plain)).Decode(&known.frames) != nil {
			return nil
		}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	p.frames = known.frames
	s.resident = append(slices.DeleteFunc(s.resident, func(other *page) bool { return other == p }), p)
	if len(s.resident) > residentPages {
		s.resident[0].frames, s.resident = nil, s.resident[1:]
	}
	return known.frames
}

func (s *spilling) close() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.closed = true
	if s.file == nil {
		return nil
	}
	defer os.Remove(s.file.Name())
	return s.file.Close()
}
