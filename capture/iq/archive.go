package iq

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
)

// IsArchive reports whether an input that starts with head is a tar file, as a SigMF archive is.
func IsArchive(head []byte) bool {
	const magicAt = 257
	return len(head) > magicAt && bytes.HasPrefix(head[magicAt:], []byte("ustar"))
}

// Archive is the index of an uncompressed SigMF archive.
type Archive struct {
	// Recordings holds the names of the metadata files.
	Recordings []string

	path  string
	files map[string]extent
}

type extent struct{ offset, size int64 }

// IndexArchive finds the recordings in an archive.
func IndexArchive(file string) (*Archive, error) {
	const maxFiles, maxName = 1 << 16, 512
	input, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer input.Close()
	a := &Archive{path: file, files: map[string]extent{}}
	for entries := tar.NewReader(input); ; {
		header, err := entries.Next()
		switch {
		case errors.Is(err, io.EOF) && len(a.Recordings) == 0:
			return nil, errors.New("the archive holds no SigMF recording")
		case errors.Is(err, io.EOF):
			return a, nil
		case err != nil:
			return nil, fmt.Errorf("the archive is damaged: %w", err)
		case len(a.files) == maxFiles || len(header.Name) > maxName:
			return nil, fmt.Errorf("the archive is past the limit of %d files with names of %d bytes", maxFiles, maxName)
		case header.Typeflag != tar.TypeReg || strings.HasPrefix(path.Base(header.Name), "._"): // macOS adds one beside each file
			continue
		}
		offset, err := input.Seek(0, io.SeekCurrent)
		if err != nil {
			return nil, err
		}
		name := path.Clean(header.Name)
		if _, again := a.files[name]; !again && path.Ext(name) == MetaExtension {
			a.Recordings = append(a.Recordings, name)
		}
		a.files[name] = extent{offset, header.Size}
	}
}

// Open opens one of the Recordings.
func (a *Archive) Open(name string, options Options) (*Reader, error) {
	file, err := os.Open(a.path)
	if err != nil {
		return nil, err
	}
	reader, err := a.read(file, name, options)
	if err != nil {
		file.Close()
	}
	return reader, err
}

func (a *Archive) read(file *os.File, name string, options Options) (*Reader, error) {
	meta, err := readMeta(io.NewSectionReader(file, a.files[name].offset, a.files[name].size))
	if err != nil {
		return nil, err
	}
	dataset := Base(name) + DataExtension
	if meta.Global.Dataset != "" {
		dataset = path.Join(path.Dir(name), fileName(meta.Global.Dataset))
	}
	data, found := a.files[dataset]
	if !found {
		return nil, fmt.Errorf("its samples are missing: the archive has no %s", dataset)
	}
	return newSigMF(meta, io.NewSectionReader(file, data.offset, max(data.size-int64(meta.Global.TrailingBytes), 0)), file, options)
}
