package table

import (
	"os"
	"path/filepath"
	"testing"
)

func TestOnlyLinesThatCouldBeRowsCountTowardsTheLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "table.csv")
	if err := os.WriteFile(path, []byte("a,b,c\r\n1,2,3\r\n\r\n,,\r\n4,5,6"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := longLines(path, 3); got != 3 {
		t.Errorf("%d lines, want the header and two rows", got)
	}
}
