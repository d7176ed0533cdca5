package iq

import (
	"archive/tar"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/capture/delimited"
)

const maxChannels = 64

// OpenSigMF opens a recording by its metadata file or its data file. Options stand in only for what the
// metadata lacks.
func OpenSigMF(path string, options Options) (*Reader, error) {
	if base, isData := strings.CutSuffix(path, DataExtension); isData {
		path = base + MetaExtension
	}
	text, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer text.Close()
	meta, err := readMeta(text)
	if err != nil {
		return nil, err
	}
	data, err := openDataset(path, meta.Global.Dataset)
	if err != nil {
		return nil, fmt.Errorf("its samples are missing: %w", err)
	}
	var samples io.Reader = data
	if info, err := data.Stat(); err == nil && info.Mode().IsRegular() {
		samples = io.LimitReader(data, info.Size()-int64(meta.Global.TrailingBytes))
	}
	reader, err := newSigMF(meta, samples, data, options)
	if err != nil {
		data.Close()
	}
	return reader, err
}

// openDataset looks only beside the metadata: core:dataset comes from whoever made the file, so it may not
// lead elsewhere, by a directory or by a link.
func openDataset(metaPath, dataset string) (*os.File, error) {
	if dataset == "" {
		return os.Open(strings.TrimSuffix(metaPath, filepath.Ext(metaPath)) + DataExtension)
	}
	return os.OpenInRoot(filepath.Dir(metaPath), dataset[strings.LastIndexAny(dataset, `/\`)+1:])
}

// OpenArchive opens the recording in an uncompressed SigMF archive.
func OpenArchive(path string, options Options) (*Reader, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	reader, err := readArchive(file, options)
	if err != nil {
		file.Close()
	}
	return reader, err
}

func readArchive(file *os.File, options Options) (*Reader, error) {
	var meta *Meta
	var offset, size int64
	for archive := tar.NewReader(file); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, fmt.Errorf("not an uncompressed SigMF archive: %w", err)
		}
		switch extension := filepath.Ext(header.Name); {
		case strings.HasPrefix(filepath.Base(header.Name), "._"): // macOS adds one beside each file
		case extension == MetaExtension && meta != nil, extension == DataExtension && offset > 0:
			return nil, errors.New("the archive holds several recordings; unpack it and name them")
		case extension == MetaExtension:
			meta = new(Meta)
			*meta, err = readMeta(archive)
		case extension == DataExtension:
			size = header.Size
			offset, err = file.Seek(0, io.SeekCurrent)
		}
		if err != nil {
			return nil, err
		}
	}
	if meta == nil || offset == 0 {
		return nil, errors.New("the archive holds no SigMF recording")
	}
	return newSigMF(*meta, io.NewSectionReader(file, offset, max(size-int64(meta.Global.TrailingBytes), 0)), file, options)
}

func newSigMF(meta Meta, samples io.Reader, closer io.Closer, options Options) (*Reader, error) {
	rateHz := cmp.Or(meta.Global.RateHz, options.RateHz)
	if rateHz == 0 {
		return nil, errors.New("the metadata has no core:sample_rate; give --rate")
	}
	reader, err := newReader(samples, closer, meta.Global.Datatype, rateHz)
	if err != nil {
		return nil, err
	}
	if channels := meta.Global.Channels; channels > maxChannels {
		return nil, fmt.Errorf("%d channels are past the limit of %d", channels, maxChannels)
	} else if channels > 1 {
		reader.channels = int(channels)
		reader.warnings = append(reader.warnings, fmt.Sprintf("only the first of %d channels is read", channels))
	}
	for i := range meta.Captures {
		meta.Captures[i].Start = max(meta.Captures[i].Start-meta.Global.Offset, 0)
	}
	for i := range meta.Annotations {
		meta.Annotations[i].Start = max(meta.Annotations[i].Start-meta.Global.Offset, 0)
	}
	slices.SortStableFunc(meta.Captures, func(a, b Capture) int { return cmp.Compare(a.Start, b.Start) })
	reader.Meta = meta
	return reader, reader.planSegments(options)
}

// planSegments carries the tuning and the clock on through captures that do not restate them.
func (r *Reader) planSegments(options Options) error {
	last := segment{centreHz: options.CentreHz, time: options.Start}
	r.segments = []segment{last}
	var dates delimited.Times
	for _, c := range r.Meta.Captures {
		next := segment{first: int64(c.Start), skip: int64(c.HeaderBytes), centreHz: last.centreHz}
		next.time = last.time.Add(Duration(next.first-last.first, r.rateHz))
		if c.CentreHz != nil {
			next.centreHz = *c.CentreHz
		}
		if err := checkTuning(next.centreHz); err != nil {
			return err
		}
		if date, err := dates.Parse(c.Datetime); err == nil && date.Year() >= 1970 && date.Year() < 2200 {
			next.time = capture.At(date)
		} else if c.Datetime != "" && len(r.warnings) < 4 {
			r.warnings = append(r.warnings, fmt.Sprintf("core:datetime %.40q is not a usable date and is ignored", c.Datetime))
		}
		r.segments, last = append(r.segments, next), next
	}
	if last.centreHz == 0 {
		r.warnings = append(r.warnings, noFrequency)
	}
	return nil
}
