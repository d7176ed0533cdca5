package iq

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The extensions of a SigMF recording.
const (
	MetaExtension    = ".sigmf-meta"
	DataExtension    = ".sigmf-data"
	ArchiveExtension = ".sigmf"
)

// The limits of SigMF metadata.
const (
	MaxMeta    = 32 << 20 // bytes
	MaxEntries = 150_000  // captures and annotations together
)

// Meta is the part of SigMF's core namespace that hark uses.
type Meta struct {
	Global      Global       `json:"global"`
	Captures    []Capture    `json:"captures"`
	Annotations []Annotation `json:"annotations"`
}

// Global describes a whole recording.
type Global struct {
	Datatype      string  `json:"core:datatype"`
	RateHz        float64 `json:"core:sample_rate"`
	Version       string  `json:"core:version"`
	Description   string  `json:"core:description,omitempty"`
	Author        string  `json:"core:author,omitempty"`
	License       string  `json:"core:license,omitempty"`
	Hardware      string  `json:"core:hw,omitempty"`
	Recorder      string  `json:"core:recorder,omitempty"`
	Dataset       string  `json:"core:dataset,omitempty"`
	Channels      Count   `json:"core:num_channels,omitempty"`
	Offset        Count   `json:"core:offset,omitempty"`
	TrailingBytes Count   `json:"core:trailing_bytes,omitempty"`
	MetadataOnly  bool    `json:"core:metadata_only,omitempty"`
}

// Capture starts a segment: the receiver was retuned, or time jumped.
type Capture struct {
	Start       Count    `json:"core:sample_start"`
	CentreHz    *float64 `json:"core:frequency,omitempty"`
	Datetime    string   `json:"core:datetime,omitempty"`
	HeaderBytes Count    `json:"core:header_bytes,omitempty"`
}

// Annotation describes a box in time and frequency. A Count of 0 runs to the end, and edges of 0 span the band.
type Annotation struct {
	Start     Count   `json:"core:sample_start"`
	Count     Count   `json:"core:sample_count,omitempty"`
	LowHz     float64 `json:"core:freq_lower_edge,omitempty"`
	HighHz    float64 `json:"core:freq_upper_edge,omitempty"`
	Label     string  `json:"core:label,omitempty"`
	Comment   string  `json:"core:comment,omitempty"`
	Generator string  `json:"core:generator,omitempty"`
}

// Count is a number of samples or bytes. Python's writers often spell it 1024.0.
type Count int64

// UnmarshalJSON accepts any whole number that a float64 holds exactly.
func (c *Count) UnmarshalJSON(text []byte) error {
	var value float64
	if err := json.Unmarshal(text, &value); err != nil || value < 0 || value > 1<<53 || value != float64(int64(value)) {
		return fmt.Errorf("%.40s is not a count of samples or bytes", text)
	}
	*c = Count(value)
	return nil
}

// IsMeta reports whether an input that starts with head is SigMF metadata.
func IsMeta(head []byte) bool {
	head, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), head)
	return bytes.HasPrefix(bytes.TrimSpace(head), []byte("{")) && bytes.Contains(head, []byte(`"core:`))
}

// IsArchive reports whether an input that starts with head is a tar file, as a SigMF archive is.
func IsArchive(head []byte) bool {
	const magicAt = 257
	return len(head) > magicAt && bytes.HasPrefix(head[magicAt:], []byte("ustar"))
}

func readMeta(input io.Reader) (Meta, error) {
	var meta Meta
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(input, unicode.BOMOverride(transform.Nop)), MaxMeta+1))
	switch {
	case err != nil:
		return meta, err
	case len(text) > MaxMeta:
		return meta, fmt.Errorf("the metadata is past the limit of %d MB", MaxMeta>>20)
	case bytes.Count(text, []byte("{")) > MaxEntries:
		return meta, fmt.Errorf("the metadata is past the limit of %d captures and annotations", MaxEntries)
	}
	if err := json.Unmarshal(text, &meta); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("%s cannot be a JSON %s", wrong.Field, wrong.Value)
		}
		return meta, fmt.Errorf("not SigMF metadata: %w", err)
	}
	switch {
	case meta.Global.MetadataOnly:
		return meta, errors.New("the recording is marked core:metadata_only, so it has no samples")
	case meta.Global.Datatype == "":
		return meta, errors.New("the metadata has no core:datatype")
	}
	return meta, nil
}
