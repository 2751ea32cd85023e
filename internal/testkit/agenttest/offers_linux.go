package agenttest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"skillpkg/internal/testkit/netns"
)

const (
	patience = 3 * time.Minute
	settling = 30 * time.Second
)

// Offers starts the agent in workDir, and returns the skills in its first
// request. The variables must include HOME. The calling goroutine is left
// without a network.
func (i Installed) Offers(ctx context.Context, workDir string, variables map[string]string) ([]Offer, error) {
	request, err := i.Request(ctx, workDir, variables, func(string) bool { return true })
	return i.offers(request), err
}

// Request is [Installed.Offers] for all the text of that request. The agent runs on
// until isSettled holds, or for a while, since its servers start beside the request.
func (i Installed) Request(ctx context.Context, workDir string, variables map[string]string, isSettled func(request string) bool) (string, error) {
	if err := netns.Enter(); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	requests := make(chan string, 1)
	server := &http.Server{Handler: standIn(requests)}
	go func() { _ = server.Serve(listener) }()
	defer server.Close()

	command, err := i.prepared("http://"+listener.Addr().String(), workDir, variables)
	if err != nil {
		return "", err
	}
	var output bytes.Buffer
	command.Stdout, command.Stderr = &output, &output
	if err := command.Start(); err != nil {
		return "", err
	}
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	var request string
	select {
	case request = <-requests:
		for start := time.Now(); !isSettled(request) && time.Since(start) < settling; {
			time.Sleep(50 * time.Millisecond)
		}
	case <-ctx.Done():
	case err := <-ended:
		ended <- err
	}
	// The agent leads a process group of its own, with whatever it has started.
	_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL)
	<-ended
	if request == "" {
		return "", fmt.Errorf("%s sent no request:\n%s", i.ID, &output)
	}
	return request, nil
}

func (i Installed) prepared(url, workDir string, variables map[string]string) (*exec.Cmd, error) {
	node, err := exec.LookPath("node")
	if err != nil {
		return nil, err
	}
	r := &run{dir: i.dir, url: url, env: map[string]string{
		"PATH": filepath.Dir(node) + ":/usr/bin:/bin", "PWD": workDir, "LANG": "C.UTF-8", "TERM": "dumb", "DO_NOT_TRACK": "1",
		// Cloud libraries otherwise look for the machine's credentials.
		"AWS_EC2_METADATA_DISABLED": "true", "METADATA_SERVER_DETECTION": "none",
	}}
	r.set(variables)
	if err := i.prepare(r); err != nil {
		return nil, err
	}
	command := exec.Command(i.path(), r.args...)
	command.Dir, command.WaitDelay = workDir, time.Second
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	for name, value := range r.env {
		command.Env = append(command.Env, name+"="+value)
	}
	return command, nil
}

// standIn passes on the text of the first request that offers tools, and leaves
// it unanswered. Others, such as one for a title, are refused.
func standIn(requests chan<- string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body map[string]any
		_ = json.NewDecoder(r.Body).Decode(&body)
		text := strings.Join(stringsIn(body), "\n")
		// Some agents describe their tools in the prompt, which makes it long.
		const longPrompt = 9000
		if tools, _ := body["tools"].([]any); len(tools) == 0 && len(text) < longPrompt {
			http.Error(w, `{"error": {"message": "this is a stand-in"}}`, http.StatusBadRequest)
			return
		}
		select {
		case requests <- text:
		default:
		}
		<-r.Context().Done()
	}
}

func stringsIn(value any) (all []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, item := range value {
			all = append(all, stringsIn(item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			all = append(all, stringsIn(value[key])...)
		}
	}
	return all
}
