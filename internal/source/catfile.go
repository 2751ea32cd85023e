package source

import (
	"bufio"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"

	"skillpkg/internal/git"
)

// maxSkippedBytes is the most that is read only to reach the next object. Past
// it, starting git again is cheaper.
const maxSkippedBytes = 1 << 20

var errDamaged = errors.New("is missing from the repository, or damaged")

// A catFile reads objects through one `git cat-file`, which it starts on demand.
type catFile struct {
	git git.Runner

	process *git.Process
	answers *bufio.Reader
}

// object passes use the content of an object. Git does not check that against
// the object's id, so it is done here.
func (c *catFile) object(name, wantType string, use func(int64, io.Reader) error) error {
	if c.process == nil {
		if err := c.start(); err != nil {
			return &repositoryError{err}
		}
	}
	// A git that has died on a damaged object shows as an answer that makes no sense.
	_, _ = io.WriteString(c.process.Input, name+"\n")
	header, _ := c.answers.ReadString('\n')
	var id, objectType string
	var size int64
	if _, err := fmt.Sscanf(header, "%s %s %d", &id, &objectType, &size); err != nil || objectType != wantType {
		c.stop()
		return errDamaged
	}
	sum := newHash(id)
	fmt.Fprintf(sum, "%s %d\x00", objectType, size)
	content := &io.LimitedReader{R: io.TeeReader(c.answers, sum), N: size}
	err := use(size, content)
	refusedUnread := content.N == size && size > maxSkippedBytes
	if refusedUnread {
		c.stop()
		return err
	}
	_, _ = io.Copy(io.Discard, content)
	// A newline follows each object.
	if _, cutShort := c.answers.Discard(1); cutShort != nil || hex.EncodeToString(sum.Sum(nil)) != id {
		c.stop()
		return errDamaged
	}
	return err
}

func newHash(id string) hash.Hash {
	if hashOf(id) == "sha256" {
		return sha256.New()
	}
	return sha1.New()
}

func (c *catFile) start() (err error) {
	c.process, err = c.git.Start("cat-file", "--batch")
	if err == nil {
		c.answers = bufio.NewReaderSize(c.process.Output, 64<<10)
	}
	return err
}

func (c *catFile) stop() {
	if c.process != nil {
		_ = c.process.Wait()
		c.process = nil
	}
}
