package endtoend

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hark/hark/capture"
	"github.com/hark/hark/capture/input"
	"github.com/hark/hark/cmd/hark/internal/sensor/store"
)

func recordsOf(path string) []capture.Record {
	return must(input.ReadAll(path))
}

func TestAnIncidentReachesEveryOutput(t *testing.T) {
	dir := dataDir(t)
	eve, paged := filepath.Join(dir, "eve.json"), filepath.Join(dir, "paged")
	writeIn(dir, "hark.toml", fmt.Sprintf("mutes = ['host 192.0.2.2']\n[hook]\ncommand = ['tee', '-a', %q]\n", paged))
	d := daemonOnPipe(t, dir, "--eve-file", eve, "--metrics", "127.0.0.1:0")
	if got := run(t, nil, "serve", "-", "--data", dir); got.status != 1 || !strings.Contains(got.stderr, "another sensor") {
		t.Errorf("a second sensor: %+v", got)
	}
	must(0, os.Rename(eve, eve+".1"))
	must(0, d.Process.Signal(syscall.SIGHUP))
	d.log.await(t, "reloaded")
	must(d.in.Write(floodCapture(2)))
	d.awaitMetric(`hark_incidents_total{detector="ddos",kind="syn-flood"}`, 1)
	await(t, "the whole first flood", func() bool { return d.metric("hark_records_total") > 4000 })

	console := onScreen(t, exec.Command(hark, "attach", "--data", dir))
	console.await(t, "syn-flood")
	console.press("e").await(t, `hark-1-syn-flood\.pcapng`)
	must(0, console.press("q").Wait())
	if len(recordsOf(filepath.Join(dir, "exports", "hark-1-syn-flood.pcapng"))) < 3000 {
		t.Error("the console's export is short")
	}
	d.in.Close()
	must(0, d.Wait())

	if hooked := incidentsIn(t, string(must(os.ReadFile(paged)))); len(hooked) != 1 || hooked[0].Victim.String() != "192.0.2.1" {
		t.Errorf("the hook got %+v", hooked)
	}
	log := string(must(os.ReadFile(eve)))
	if strings.Count(log, `"alert":`) != 1 || !strings.Contains(log, `"alerted":false`) || strings.Contains(log, "198.51.100.7") {
		t.Errorf("the EVE file, of %d bytes, lacks the alert or shows the visitor", len(log))
	}
	kept := incidentsIn(t, run(t, nil, "incidents", "--data", dir, "--json", "--since", "2023-11-14", "--until", "2023-11-14").stdout)
	if len(kept) != 2 || strings.Contains(d.out.String(), `"192.0.2.2"`) {
		t.Fatalf("a muted incident must be kept and not reported: %+v", kept)
	}
	stored, reread := filepath.Join(dir, "stored.pcapng"), filepath.Join(dir, "reread.pcapng")
	run(t, nil, "export", "1", "--data", dir, "-o", stored)
	run(t, nil, "export", "1", writeIn(dir, "input.pcap", string(floodCapture(2))), "-o", reread)
	if a, b := recordsOf(stored), recordsOf(reread); a[0].Time > kept[0].Start.Add(-time.Second) || len(a) != len(b) {
		t.Errorf("%d records from %v in the store, %d in the recording; the onset is at %v", len(a), a[0].Time, len(b), kept[0].Start)
	}
	for _, name := range []string{"hark.db", "disguise.key", "ssh_host_ed25519_key", "stored.pcapng"} {
		if mode := must(os.Stat(filepath.Join(dir, name))).Mode(); mode != 0o600 {
			t.Errorf("%s has mode %v", name, mode)
		}
	}
}

func TestEveryConsoleExports(t *testing.T) {
	path := writeIn(t.TempDir(), "input.pcap", string(floodCapture(1)))
	for _, command := range []string{"replay", "watch"} {
		cmd := exec.Command(hark, command, path)
		cmd.Dir = t.TempDir()
		console := onScreen(t, cmd)
		console.await(t, "syn-flood")
		console.press("e").await(t, `hark-1-syn-flood\.pcapng`)
		if n := len(recordsOf(filepath.Join(cmd.Dir, "hark-1-syn-flood.pcapng"))); n < 250 {
			t.Errorf("%s exported %d records", command, n)
		}
	}
}

func TestTheServiceRefuses(t *testing.T) {
	dir := dataDir(t)
	recording := writeIn(dir, "input.pcap", string(floodCapture(1)))
	for _, c := range []struct {
		status int
		says   string
		args   []string
	}{
		{1, "holds no store", []string{"incidents"}},
		{2, "live interface", []string{"serve", "-", "--block"}},
		{2, "either -i", []string{"serve"}},
		{1, "authorized keys", []string{"serve", "-", "--ssh", "127.0.0.1:0"}},
		{1, `unknown key "alow"`, []string{"serve", "-", "--config", writeIn(dir, "typo.toml", "alow = []")}},
		{1, "not a shell command", []string{"serve", "-", "--hook", "cat > file"}},
		{1, "standard input", []string{"serve", "-"}},
		{1, "no incident 9", []string{"export", "9", "-o", filepath.Join(dir, "out")}},
		{2, "only to a new file", []string{"export", "1", recording, "-o", recording}},
		{2, "leaves it alone", []string{"scan", "--report", recording, recording}},
		{2, "not a time", []string{"incidents", "--since", "03/04/2026"}},
		{2, "the detectors are", []string{"incidents", "--detector", "dos"}},
	} {
		if got := run(t, nil, append(c.args, "--data", dir)...); got.status != c.status || !strings.Contains(got.stderr, c.says) {
			t.Errorf("%v: %+v", c.args, got)
		}
	}
}

// Both the size and the disk are so small that old evidence is deleted all the while.
func TestKillingLosesNoReportedIncident(t *testing.T) {
	t.Run("at the size limit", func(t *testing.T) { killAgainAndAgain(t, dataDir(t), 100, "32MiB") })
	t.Run("on a disk that fills", func(t *testing.T) { killAgainAndAgain(t, smallDisk(t, "12m"), 50, "1GiB") })
}

func killAgainAndAgain(t *testing.T, dir string, rounds int, size string) {
	if testing.Short() {
		rounds /= 10
	}
	load, random := floodCapture(60), rand.New(rand.NewPCG(1, 2))
	reported := map[int64]string{}
	for round := range rounds {
		// Every fifth kill comes during the start.
		d := startDaemon(t, exec.Command(hark, "serve", "-", "--json", "--data", dir, "--max-size", size))
		go func() { _, _ = d.in.Write(load) }()
		if round%5 != 4 {
			d.out.await(t, "\n")
		}
		time.Sleep(time.Duration(random.IntN(40_000)) * time.Microsecond)
		d.kill()
		lines := d.out.String()
		fresh := incidentsIn(t, lines[:strings.LastIndex(lines, "\n")+1])
		for _, incident := range fresh {
			reported[incident.ID] = incident.Victim.String()
		}
		kept, found, newest := must(store.Open(dir)), 0, int64(0)
		for entry, err := range kept.Incidents(store.Query{}) {
			newest = must(entry.ID, err)
			if reported[entry.ID] == entry.Victim.String() {
				found++
			}
		}
		for _, incident := range fresh {
			records := 0
			for _, err := range kept.Evidence(incident.ID) {
				records += must(1, err)
			}
			// The small disk holds the evidence of about ten floods, and a late kill comes after more than that.
			gaveWay := newest-incident.ID > 5 && must(kept.Incident(incident.ID)).Partial
			if records < 250 && !gaveWay {
				t.Fatalf("round %d: incident %d has %d records", round, incident.ID, records)
			}
		}
		must(0, kept.Close())
		if found != len(reported) {
			t.Fatalf("round %d: %d of %d reported incidents are kept", round, found, len(reported))
		}
	}
	db := must(sql.Open("sqlite", filepath.Join(dir, store.FileName)))
	defer db.Close()
	var verdict string
	must(0, db.QueryRow(`SELECT group_concat(integrity_check) || (SELECT count(*) FROM pragma_foreign_key_check) FROM pragma_integrity_check`).Scan(&verdict))
	t.Logf("%d incidents reported in %d rounds", len(reported), rounds)
	if verdict != "ok0" {
		t.Error(verdict)
	}
}

func TestOnlyTheNamedGroupMayAttach(t *testing.T) {
	group, err := user.LookupGroupId("1")
	if err != nil || os.Geteuid() != 0 {
		t.Skip("needs root and a group 1")
	}
	dir := dataDir(t)
	must(0, os.Chmod(filepath.Dir(hark), 0o755))
	daemonOnPipe(t, dir, "--group", group.Name)
	for gid, want := range map[uint32]string{1: "Overview", 65534: "only the sensor's user"} {
		cmd := exec.Command(hark, "attach", "--data", dir)
		cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 65534, Gid: gid}}
		onScreen(t, cmd).await(t, want)
	}
}

func TestFilesThatTheSensorDidNotWriteAreKept(t *testing.T) {
	const notes = "camera, porch\nprinter, hall\n"
	dir := dataDir(t)
	paths := []string{writeIn(dir, "devices", notes), writeIn(dir, "memory", notes)}
	got := run(t, floodCapture(1), "serve", "-", "--json", "--data", dir)
	if got.status != 0 || len(incidentsIn(t, got.stdout)) == 0 {
		t.Fatalf("the sensor did not work beside them: %+v", got)
	}
	for _, path := range paths {
		if string(must(os.ReadFile(path))) != notes || !strings.Contains(got.stderr, path+" is left as it is") {
			t.Errorf("%s was replaced, or the log does not name it: %s", path, got.stderr)
		}
		must(0, os.Remove(path))
	}
	for range 2 {
		if got := run(t, floodCapture(1), "serve", "-", "--data", dir); strings.Contains(got.stderr, "ERROR") {
			t.Errorf("with the sensor's own files: %s", got.stderr)
		}
	}
	for _, path := range paths {
		must(os.Stat(path))
	}
}
