package statefile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

type count int

func (c count) Write(out io.Writer) error {
	_, err := fmt.Fprintf(out, "count %d", c)
	return err
}

func readCount(in io.Reader) (c count, err error) {
	_, err = fmt.Fscanf(in, "count %d", &c)
	return c, err
}

func TestAFileThatAppearsLaterIsKeptUntilItIsMoved(t *testing.T) {
	file := File[count]{Path: filepath.Join(t.TempDir(), "count"), Read: readCount}
	if _, err := file.Load(); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("with no file: %v", err)
	}
	if err := errors.Join(file.Save(1), file.Save(2), os.WriteFile(file.Path, []byte("someone's notes"), 0o600)); err != nil {
		t.Fatal(err)
	}
	err := file.Save(3)
	if text, _ := os.ReadFile(file.Path); err == nil || string(text) != "someone's notes" {
		t.Fatalf("saving over notes: %v; the file holds %q", err, text)
	}
	if err := errors.Join(os.Remove(file.Path), file.Save(4)); err != nil {
		t.Fatal(err)
	}
	if got, err := file.Load(); got != 4 {
		t.Errorf("loaded %d, %v", got, err)
	}
}
