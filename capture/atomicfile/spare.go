package atomicfile

import (
	"bytes"
	"fmt"
	"os"

	"github.com/hark/hark/capture/unpack"
)

// Occupied reports whether Write would replace anything at path.
func Occupied(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}

// Spare refuses to let Write replace anything but a file of one kind, which has mark among its first bytes.
// A slip such as "-o *.csv" then destroys no input.
func Spare(path, kind, mark string) error {
	if !Occupied(path) {
		return nil
	}
	file, err := unpack.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if head, _ := file.Peek(256); !bytes.Contains(head, []byte(mark)) {
		return fmt.Errorf("%s exists and is not %s, so it is left alone", path, kind)
	}
	return nil
}
