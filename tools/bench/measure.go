package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"time"
)

type bench struct {
	settings
	host *host
	dir  string
	runs int
	// usual is the workload of forty skills, once a section has published it.
	usual *project
}

// A trial is one row of the results.
type trial struct {
	name string
	// prepare and check are not timed, and may be nil.
	prepare, run, check func() error
	// poll is how often memory is read, if not every 10 ms.
	poll time.Duration
	// exitCode and output are those of a watched command.
	exitCode int
	output   string

	times, cpuTimes               []time.Duration
	connections, requests, peakKB int
	// installed names the skills that the last round took from git.
	installed []string

	mu sync.Mutex
	// cpu is what the programs of the current round have used, with their children.
	cpu time.Duration
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// measure takes the trials in turn, so that a noisy moment hits them all alike.
func (b *bench) measure(title string, rounds int, trials ...*trial) error {
	for range rounds {
		for _, t := range trials {
			if err := b.once(t); err != nil {
				return fmt.Errorf("%s: %w", t.name, err)
			}
		}
	}
	load, _ := os.ReadFile("/proc/loadavg")
	fmt.Printf("\n%s (medians of %d; load %.4s)\n\n", title, rounds, load)
	fmt.Println("| Case | Time | Fastest to slowest | CPU | Requests | Memory |\n| --- | --- | --- | --- | --- | --- |")
	for _, t := range trials {
		memory := ""
		if t.peakKB > 0 {
			memory = fmt.Sprintf("%.0f MB", t.peakMB())
		}
		fmt.Printf("| %s | %.1f ms | %.1f to %.1f ms | %.1f ms | %d | %s |\n", t.name, milliseconds(median(t.times)),
			milliseconds(slices.Min(t.times)), milliseconds(slices.Max(t.times)), milliseconds(median(t.cpuTimes)), t.requests, memory)
	}
	fmt.Println()
	return nil
}

func (t *trial) peakMB() float64 { return float64(t.peakKB) * 1024 / 1e6 }

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func (b *bench) once(t *trial) error {
	if t.prepare != nil {
		if err := t.prepare(); err != nil {
			return err
		}
		// Otherwise this trial's syncs would pay for the last one's writes.
		if err := exec.Command("sync").Run(); err != nil {
			return err
		}
	}
	b.host.registry.Requests()
	b.host.forge.requests.Store(0)
	b.host.connections.Store(0)
	t.cpu = 0
	start := time.Now()
	if err := t.run(); err != nil {
		return err
	}
	t.times = append(t.times, time.Since(start))
	t.cpuTimes = append(t.cpuTimes, t.cpu)
	t.requests = max(t.requests, len(b.host.registry.Requests())+int(b.host.forge.requests.Load()))
	t.connections = max(t.connections, int(b.host.connections.Load()))
	if count := b.host.overHTTP1.Load(); count > 0 {
		return fmt.Errorf("%d requests did not use HTTP/2", count)
	}
	if t.check == nil {
		return nil
	}
	return t.check()
}

func printRatio(a, b *trial) {
	fmt.Printf("%.2f times the time, %.2f times the CPU: %s against %s\n",
		float64(median(a.times))/float64(median(b.times)), float64(median(a.cpuTimes))/float64(median(b.cpuTimes)), a.name, b.name)
}

// command has a scratch home, and a cache in the folder where it runs.
func (b *bench) command(dir, program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir = dir
	command.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + b.dir, "SKILLPKG_CACHE_DIR=" + filepath.Join(dir, "cache"), "COSIGN_PASSWORD=", "GIT_CONFIG_NOSYSTEM=1",
		"DISABLE_TELEMETRY=1", "DO_NOT_TRACK=1",
	}, b.host.environ...)
	return command
}

// execute runs commands that are not measured, one after another.
func execute(commands ...*exec.Cmd) error {
	for _, command := range commands {
		if output, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("%.200s: %w\n%s", command, err, output)
		}
	}
	return nil
}

// execute counts a command's CPU time. It is safe for concurrent use.
func (t *trial) execute(command *exec.Cmd) error {
	err := execute(command)
	if command.ProcessState == nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cpu += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	return err
}

// executeWatched also asks Linux for the peak of memory while the command runs.
// The figure that wait gives would include this process's own, registry and all.
func (t *trial) executeWatched(command *exec.Cmd) error {
	var output bytes.Buffer
	command.Stdout, command.Stderr = &output, &output
	if err := command.Start(); err != nil {
		return err
	}
	done := make(chan error)
	go func() { done <- command.Wait() }()
	for tick := time.Tick(cmp.Or(t.poll, 10*time.Millisecond)); ; {
		select {
		case err := <-done:
			if command.ProcessState.ExitCode() != t.exitCode {
				return fmt.Errorf("%w\n%s", cmp.Or(err, errors.New("it did not fail")), &output)
			}
			t.output = output.String()
			t.cpu += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
			return nil
		case <-tick:
			t.peakKB = max(t.peakKB, peakKB(command.Process.Pid))
		}
	}
}

// peakKB returns zero for a process that has ended.
func peakKB(pid int) (kilobytes int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, peak, _ := bytes.Cut(status, []byte("VmHWM:"))
	_, _ = fmt.Sscan(string(peak), &kilobytes)
	return kilobytes
}
