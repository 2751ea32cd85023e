// Package cache keeps what can be fetched or worked out again: blobs by digest,
// trees by their hash, and small records by key. Blobs and trees are hashed on
// every read, so a damaged entry is a miss, and nothing needs syncing.
package cache

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"skillpkg/internal/atomicfs"
	"skillpkg/skill"
)

// A Cache is a folder shared by all of a user's projects and processes.
type Cache struct {
	Dir string
}

// A Kind is a folder of the cache.
type Kind string

// The folders. Locks and Projects describe no content, and outlive cleaning.
const (
	Blobs     Kind = "blobs"
	Trees     Kind = "trees"
	Verdicts  Kind = "verdicts"
	Artifacts Kind = "artifacts"
	Git       Kind = "git"
	Sigstore  Kind = "sigstore"
	Bytecode  Kind = "bytecode"
	Counts    Kind = "counts"
	Chores    Kind = "chores"
	Projects  Kind = "projects"
	Locks     Kind = "locks"
)

// Folder returns the path of one kind's folder, which may not exist.
func (c Cache) Folder(kind Kind) string { return filepath.Join(c.Dir, string(kind)) }

// Path returns the file for a key: the hex digits of a digest, or the hash of
// any other text.
func (c Cache) Path(kind Kind, key string) string {
	if !skill.IsDigest(key) {
		key = Digest([]byte(key))
	}
	return filepath.Join(c.Folder(kind), strings.TrimPrefix(key, "sha256:"))
}

// Digest returns the OCI digest of data.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return "sha256:" + hex.EncodeToString(sum[:])
}

// Blob returns the bytes that have the digest.
func (c Cache) Blob(digest string) ([]byte, bool) {
	data, err := os.ReadFile(c.Path(Blobs, digest))
	return data, err == nil && Digest(data) == digest
}

// PutBlob keeps data under its digest.
func (c Cache) PutBlob(digest string, data []byte) error { return c.Write(Blobs, digest, data) }

// isReadOnly reports a failure to write in a cache that belongs to an image or to
// another user. Such a cache is still read, and simply keeps nothing new.
func isReadOnly(err error) bool {
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
}

// Write keeps data under a key, unless the cache is read-only.
func (c Cache) Write(kind Kind, key string, data []byte) error {
	return c.Fill(kind, key, func(file io.Writer) error {
		_, err := file.Write(data)
		return err
	})
}

// Fill is [Cache.Write] for data that is too large to copy.
func (c Cache) Fill(kind Kind, key string, fill func(io.Writer) error) error {
	err := atomicfs.FillUnsynced(c.Path(kind, key), 0o600, fill)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(c.Folder(kind), 0o700); err == nil {
			err = atomicfs.FillUnsynced(c.Path(kind, key), 0o600, fill)
		}
	}
	if isReadOnly(err) {
		return nil
	}
	return err
}

// Load returns the record kept under a key.
func Load[T any](c Cache, kind Kind, key string) (record T, found bool) {
	data, err := os.ReadFile(c.Path(kind, key))
	// Through a pointer, null is a miss and not a map that cannot be written to.
	var stored *T
	if err != nil || json.Unmarshal(data, &stored) != nil || stored == nil {
		return record, false
	}
	return *stored, true
}

// Store keeps a record under a key, unless it is there already.
func Store[T any](c Cache, kind Kind, key string, record T) error {
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	if old, err := os.ReadFile(c.Path(kind, key)); err == nil && bytes.Equal(old, data) {
		return nil
	}
	return c.Write(kind, key, data)
}

// Lock takes the exclusive lock of that name.
func (c Cache) Lock(ctx context.Context, name string, waiting func()) (release func(), err error) {
	return c.lock(ctx, atomicfs.Lock, name, waiting)
}

// useLock is shared by those who use the cache, and taken whole to clean it.
const useLock = "use"

// Use keeps the cache from being cleaned until it is released.
func (c Cache) Use(ctx context.Context, waiting func()) (release func(), err error) {
	return c.lock(ctx, atomicfs.LockShared, useLock, waiting)
}

func (c Cache) lock(ctx context.Context, take func(context.Context, string, func()) (func(), error), name string, waiting func()) (func(), error) {
	var release func()
	err := os.MkdirAll(c.Folder(Locks), 0o700)
	if err == nil {
		release, err = take(ctx, c.Path(Locks, name), waiting)
	}
	if isReadOnly(err) {
		return func() {}, nil
	}
	return release, err
}
