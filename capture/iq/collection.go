package iq

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/hark/hark/capture/textfile"
)

// stream names a recording of a collection.
type stream struct{ Name string }

// UnmarshalJSON takes an object or, as SigMF 1.0 wrote it, a pair of name and hash.
func (s *stream) UnmarshalJSON(text []byte) error {
	if text[0] != '[' {
		return json.Unmarshal(text, (*struct{ Name string })(s))
	}
	return json.Unmarshal(text, &[1]*string{&s.Name})
}

// ReadCollection returns the metadata files of a collection's recordings. Like a dataset, they must lie beside it.
func ReadCollection(path string) (recordings []string, err error) {
	input, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer input.Close()
	var content struct {
		Collection struct {
			Streams List[stream] `json:"core:streams"`
		} `json:"collection"`
	}
	text, err := textfile.Read(input, MaxMeta)
	if err == nil {
		err = textfile.JSON(text, &content)
	}
	if err != nil {
		return nil, err
	}
	for _, stream := range content.Collection.Streams {
		base := Base(fileName(stream.Name))
		for _, extension := range []string{MetaExtension, DataExtension} {
			file, err := os.OpenInRoot(filepath.Dir(path), base+extension)
			if err == nil {
				file.Close()
			} else if extension == MetaExtension || !errors.Is(err, os.ErrNotExist) { // core:dataset may name other samples
				return nil, fmt.Errorf("a recording is missing: %w", err)
			}
		}
		recordings = append(recordings, filepath.Join(filepath.Dir(path), base+MetaExtension))
	}
	if len(recordings) == 0 {
		return nil, errors.New("the collection names no recording in core:streams")
	}
	return recordings, nil
}
