package metrics

import (
	"fmt"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

var started = time.Now()

// writeProcess writes the process metrics that Prometheus's own clients give. One that cannot be read is left out.
func writeProcess(out http.ResponseWriter) {
	write := func(name, kind, help string, value float64) {
		family{"process_" + name, kind, help, map[string]func() float64{"": func() float64 { return value }}}.write(out)
	}
	// Counting back from now follows a clock that was set after the start.
	write("start_time_seconds", gauge, "Unix time at which the process started.", float64(time.Now().Add(-time.Since(started)).Round(time.Second).Unix()))
	var usage unix.Rusage
	if unix.Getrusage(unix.RUSAGE_SELF, &usage) == nil {
		write("cpu_seconds_total", counter, "User and system processor time.", float64(usage.Utime.Nano()+usage.Stime.Nano())/1e9)
	}
	var limit unix.Rlimit
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) == nil {
		write("max_fds", gauge, "The limit on open file descriptors.", float64(limit.Cur))
	}
	if unix.Getrlimit(unix.RLIMIT_AS, &limit) == nil {
		write("virtual_memory_max_bytes", gauge, "The limit on virtual memory.", float64(limit.Cur))
	}
	if open, err := os.ReadDir("/proc/self/fd"); err == nil {
		write("open_fds", gauge, "Open file descriptors.", float64(len(open)))
	}
	var virtual, resident float64 // in pages
	if _, err := fmt.Sscan(procFile("statm"), &virtual, &resident); err == nil {
		write("virtual_memory_bytes", gauge, "Virtual memory.", virtual*float64(os.Getpagesize()))
		write("resident_memory_bytes", gauge, "Resident memory.", resident*float64(os.Getpagesize()))
	}
	network := procFile("net/netstat")
	if bytes, ok := ipCount(network, "InOctets"); ok {
		write("network_receive_bytes_total", counter, "IP bytes received in the process's network namespace.", bytes)
	}
	if bytes, ok := ipCount(network, "OutOctets"); ok {
		write("network_transmit_bytes_total", counter, "IP bytes sent in the process's network namespace.", bytes)
	}
}

// procFile returns nothing if the file cannot be read.
func procFile(name string) string {
	text, _ := os.ReadFile("/proc/self/" + name)
	return string(text)
}

// ipCount finds a count in netstat, where a line of names comes before the line of their values.
func ipCount(netstat, name string) (float64, bool) {
	_, rest, _ := strings.Cut(netstat, "IpExt:")
	names, rest, _ := strings.Cut(rest, "IpExt:")
	at, values := slices.Index(strings.Fields(names), name), strings.Fields(rest)
	if at < 0 || at >= len(values) {
		return 0, false
	}
	count, err := strconv.ParseFloat(values[at], 64)
	return count, err == nil
}
