package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"skillpkg/internal/cache"
	"skillpkg/internal/testkit/omstest"
	"skillpkg/internal/testkit/registrytest"
	"skillpkg/skill"
)

// TestSites runs the scripts about web sites, and signatures inside a skill.
func TestSites(t *testing.T) {
	params := withPrograms(paramsFor("sites", registrytest.Options{}))
	roots := map[string]*omstest.Holder{"acme": omstest.NewRoot("Acme Root"), "other": omstest.NewRoot("Other Root")}
	addCommands(params, plainCommands{
		"site": serveSite, "index": writeIndex,
		"oms": func(ts *testscript.TestScript, args []string) { signFolder(ts, args[0], roots[args[0]], args[1]) },
	})
	testscript.Run(t, params)
}

// site VARIABLE DIR [tls] [token=TOKEN] serves a folder, and puts its address
// into VARIABLE and its host into VARIABLE_HOST. With tls, $CA is its authority.
//
// For a path that has no file, PATH.redirect holds where to send the client, and
// PATH.endless makes the body endless. Each request is added to DIR.log.
func serveSite(ts *testscript.TestScript, args []string) {
	dir, wanted := ts.MkAbs(args[1]), ""
	for _, option := range args[2:] {
		if token, ok := strings.CutPrefix(option, "token="); ok {
			wanted = "Bearer " + token
		}
	}
	log, err := os.OpenFile(dir+".log", os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o666)
	ts.Check(err)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(log, "%s [%s]\n", r.URL.Path, r.Header.Get("Authorization"))
		read := func(suffix string) ([]byte, bool) {
			data, err := fs.ReadFile(os.DirFS(dir), r.URL.Path[1:]+suffix)
			return data, err == nil
		}
		data, found := read("")
		target, redirects := read(".redirect")
		_, endless := read(".endless")
		switch {
		case wanted != "" && r.Header.Get("Authorization") != wanted:
			w.WriteHeader(http.StatusUnauthorized)
		case found:
			_, _ = w.Write(data)
		case redirects:
			http.Redirect(w, r, string(target), http.StatusFound)
		case endless:
			for chunk := make([]byte, 1<<20); r.Context().Err() == nil; {
				_, _ = w.Write(chunk)
			}
		default:
			http.NotFound(w, r)
		}
	}))
	// A client that does not trust the server is no news.
	server.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	if slices.Contains(args[2:], "tls") {
		server.StartTLS()
		ts.Setenv("CA", dir+".pem")
		ts.Check(os.WriteFile(dir+".pem", pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o666))
	} else {
		server.Start()
	}
	ts.Defer(func() {
		server.Close()
		log.Close()
	})
	ts.Setenv(args[0], server.URL)
	ts.Setenv(args[0]+"_HOST", server.Listener.Addr().String())
}

// archive FILE DIR packs a folder's content as a zip or a tarball, by FILE's name.
func writeArchive(ts *testscript.TestScript, args []string) {
	var packed bytes.Buffer
	folder := os.DirFS(ts.MkAbs(args[1]))
	if strings.HasSuffix(args[0], ".zip") {
		archive := zip.NewWriter(&packed)
		ts.Check(errors.Join(archive.AddFS(folder), archive.Close()))
	} else {
		compressor := gzip.NewWriter(&packed)
		archive := tar.NewWriter(compressor)
		ts.Check(errors.Join(archive.AddFS(folder), archive.Close(), compressor.Close()))
	}
	writeWithFolders(ts, ts.MkAbs(args[0]), packed.Bytes())
}

func writeWithFolders(ts *testscript.TestScript, path string, data []byte) {
	ts.Check(errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, data, 0o666)))
}

// index DIR NAME=FILE... writes version 0.2.0 of the index of the site in DIR,
// for files that lie there.
func writeIndex(ts *testscript.TestScript, args []string) {
	var entries []map[string]string
	for _, pair := range args[1:] {
		name, file, _ := strings.Cut(pair, "=")
		kind := "archive"
		if strings.HasSuffix(file, ".md") {
			kind = "skill-md"
		}
		digest := cache.Digest([]byte(ts.ReadFile(filepath.Join(args[0], file))))
		entries = append(entries, map[string]string{"name": name, "description": "Listed as " + name + ".", "type": kind, "url": "../../" + file, "digest": digest})
	}
	data, err := json.Marshal(map[string]any{"$schema": "https://schemas.agentskills.io/discovery/0.2.0/schema.json", "skills": entries})
	ts.Check(err)
	writeWithFolders(ts, filepath.Join(ts.MkAbs(args[0]), ".well-known", "agent-skills", "index.json"), data)
}

// oms ROOT DIR writes a skill.oms.sig for a folder's files, and $WORK/ROOT.pem.
func signFolder(ts *testscript.TestScript, name string, root *omstest.Holder, folder string) {
	const signature = "skill.oms.sig"
	dir := ts.MkAbs(folder)
	var files []skill.File
	ts.Check(fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && path != signature {
			files = append(files, skill.File{Path: path, Data: []byte(ts.ReadFile(filepath.Join(dir, path)))})
		}
		return err
	}))
	writeWithFolders(ts, filepath.Join(dir, signature), root.Signer("Signing 001").Sign(omstest.Statement(files)))
	writeWithFolders(ts, filepath.Join(ts.Getenv("WORK"), name+".pem"), []byte(root.PEM()))
}
