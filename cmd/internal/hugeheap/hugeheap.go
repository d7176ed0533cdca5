// Package hugeheap asks for huge pages for the heap of a short command. Most distributions give them only on request,
// and the faults of small ones would cost a small table a fifth of its time, and a scan a tenth.
package hugeheap

import "os"

// ForTable says that the command line names one of hark's commands for tables.
var ForTable = len(os.Args) > 1 && map[string]bool{"train": true, "eval": true, "predict": true, "cluster": true}[os.Args[1]]

// ForScan says that it names scan.
var ForScan = len(os.Args) > 1 && os.Args[1] == "scan"

// The package imports so little that it is initialised before the libraries, which then start faster too.
func init() {
	if ForTable || ForScan {
		Prefer()
	}
}
