//go:build unix

package main

import (
	"fmt"
	"slices"
)

// job is a shell command, run in the folder of one size's inputs.
type job struct {
	name, command string
	// needs are the files that must exist, in order. The last is the main input.
	needs []string
}

// recipes make the inputs. $SIZE is 1 for the small ones and 10 for the large.
var recipes = map[string]string{
	"mixed/traffic.pcap":   "hark sim bench-mixed --seconds $((30*SIZE)) -o mixed",
	"flood/traffic.pcap":   "hark sim bench-flood --seconds $((3*SIZE))e-1 -o flood",
	"air/air.pcap":         "hark sim office-air --seconds $((180*SIZE)) -o air",
	"crowd/air.pcap":       "hark sim bench-crowd --seconds $((30*SIZE)) -o crowd",
	"band/band.sigmf-data": "hark sim emulators --seconds $((16*SIZE))e-1 -o band",
	"vanet/vanet.csv":      "hark sim vanet --seconds $((120*SIZE)) -o vanet",
	"hall/site.toml":       "hark sim hall --seconds $((6*SIZE)) -o hall",
	"mixed.pcap.gz":        "gzip -1 < mixed/traffic.pcap > mixed.pcap.gz",
	"mixed.pcap.zst":       "zstd -q mixed/traffic.pcap -o mixed.pcap.zst",
	"wide.csv":             blobs("wide.csv", 2000, 1000, 2),
	"classes.csv":          blobs("classes.csv", 10000, 16, 200),
	"thousand.csv":         blobs("thousand.csv", 10000, 16, 1000),
	"mixed.pcapng":         "editcap mixed/traffic.pcap mixed.pcapng",
	"primaries.json":       "hark enroll band/band.sigmf-meta -o primaries.json",
	"flows.csv":            "hark features flows mixed/traffic.pcap > all.csv && head -n $((20000*SIZE+1)) all.csv > flows.csv && rm all.csv",
	"knn.model":            trainFlows + "--method knn -o knn.model",
	"store/hark.db":        "hark serve - --data store < flood/traffic.pcap",
}

// blobs is a command that writes a table in which each class is a cloud around a random centre.
func blobs(name string, rows, columns, classes int) string {
	return fmt.Sprintf(`awk -v rows=$((%d*SIZE)) -v columns=%d -v classes=%d 'BEGIN {
		srand(1)
		for (i = 0; i < columns * classes; i++) centre[i] = 10 * rand()
		for (c = 0; c < columns; c++) printf "f%%d,", c
		print "label"
		for (r = 0; r < rows; r++) {
			class = int(classes * rand())
			for (c = 0; c < columns; c++) printf "%%.2f,", centre[class * columns + c] + 4 * (rand() + rand())
			print "c" class
		}
	}' > %s`, rows, columns, classes, name)
}

// The port is a hard label: flows to 80 and to 443 are simulated alike.
const trainFlows = "hark train flows.csv --label 'Destination Port' "

func jobs() []job {
	mixed, flood, air := []string{"mixed/traffic.pcap"}, []string{"flood/traffic.pcap"}, []string{"air/air.pcap"}
	band, table := []string{"band/band.sigmf-data"}, []string{mixed[0], "flows.csv"}
	model, store := []string{mixed[0], "flows.csv", "knn.model", "flows.csv"}, []string{flood[0], "store/hark.db"}
	all := []job{
		{"--version", "hark --version", nil},
		{"sim", "hark sim bench-mixed --seconds $((30*SIZE)) -o scratch", nil},
		{"scan mixed", "hark scan mixed/traffic.pcap", mixed},
		{"scan mixed, one core", "GOMAXPROCS=1 hark scan mixed/traffic.pcap", mixed},
		{"scan mixed, pcapng", "hark scan mixed.pcapng --json", slices.Concat(mixed, []string{"mixed.pcapng"})},
		{"scan mixed, gzip", "hark scan mixed.pcap.gz --json", slices.Concat(mixed, []string{"mixed.pcap.gz"})},
		{"scan mixed, zstd", "hark scan mixed.pcap.zst --json", slices.Concat(mixed, []string{"mixed.pcap.zst"})},
		{"scan mixed --eve", "hark scan mixed/traffic.pcap --eve", mixed},
		{"scan mixed --report", "hark scan mixed/traffic.pcap --report report.html", mixed},
		{"scan flood", "hark scan flood/traffic.pcap --json", flood},
		{"scan flood, one core", "GOMAXPROCS=1 hark scan flood/traffic.pcap --json", flood},
		{"scan air", "hark scan air/air.pcap --json", air},
		{"scan air, one core", "GOMAXPROCS=1 hark scan air/air.pcap --json", air},
		{"scan air --report", "hark scan air/air.pcap --report report.html", air},
		{"scan crowd", "hark scan crowd/air.pcap --json", []string{"crowd/air.pcap"}},
		{"scan crowd --report", "hark scan crowd/air.pcap --report report.html", []string{"crowd/air.pcap"}},
		{"scan air and mixed", "hark scan air/air.pcap mixed/traffic.pcap --json", slices.Concat(air, mixed)},
		{"scan IQ", "hark scan band/band.sigmf-meta --primaries primaries.json --json --bursts", slices.Concat(band, []string{"primaries.json"}, band)},
		{"scan trace", "hark scan vanet/vanet.csv --json", []string{"vanet/vanet.csv"}},
		{"serve mixed", "rm -rf served && hark serve - --data served < mixed/traffic.pcap", mixed},
		{"serve mixed --eve-file", "rm -rf served eve.json && hark serve - --data served --eve-file eve.json < mixed/traffic.pcap", mixed},
		{"scan --site", "hark scan --site hall/site.toml --json", []string{"hall/site.toml"}},
		{"devices", "hark devices mixed/traffic.pcap --json", mixed},
		{"report", "hark report --data store -o stored.html", store},
		{"peer: nfpcapd, mixed", "rm -rf nf && mkdir nf && nfpcapd -r mixed/traffic.pcap -w nf", mixed},
		{"peer: softflowd, mixed", "softflowd -d -r mixed/traffic.pcap -m 1000000 -6 -c none", mixed},
		{"peer: nfpcapd, flood", "rm -rf nf && mkdir nf && nfpcapd -r flood/traffic.pcap -w nf", flood},
		{"peer: softflowd, flood", "softflowd -d -r flood/traffic.pcap -m 1000000 -6 -c none", flood},
		{"peer: tcpdump, air", "tcpdump -nn -e -r air/air.pcap", air},
		{"peer: rtl_433, IQ", "rtl_433 -s 2048k -r cs8:band/band.sigmf-data", band},
		{"incidents", "hark incidents --data store --json", store},
		{"export", "rm -f evidence.pcapng && hark export 1 --data store -o evidence.pcapng", store},
		{"features frames", "hark features frames air/air.pcap", air},
		{"features flows", "hark features flows mixed/traffic.pcap", mixed},
		{"features windows", "hark features windows air/air.pcap", air},
		{"features bursts", "hark features bursts band/band.sigmf-meta", band},
		{"enroll", "hark enroll band/band.sigmf-meta -o enrolled.json", band},
		{"cluster", "hark cluster flows.csv -k 8 --json", table},
		{"eval knn", "hark eval knn.model flows.csv", model},
		{"predict knn", "hark predict knn.model flows.csv", model},
		{"train svm, 1,000 classes", "hark train thousand.csv --method svm", []string{"thousand.csv"}},
		{"train svm --tune", trainFlows + "--method svm --tune --trials 10", table},
	}
	for _, method := range []string{"nb", "knn", "lsh", "svm", "cnn", "cnn-plain", "ann", "dnn", "rnn", "random"} {
		all = append(all, job{"train " + method, trainFlows + "--method " + method, table})
	}
	for _, balancer := range []string{"mtl", "cc-smote", "tomek", "condensed", "random"} {
		all = append(all, job{"train nb, " + balancer, trainFlows + "--method nb --balance " + balancer, table})
	}
	for _, name := range []string{"wide", "classes"} {
		for _, method := range []string{"nb", "knn", "svm", "cnn"} {
			all = append(all, job{"train " + method + ", " + name, "hark train " + name + ".csv --method " + method, []string{name + ".csv"}})
		}
	}
	return all
}
