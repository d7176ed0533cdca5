// Package hugeheap asks for huge pages for a heap that will hold tables. Most distributions give them only on request,
// and the faults of small ones would cost a small table a fifth of its time.
package hugeheap

import "os"

// ForTable says that the command line names one of hark's commands for tables.
var ForTable = len(os.Args) > 1 && map[string]bool{"train": true, "eval": true, "predict": true, "cluster": true}[os.Args[1]]

// The package imports so little that it is initialised before the libraries, which then start faster too.
func init() {
	if ForTable {
		Prefer()
	}
}
