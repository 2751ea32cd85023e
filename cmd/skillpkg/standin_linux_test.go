package main

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"skillpkg/internal/testkit/registrytest"
)

const (
	journalVariable = "SKILLPKG_TEST_JOURNAL"
	programVariable = "SKILLPKG_TEST_PROGRAM"
	notesVariable   = "SKILLPKG_NOTES_FILE"
)

func orDie(err error) {
	if err != nil {
		log.Fatal("the stand-in for skillpkg: ", err)
	}
}

// A result is how a command ended.
type result struct {
	code   int
	output string
	told
}

// withNotes runs a command, and reads its notes from a file outside the script's folder.
func withNotes(command *exec.Cmd, run func() string) result {
	file := journal(os.Getenv(journalVariable)).path(fmt.Sprint("notes-", os.Getpid()))
	command.Env = append(command.Environ(), notesVariable+"="+file)
	ended := result{output: run(), code: command.ProcessState.ExitCode()}
	lines, _ := os.ReadFile(file)
	_ = os.Remove(file)
	for line := range bytes.Lines(lines) {
		var more told
		orDie(json.Unmarshal(line, &more))
		ended.told = told{append(ended.Errors, more.Errors...), append(ended.Warnings, more.Warnings...), append(ended.Hints, more.Hints...)}
	}
	return ended
}

// actAsStandIn does not return if the test binary was started as skillpkg.
func actAsStandIn() {
	if filepath.Base(os.Args[0]) != "skillpkg" {
		return
	}
	notes, program := journal(os.Getenv(journalVariable)), os.Getenv(programVariable)
	// A pipe cannot pass for a terminal, or for a device that is full, and a script
	// that asks for the notes itself must get them.
	if isDevice(os.Stdout) || isDevice(os.Stderr) || os.Getenv(notesVariable) != "" {
		orDie(syscall.Exec(program, os.Args, os.Environ()))
	}
	if notes.has("spoiled") {
		os.Exit(1)
	}
	calls, err := os.OpenFile(notes.path("calls"), os.O_WRONLY|os.O_APPEND, 0)
	orDie(err)
	_, err = calls.WriteString(".")
	orDie(err)
	call, err := calls.Seek(0, io.SeekCurrent)
	orDie(err)

	// The shared lock tells the others that the script's folder is in use.
	orDie(syscall.Flock(int(calls.Fd()), syscall.LOCK_SH))
	original := runReal(program)
	for i, way := range original.ways() {
		name := fmt.Sprintf("tried-%04d-%02d", call, i)
		// A way that spoils the run is tried only where a script first meets its hint.
		spoiler := fmt.Sprintf("spoiler-%x-%d", sha256.Sum256([]byte(way.Text)), i)
		if notes.has(name) || way.publishes() && notes.has(spoiler) {
			continue
		}
		// A command that runs in the background would see the folder move.
		alone := syscall.Flock(int(calls.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil
		data, err := json.Marshal(try(way, original))
		orDie(errors.Join(err, notes.write(name, data)))
		if way.publishes() || !alone {
			orDie(errors.Join(notes.write("spoiled", nil), notes.write(spoiler, nil)))
			break
		}
	}
	os.Exit(original.code)
}

func isDevice(file *os.File) bool {
	info, err := file.Stat()
	return err != nil || info.Mode()&fs.ModeDevice != 0
}

func runReal(program string) result {
	var stdout bytes.Buffer
	command := exec.Command(program, os.Args[1:]...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, io.MultiWriter(os.Stdout, &stdout), os.Stderr
	// A command under a CI runner prints more to a file than to a pipe.
	if info, err := os.Stdout.Stat(); err == nil && info.Mode().IsRegular() {
		command.Stdout = os.Stdout
	}
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	ended := withNotes(command, func() string {
		orDie(command.Start())
		go func() {
			for received := range signals {
				_ = command.Process.Signal(received)
			}
		}()
		_ = command.Wait()
		return stdout.String()
	})
	// The results of doctor and audit are notes too.
	var results []note
	_ = json.Unmarshal(stdout.Bytes(), &results)
	ended.Warnings = append(ended.Warnings, results...)
	return ended
}

// inCopy runs a function while a copy of the script's folder has taken its
// place. The path must be the same, since hints and stored files name it.
func inCopy(run func(dir string)) {
	work := os.Getenv("WORK")
	dir, err := os.Getwd()
	orDie(err)
	aside := work + ".aside"
	orDie(os.Rename(work, aside))
	orDie(exec.Command("/bin/cp", "-a", aside, work).Run())
	// A script's web servers go on writing to the logs that they have opened.
	logs, _ := filepath.Glob(filepath.Join(aside, "*.log"))
	for _, file := range logs {
		info, err := os.Stat(file)
		orDie(err)
		defer func() { orDie(os.Truncate(filepath.Join(work, info.Name()), info.Size())) }()
	}
	run(dir)
	orDie(exec.Command("/bin/chmod", "-R", "u+rwX", work).Run())
	orDie(errors.Join(os.RemoveAll(work), os.Rename(aside, work)))
}

// wayLimit ends a command that waits for ever, so that it is reported.
const wayLimit = 2 * time.Minute

// runWay runs a command line in which skillpkg is the real command.
func runWay(dir string, argv []string) result {
	ctx, cancel := context.WithTimeout(context.Background(), wayLimit)
	defer cancel()
	program := argv[0]
	if program == "skillpkg" {
		program = os.Getenv(programVariable)
	}
	command := exec.CommandContext(ctx, program, argv[1:]...)
	command.Dir, command.Stdin, command.WaitDelay = dir, strings.NewReader(registrytest.Password), time.Second
	command.Env = append(os.Environ(),
		"PATH="+filepath.Dir(os.Getenv(programVariable))+string(os.PathListSeparator)+os.Getenv("PATH"),
		// Whatever the script has changed, nothing here may leave loopback.
		"HTTPS_PROXY="+cmp.Or(os.Getenv("HTTPS_PROXY"), deadProxy), "HTTP_PROXY="+cmp.Or(os.Getenv("HTTP_PROXY"), deadProxy),
		"GIT_SSH_COMMAND="+cmp.Or(os.Getenv("GIT_SSH_COMMAND"), "false"), "GIT_ALLOW_PROTOCOL=file:http:https:ssh",
	)
	return withNotes(command, func() string {
		output, err := command.CombinedOutput()
		if command.ProcessState == nil {
			return err.Error()
		}
		return string(output)
	})
}
