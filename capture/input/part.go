package input

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/hark/hark/capture/iq"
	"github.com/hark/hark/capture/pcap"
	"github.com/hark/hark/capture/unpack"
)

// Part is one stream of records: a file, a pipe, or a recording in a SigMF archive.
type Part struct {
	Path string

	archive *iq.Archive
	member  string
}

// String is how messages speak of the part.
func (p Part) String() string {
	if p.archive != nil && len(p.archive.Recordings) > 1 {
		return p.Path + "/" + p.member
	}
	return unpack.Name(p.Path)
}

// Parts lists what paths stand for, in the order of Record.Input. A SigMF archive or collection stands for its
// recordings, and a recording counts once however many of its files are named, as by a wildcard.
func Parts(paths []string) (parts []Part, err error) {
	recordings := map[string]bool{}
	for _, path := range paths {
		found, err := partsOf(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		for _, part := range found {
			if extension := filepath.Ext(part.Path); extension == iq.MetaExtension || extension == iq.DataExtension {
				base := filepath.Clean(iq.Base(part.Path))
				if recordings[base] {
					continue
				}
				recordings[base] = true
			}
			parts = append(parts, part)
		}
	}
	return parts, nil
}

func partsOf(path string) (parts []Part, err error) {
	switch {
	case strings.HasSuffix(path, iq.CollectionExtension):
		recordings, err := iq.ReadCollection(path)
		for _, recording := range recordings {
			parts = append(parts, Part{Path: recording})
		}
		return parts, err
	case isArchive(path):
		archive, err := iq.IndexArchive(path)
		if err != nil {
			return nil, err
		}
		for _, member := range archive.Recordings {
			parts = append(parts, Part{path, archive, member})
		}
		return parts, nil
	}
	return []Part{{Path: path}}, nil
}

// regular reports whether a path is a file that can be read twice.
func regular(path string) bool {
	info, err := os.Stat(path)
	return path != unpack.Stdin && err == nil && info.Mode().IsRegular()
}

// isArchive leaves a fault of the file for its reader to report.
func isArchive(path string) bool {
	if !regular(path) {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	head, _ := io.ReadAll(io.LimitReader(file, 512))
	return iq.IsArchive(head) && !pcap.Is(head)
}
