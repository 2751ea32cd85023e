package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"
)

// standInVariable names the folder of the stand-in, in the tests that TestHints starts.
const standInVariable = "SKILLPKG_TEST_STAND_IN"

// TestMain builds the command and puts it on PATH. The test binary could stand
// in for it, but takes several times as long to start.
func TestMain(m *testing.M) {
	// Without this call the linker drops the command, and go test would go on
	// serving cached results after it has changed.
	if !testing.Testing() {
		main()
	}
	actAsStandIn()
	// TestHints has built the command for the tests that it starts.
	if os.Getenv(standInVariable) != "" {
		m.Run()
		return
	}
	// The scripts spend much of their time waiting: for disks, retries and a publisher's pauses.
	if err := flag.Set("test.parallel", fmt.Sprint(3*runtime.GOMAXPROCS(0))); err != nil {
		log.Fatal(err)
	}
	dir, err := os.MkdirTemp("", "skillpkg-test")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	build := exec.Command("go", "build", "-buildvcs=false", fmt.Sprint("-race=", detectsRaces()), "-o", dir+string(os.PathSeparator), ".")
	build.Stderr = os.Stderr
	// Some tests run it as another user.
	if err := errors.Join(build.Run(), os.Chmod(dir, 0o755), os.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))); err != nil {
		log.Panic(err)
	}
	m.Run()
}

func detectsRaces() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
