// Package statefile keeps what a sensor has learned in a file, and never replaces a file that holds something else.
package statefile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/hark/hark/capture/atomicfile"
)

// File is the place of one piece of state. It is not safe for concurrent use.
type File[State interface{ Write(io.Writer) error }] struct {
	Path string
	Read func(io.Reader) (State, error)
	// own describes the file when it was last known to hold such state, which spares reading it before each save.
	own fs.FileInfo
}

// Load returns the saved state. Where there is no file, the error is fs.ErrNotExist.
func (f *File[State]) Load() (state State, err error) {
	info, err := os.Stat(f.Path)
	if err != nil {
		return state, err
	}
	if !info.Mode().IsRegular() { // opening a named pipe would wait for ever
		return state, f.leftAlone(errors.New("it is not a regular file"))
	}
	file, err := os.Open(f.Path)
	if err != nil {
		return state, f.leftAlone(errors.Unwrap(err))
	}
	defer file.Close()
	state, err = f.Read(bufio.NewReader(file))
	if err != nil {
		return state, f.leftAlone(err)
	}
	f.own = info
	return state, nil
}

func (f *File[State]) leftAlone(cause error) error {
	return fmt.Errorf("%s is left as it is, since hark cannot read it as its own (%w); move it away, or give the sensor another --data", f.Path, cause)
}

func (f *File[State]) unchanged(now fs.FileInfo) bool {
	return os.SameFile(now, f.own) && now.ModTime().Equal(f.own.ModTime()) && now.Size() == f.own.Size()
}

// Save writes the state, unless a file is in the way that Load refuses.
func (f *File[State]) Save(state State) error {
	info, err := os.Stat(f.Path)
	if err == nil && !f.unchanged(info) {
		_, err = f.Load()
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := atomicfile.Write(f.Path, 0o600, state.Write); err != nil {
		return err
	}
	f.own, err = os.Stat(f.Path)
	return err
}
